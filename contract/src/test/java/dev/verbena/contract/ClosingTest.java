package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import java.io.File;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/// The rules for closing.
class ClosingTest extends Contract {
    @Test
    void closeFirstDeliversEveryAcceptedMessageAndFinishesEveryOperation() {
        Client client = connect();
        RemoteRegion remote = client.share(8 << 20);
        client.ask(Peer.COUNT, 65_536);
        for (int i = 0; i < 500; i++) {
            client.send(Pattern.numbered(i, 65_536));
        }
        Region local = fabric.allocate(8 << 20);
        client.until(() -> client.endpoint.read(local, 0, remote, 0, local.size(), 7));
        client.endpoint.close();
        assertThatThrownBy(() -> client.send(new byte[1])).hasMessageContaining("is closed");
        assertThat(client.untilClosed()).isNull();
        assertThat(client.completions).containsExactly(new Client.Done(7, 0, null));
        assertThat(peer().endOf(client.endpoint)).isEqualTo("got 500, closed");
    }

    @Test
    void thePeersCloseNeverOvertakesItsMessages() {
        for (int count : new int[] {1, 3, 40, 1000}) {
            Client client = connect();
            client.send(Peer.command(Peer.STREAM, count, 65_536, 1));
            assertThat(client.untilClosed()).isNull();
            assertThat(client.messages).hasSize(count);
        }
    }

    @Test
    void aPausedEndpointStillGetsWhatAClosedPeerSent() {
        Client client = connect();
        client.endpoint.pause();
        client.send(Peer.command(Peer.STREAM, 3, 100, 1));
        client.until(() -> !client.endpoint.isConnected());
        Client.during(worker, 200);
        assertThat(peer().endOf(client.endpoint)).isEqualTo("got 0, closed");
        assertThat(client.closed).isFalse();
        client.endpoint.resume();
        assertThat(client.untilClosed()).isNull();
        assertThat(client.messages).hasSize(3);
    }

    @Test
    void closingTheFabricDeliversToo() {
        Client client = connect();
        for (int i = 0; i < 100; i++) {
            client.send(Pattern.numbered(i, 1000));
        }
        fabric.close();
        assertThat(client.closed).isTrue();
        assertThat(client.cause).isNull();
        assertThat(peer().endOf(client.endpoint)).isEqualTo("got 100, closed");
        assertThatThrownBy(worker::poll).hasMessage("the worker is closed");
        assertThatThrownBy(fabric::newWorker).hasMessage("the fabric is closed");
    }

    @Test
    void closeHasADeadline() {
        reopen(builder -> builder.closeTimeout(Duration.ofMillis(300)));
        Client client = connect(privatePeer());
        client.ask(Peer.SLEEP, 60_000);
        Client.during(worker, 50);
        client.endpoint.close();
        assertThat(client.untilClosed().kind()).isEqualTo(Kind.TIMED_OUT);
        assertThat(client.cause).hasMessageContaining("did not confirm the close within 300 ms");
    }

    @Test
    void abortCancelsWhatIsPendingAndTellsThePeer() {
        PeerProcess peer = peer();
        Client client = connect(peer);
        RemoteRegion remote = client.share(1 << 20);
        Region local = fabric.allocate(1 << 20);
        client.ask(Peer.SLEEP, 500);
        Client.during(worker, 50);
        for (int i = 0; i < 200; i++) {
            assertThat(client.endpoint.write(local, 0, remote, 0, 1 << 20, i)).isTrue();
        }
        client.endpoint.abort();
        assertThat(client.untilClosed().kind()).isEqualTo(Kind.CANCELLED);
        assertThat(client.completions)
                .extracting(Client.Done::token)
                .hasSize(200)
                .doesNotHaveDuplicates();
        assertThat(client.completions.getLast().failure().kind()).isEqualTo(Kind.CANCELLED);
        local.close();
        assertThat(peer.endOf(client.endpoint)).isEqualTo("got 0, PEER_LOST");
        assertThat(connect(peer).ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void thePeersAbortIsExplained() {
        Client client = connect();
        client.send(Peer.command(Peer.ABORT));
        assertThat(client.untilClosed().kind()).isEqualTo(Kind.PEER_LOST);
        assertThat(client.cause).hasMessageContaining("the peer gave up (it was aborted)");
    }

    @Test
    void closeAndAbortAreSafeTwiceInAnyOrderAtAnyPointOfConnecting() throws InterruptedException {
        Random random = new Random(1);
        InetSocketAddress address = peer().address();
        for (int round = 0; round < 60; round += SLOWNESS / 2 + 1) {
            Client client = new Client();
            client.endpoint = worker.connect(address, client);
            for (int polls = round / 2; polls > 0; polls--) {
                worker.poll();
                Thread.sleep(0, 200_000);
            }
            for (int call = 0; call < 4; call++) {
                (random.nextBoolean() ? (Runnable) client.endpoint::close : (Runnable) client.endpoint::abort).run();
                if (random.nextBoolean()) {
                    worker.poll();
                }
            }
            client.untilClosed();
            assertThat(client.violation).isNull();
        }
        assertThat(connect().ask(Peer.COUNT, 1)).isZero();
    }

    /// What the peer left in our queues is then all that remains of it.
    @Test
    void aPeerMayLeaveAtAnyPointOfConnectingWhileThisSideDoesNotPoll() throws InterruptedException {
        for (int steps = 1; steps <= 4; steps++) {
            PeerProcess leaving = privatePeer();
            Client client = new Client();
            client.endpoint = worker.connect(leaving.address(), client);
            for (int step = 0; step < steps && !client.connected; step++) {
                worker.await(Duration.ofSeconds(10));
            }
            Thread.sleep(60L * SLOWNESS);
            leaving.close();
            Thread.sleep(60L * SLOWNESS);

            client.untilClosed();

            assertThat(client.violation).isNull();
        }
        assertThat(connect().ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void aHandlerMayCloseAnything() {
        List<Consumer<Endpoint>> ways = List.of(
                Endpoint::close,
                Endpoint::abort,
                endpoint -> endpoint.worker().close(),
                endpoint -> endpoint.worker().fabric().close());
        for (Consumer<Endpoint> way : ways) {
            reopen(builder -> builder);
            Client client = connect(peer(), new Client() {
                @Override
                public void onMessage(Endpoint source, Message message) {
                    way.accept(source);
                    super.onMessage(source, message);
                }
            });
            client.send(Peer.command(Peer.STREAM, 100, 1000, 0));
            TransportException cause = client.untilClosed();
            assertThat(cause == null || cause.kind() == Kind.CANCELLED)
                    .as("%s", cause)
                    .isTrue();
            assertThat(client.messages.peek()).isEqualTo(Pattern.numbered(0, 1000));
        }
    }

    @Test
    void aHandlerThatThrowsFailsOnlyItsEndpoint() {
        Client bystander = connect();
        Client thrower = connect(peer(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                source.worker().poll();
            }
        });
        thrower.send(Peer.command(Peer.STREAM, 10, 100, 0));
        assertThat(thrower.untilClosed().kind()).isEqualTo(Kind.HANDLER);
        assertThat(thrower.cause.getCause()).hasMessageContaining("a handler must not poll");
        assertThat(bystander.ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void connectingAndClosingLeaksNoDescriptorAndLeavesNoFile() {
        Runnable cycle = () -> {
            reopen(builder -> builder);
            Client client = connect();
            RemoteRegion remote = client.share(100);
            client.succeed(() -> client.endpoint.read(fabric.allocate(100), 0, remote, 0, 100, 0));
            fabric.close();
        };
        cycle.run();
        int descriptors = new File("/proc/self/fd").list().length;
        List<String> files = List.of(new File("/dev/shm").list());
        for (int i = 0; i < 10; i += SLOWNESS / 3 + 1) {
            cycle.run();
        }
        assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(descriptors);
        assertThat(new File("/dev/shm").list()).isSubsetOf(files);
    }
}
