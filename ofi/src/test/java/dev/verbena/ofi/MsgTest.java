package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Epoll.POLLIN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.pollfd;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MsgTest {
    private static final Duration LONG = Duration.ofSeconds(30);

    final Hints hints = Side.loopback("tcp", EndpointType.MSG, Capability.MESSAGES, Capability.RMA);
    final Side server = new Side(hints, Waiting.DESCRIPTOR);
    final Side client = new Side(hints, Waiting.BLOCK);
    final EventQueue serverEvents = server.fabric.openEventQueue(Waiting.DESCRIPTOR);
    final EventQueue clientEvents = client.fabric.openEventQueue(Waiting.BLOCK);
    final PassiveEndpoint listener = server.fabric.listen(server.info, serverEvents);
    final MsgEndpoint dialer = client.domain.openMsgEndpoint(client.info, client.queue, clientEvents);

    @AfterEach
    void close() {
        client.close();
        server.close();
    }

    private Event.ConnectionRequest dial() {
        dialer.connect(listener.localAddress(), "knock".getBytes(UTF_8));
        for (long start = System.nanoTime(); System.nanoTime() - start < LONG.toNanos(); ) {
            assertThat(clientEvents.poll()).isNull();
            if (serverEvents.await(Duration.ofMillis(5)) instanceof Event.ConnectionRequest request) {
                return request;
            }
        }
        throw new AssertionError("no request came");
    }

    private MsgEndpoint connect() {
        Event.ConnectionRequest request = dial();
        assertThat(request.privateData()).startsWith("knock".getBytes(UTF_8));
        assertThat(request.listener()).isSameAs(listener);
        MsgEndpoint accepted = server.domain.openMsgEndpoint(request, server.queue, serverEvents);
        accepted.accept("enter".getBytes(UTF_8));
        assertThat(serverEvents.await(LONG)).isInstanceOfSatisfying(Event.Connected.class, event -> {
            assertThat(event.endpoint()).isSameAs(accepted);
            assertThat(event.privateData()).isEmpty();
        });
        assertThat(clientEvents.await(LONG))
                .isInstanceOfSatisfying(
                        Event.Connected.class,
                        event -> assertThat(event.privateData()).startsWith("enter".getBytes(UTF_8)));
        assertThatThrownBy(() -> server.domain.openMsgEndpoint(request, server.queue, serverEvents))
                .hasMessageContaining("already answered");
        return accepted;
    }

    static boolean isReadable(int descriptor, int millis) {
        try (Scratch scratch = new Scratch()) {
            long entry = scratch.allocate(pollfd.SIZE);
            pollfd.fd.set(entry, descriptor);
            pollfd.events.set(entry, POLLIN);
            return Epoll.poll.call(entry, 1, millis) == 1;
        }
    }

    @Test
    void connectedEndpointsSendWriteAndRead() {
        MsgEndpoint accepted = connect();
        client.memory.segment().setString(0, "abcdef");
        RemoteBuffer remote = server.memory.remote();
        assertThat(accepted.receive(server.memory, 0, 3, 1) && accepted.receive(server.memory, 3, 3, 2))
                .isTrue();
        assertThat(dialer.send(client.memory, 0, 3, 1) && dialer.inject(client.memory.segment(), 3, 3))
                .isTrue();
        assertThat(dialer.write(client.memory, 0, 1, remote, 6, 2)
                        && dialer.writeDelivered(client.memory, 1, 1, remote, 7, 3))
                .isTrue();
        client.await(3, server);
        assertThat(dialer.read(client.memory, 100, 8, remote, 0, 4)).isTrue();
        assertThat(client.await(4, server).kind()).isEqualTo(Completion.Kind.READ);
        assertThat(client.memory.segment().getString(100)).isEqualTo("abcdefab");
    }

    @Test
    void aRejectionCarriesItsReason() {
        dial().reject("full".getBytes(UTF_8));
        assertThat(clientEvents.await(LONG)).isInstanceOfSatisfying(Event.Failed.class, event -> {
            assertThat(event.cause()).hasMessageContaining("Connection refused");
            assertThat(event.privateData()).startsWith("full".getBytes(UTF_8));
        });
    }

    @Test
    void closingAListenerRejectsWhatItHadNotAnswered() {
        dial();
        listener.close();
        assertThat(clientEvents.await(LONG)).isInstanceOf(Event.Failed.class);
    }

    @Test
    void aShutdownReachesThePeerAndCancelsItsReceives() {
        MsgEndpoint accepted = connect();
        assertThat(accepted.receive(server.memory, 0, 8, 1)).isTrue();
        dialer.disconnect();
        dialer.disconnect();
        assertThat(server.await(1, client).failure().isCancelled()).isTrue();
        assertThat(serverEvents.arm() && !isReadable(serverEvents.descriptor(), 10_000))
                .isFalse();
        assertThat(serverEvents.await(LONG)).isInstanceOf(Event.Disconnected.class);
        assertThatThrownBy(() -> accepted.send(server.memory, 0, 1, 0))
                .hasMessageContaining("the connection has ended");
    }

    @Test
    void aWrongKeyIsAnErrorEntry() {
        connect();
        RemoteBuffer real = server.memory.remote();
        assertThat(dialer.writeDelivered(client.memory, 0, 8, new RemoteBuffer(0, real.key() ^ 1, 8), 0, 1))
                .isTrue();
        assertThat(client.await(1, server).failure()).hasMessageStartingWith("a write failed");
    }

    @Test
    void aWriteOnlyRegionCannotBeRead() {
        connect();
        MemoryRegion inbox = server.domain.allocate(8, MemoryAccess.REMOTE_WRITE);
        client.memory.segment().setString(0, "abcdefg");
        assertThat(dialer.writeDelivered(client.memory, 0, 8, inbox.remote(), 0, 1))
                .isTrue();
        assertThat(client.await(1, server).failure()).isNull();
        assertThat(inbox.segment().getString(0)).isEqualTo("abcdefg");

        assertThat(dialer.read(client.memory, 8, 8, inbox.remote(), 0, 2)).isTrue();

        assertThat(client.await(2, server).failure()).hasMessageStartingWith("a read failed");
    }

    @Test
    void stepsOutOfOrderAreRefused() {
        assertThatThrownBy(() -> dialer.send(client.memory, 0, 1, 0)).hasMessageContaining("wait for Event.Connected");
        assertThatThrownBy(() -> dialer.accept(new byte[0])).hasMessageContaining("connects once");
        assertThatThrownBy(() -> dialer.connect(listener.localAddress(), new byte[10_000]))
                .hasMessageContaining("at most 256 bytes");
        Event.ConnectionRequest request = dial();
        assertThatThrownBy(() -> request.reject(new byte[10_000])).hasMessageContaining("at most 256 bytes");
        assertThatThrownBy(() -> dialer.connect(listener.localAddress(), new byte[0]))
                .hasMessageContaining("connects once");
        assertThatThrownBy(() -> client.domain.openRdmEndpoint(client.info, null))
                .hasMessageContaining("not for RDM endpoints");
    }

    @Test
    void theDescriptorTurnsReadableForAMessage() {
        MsgEndpoint accepted = connect();
        assertThat(accepted.receive(server.memory, 0, 8, 1)).isTrue();
        Side.until(() -> server.queue.arm() && !isReadable(server.queue.descriptor(), 50), server);
        assertThat(dialer.inject(client.memory.segment(), 0, 8)).isTrue();
        assertThat(isReadable(server.queue.descriptor(), 10_000)).isTrue();
        assertThat(server.queue.await(LONG, server)).isEqualTo(1);
    }

    @Test
    void aBlockingReadEndsForAMessageATimeoutAWakeUpOrAClose() {
        MsgEndpoint accepted = connect();
        Executor soon = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS);
        assertThat(dialer.receive(client.memory, 0, 8, 1)).isTrue();
        assertThat(client.queue.await(Duration.ofMillis(20), client)).isZero();
        soon.execute(() -> accepted.inject(server.memory.segment(), 0, 8));
        assertThat(client.queue.await(LONG, client)).isEqualTo(1);

        long start = System.nanoTime();
        soon.execute(client.queue::wakeUp);
        assertThat(client.queue.await(LONG, client)).isZero();
        CompletableFuture<Void> closed = CompletableFuture.runAsync(client::close, soon);
        assertThat(client.queue.await(LONG, client)).isZero();
        closed.join();
        assertThat(System.nanoTime() - start).isLessThan(LONG.toNanos());
    }

    @Test
    void aHandlerMayThrowOrCloseAndNoCompletionIsLost() {
        MsgEndpoint accepted = connect();
        for (int i = 0; i < 40; i++) {
            assertThat(accepted.receive(server.memory, 0, 8, i)
                            && (i >= 10 || dialer.inject(client.memory.segment(), 0, 8)))
                    .isTrue();
        }
        while (server.done.size() < 40) {
            Throwable thrown = catchThrowable(() -> server.queue.await(LONG, completion -> {
                server.onCompletion(completion);
                if (completion.token() == 3) {
                    accepted.close();
                }
                throw new ArithmeticException();
            }));
            assertThat(thrown).isInstanceOf(ArithmeticException.class);
        }
        assertThat(server.done.get(3L).failure()).isNull();
        assertThat(server.done.get(39L).failure().isCancelled()).isTrue();
    }

    @Test
    void anErrorEntryDoesNotBlameAStaleErrno() {
        assertThat(connect().receive(server.memory, 0, 8, 1)).isTrue();
        dialer.close();
        OfiException failure = server.await(1, client).failure();
        assertThat(failure.providerCode()).isZero();
        assertThat(failure).hasMessageNotContaining("the provider says");
    }

    @Test
    void closingAnEventQueueRejectsTheRequestsThatWereNotRead() {
        dialer.connect(listener.localAddress(), new byte[0]);
        for (int i = 1; i < 4; i++) {
            client.domain
                    .openMsgEndpoint(client.info, client.queue, clientEvents)
                    .connect(listener.localAddress(), new byte[0]);
        }
        assertThat(clientEvents.await(Duration.ofMillis(100))).isNull();
        assertThat(serverEvents.await(LONG)).isInstanceOf(Event.ConnectionRequest.class);
        serverEvents.close();
        for (int i = 0; i < 4; i++) {
            assertThat(clientEvents.await(Duration.ofSeconds(5))).isInstanceOf(Event.Failed.class);
        }
    }

    @Test
    void anEndpointConnectsOnlyToTheDestinationOfItsInfo() {
        Address elsewhere = server.fabric.listen(server.info, serverEvents).localAddress();
        FabricInfo route =
                Libfabric.discover(hints.destination(listener.localAddress())).getFirst();
        MsgEndpoint aimed = client.domain.openMsgEndpoint(route, client.queue, clientEvents);
        assertThatThrownBy(() -> aimed.connect(elsewhere, new byte[0])).hasMessageContaining("was opened for");
        aimed.connect(listener.localAddress(), new byte[0]);
    }

    @Test
    void aPortWithNoListenerFailsAtOnceAndTheEndpointStillCloses() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
            dialer.connect(Address.of((InetSocketAddress) deaf.getLocalSocketAddress()), new byte[0]);
            assertThat(clientEvents.await(LONG))
                    .isInstanceOfSatisfying(
                            Event.Failed.class,
                            event -> assertThat(event.cause()).hasMessageContaining("Connection refused"));
        }
        dialer.close();
    }

    @Test
    void anEndpointThatNeverConnectedClosesTwice() {
        MsgEndpoint idle = client.domain.openMsgEndpoint(client.info, client.queue, clientEvents);
        MsgEndpoint unaccepted = server.domain.openMsgEndpoint(dial(), server.queue, serverEvents);
        for (MsgEndpoint endpoint : List.of(idle, dialer, unaccepted)) {
            endpoint.close();
            endpoint.close();
        }
        assertThat(clientEvents.poll()).isNull();
        assertThat(serverEvents.poll()).isNull();
    }

    @Test
    void nobodySleepsOnMoreCompletionsThanOneReadTakes() {
        MsgEndpoint accepted = connect();
        for (int i = 0; i < 64; i++) {
            assertThat(accepted.receive(server.memory, 0, 8, i) && dialer.inject(client.memory.segment(), 0, 8))
                    .isTrue();
        }
        while (server.done.size() < 64) {
            assertThat(!server.queue.arm() || isReadable(server.queue.descriptor(), 10_000))
                    .isTrue();
            server.queue.poll(server);
        }
    }
}
