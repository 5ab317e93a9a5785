package dev.verbena.verbs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.Child;
import dev.verbena.lab.Guest;
import dev.verbena.verbs.QueuePair.State;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionManagerOnRxe {
    private static final Duration LONG = End.LONG;

    final CmChannel serverEvents = CmChannel.open();
    final CmChannel clientEvents = CmChannel.open();
    final ProtectionDomain domain = ConnectionManager.devices().getFirst().openProtectionDomain();
    final End client = new End(domain, options -> options);
    final End server = new End(domain, options -> options);

    @AfterEach
    void close() {
        List.<Runnable>of(
                        domain::close,
                        client.channel::close,
                        server.channel::close,
                        clientEvents::close,
                        serverEvents::close)
                .forEach(Runnable::run);
    }

    private CmId listen(InetAddress host, QueuePair.Type type) {
        CmId listener = serverEvents.openId(type);
        listener.setReuseAddress(false);
        listener.setIpv6Only(true);
        listener.bind(new InetSocketAddress(host, 0));
        listener.listen(4);
        return listener;
    }

    private CmId route(InetSocketAddress peer, QueuePair.Type type) {
        CmId id = clientEvents.openId(type);
        id.setTypeOfService(32);
        id.resolveAddress(peer, LONG);
        assertThat(clientEvents.expect(CmEvent.Type.ADDRESS_RESOLVED, LONG).id())
                .isSameAs(id);
        id.resolveRoute(LONG);
        clientEvents.expect(CmEvent.Type.ROUTE_RESOLVED, LONG);
        return id;
    }

    private static ConnectionParameters saying(String text) {
        return new ConnectionParameters().privateData(text.getBytes(US_ASCII));
    }

    private static void assertPasses(End from, End to) {
        to.pair.receives().receive(1).buffer(to.memory, 0, 8).post();
        from.pair.sends().send(2).buffer(from.memory, 0, 8).post();
        assertThat(to.success().length()).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"192.0.2.1", "2001:db8::1"})
    void aConnectionIsMadeUsedMigratedAndEnded(String host) {
        CmId listener = listen(InetAddress.ofLiteral(host), QueuePair.Type.RC);
        InetSocketAddress address = listener.localAddress().orElseThrow();
        assertThat(ConnectionManager.resolve(host, String.valueOf(address.getPort())))
                .containsOnly(address);
        assertThat(ConnectionManager.resolveLocal(host, String.valueOf(address.getPort())))
                .containsOnly(address);
        CmId dialer = route(address, QueuePair.Type.RC);
        assertThat(dialer.device()).isSameAs(domain.device());
        assertThat(dialer.port()).isEqualTo(1);
        dialer.setAckTimeout(17);
        client.pair = dialer.openQueuePair(domain.queuePair(QueuePair.Type.RC, client.queue));
        dialer.connect(saying("knock").reads(2, 3));

        CmEvent request = serverEvents.expect(CmEvent.Type.CONNECT_REQUEST, LONG);
        assertThat(request.listener()).containsSame(listener);
        assertThat(request.privateData()).startsWith("knock\0".getBytes(US_ASCII));
        assertThat(List.of(request.incomingReads(), request.outgoingReads(), request.peerNumber()))
                .containsExactly(3, 2, client.pair.number());
        CmId accepted = request.id();
        try (CmChannel other = CmChannel.open()) {
            accepted.migrate(other);
            serverEvents.close();
            server.pair = accepted.openQueuePair(domain.queuePair(QueuePair.Type.RC, server.queue));
            accepted.accept(saying("enter"));
            assertThat(clientEvents.expect(CmEvent.Type.ESTABLISHED, LONG).privateData())
                    .startsWith("enter\0".getBytes(US_ASCII));
            other.expect(CmEvent.Type.ESTABLISHED, LONG);
            assertThat(accepted.remoteAddress()).isEqualTo(dialer.localAddress());
            assertThat(client.pair.query().get(QueuePairAttributes.Attribute.ACK_TIMEOUT))
                    .hasValue(17);
            assertPasses(client, server);

            dialer.disconnect();
            other.expect(CmEvent.Type.DISCONNECTED, LONG).id().close();
            assertThatThrownBy(server.pair::query).hasMessage("the queue pair is closed");
            clientEvents.expect(CmEvent.Type.DISCONNECTED, LONG);
        }
    }

    @Test
    void theCallerCanOwnTheQueuePairsThoughThereIsNoEce() {
        CmId dialer = route(listen(Guest.IPV4, QueuePair.Type.RC).localAddress().orElseThrow(), QueuePair.Type.RC);
        client.pair =
                domain.queuePair(QueuePair.Type.RC, client.queue).extended().open();
        client.pair.modify(dialer.attributesFor(State.INIT));
        dialer.setEce(new Ece(0x15b3, 9));
        dialer.connect(saying("").ownQueuePair(client.pair));

        CmId accepted = serverEvents.expect(CmEvent.Type.CONNECT_REQUEST, LONG).id();
        assertThat(accepted.remoteEce()).isEqualTo(new Ece(0x15b3, 9));
        server.pair = domain.queuePair(QueuePair.Type.RC, server.queue).open();
        List<State> steps = List.of(State.INIT, State.READY_TO_RECEIVE, State.READY_TO_SEND);
        steps.forEach(state -> server.pair.modify(accepted.attributesFor(state)));
        accepted.accept(saying("").ownQueuePair(server.pair));

        clientEvents.expect(CmEvent.Type.CONNECT_RESPONSE, LONG);
        steps.forEach(state -> client.pair.modify(dialer.attributesFor(state)));
        dialer.establish();
        serverEvents.expect(CmEvent.Type.ESTABLISHED, LONG);
        assertPasses(client, server);
    }

    @Test
    void aDatagramServiceIsLookedUp() {
        CmId dialer = route(listen(Guest.IPV4, QueuePair.Type.UD).localAddress().orElseThrow(), QueuePair.Type.UD);
        client.pair = dialer.openQueuePair(domain.queuePair(QueuePair.Type.UD, client.queue));
        dialer.connect(saying(""));
        CmId accepted = serverEvents.expect(CmEvent.Type.CONNECT_REQUEST, LONG).id();
        server.pair = accepted.openQueuePair(domain.queuePair(QueuePair.Type.UD, server.queue));
        server.pair.receives().receive(1).buffer(server.memory, 0, 100).post();
        accepted.accept(saying(""));
        CmEvent found = clientEvents.expect(CmEvent.Type.ESTABLISHED, LONG);
        client.pair
                .sends()
                .send(2, domain.openAddressHandle(found.path().orElseThrow()), found.peerNumber(), found.queueKey())
                .post();
        assertThat(server.success().length()).isEqualTo(WorkCompletion.UD_HEADER_SIZE);
    }

    @Test
    void aRejectionAndAnUnusedPortAreNamedPromptly() {
        CmId listener = listen(Guest.IPV4, QueuePair.Type.RC);
        InetSocketAddress listening = listener.localAddress().orElseThrow();
        for (InetSocketAddress address : List.of(listening, listening, new InetSocketAddress(Guest.IPV4, 9))) {
            try (CmId dialer = route(address, QueuePair.Type.RC)) {
                dialer.openQueuePair(domain.queuePair(QueuePair.Type.RC, client.queue));
                dialer.connect(saying(""));
                if (address.getPort() == 9) {
                    assertThatThrownBy(() -> clientEvents.expect(CmEvent.Type.ESTABLISHED, LONG))
                            .hasMessageContainingAll("RDMA_CM_EVENT_REJECTED", "nothing listens");
                    return;
                }
                // The server fails to make this client's queue, turns it away, and goes on.
                CmId accepted =
                        serverEvents.expect(CmEvent.Type.CONNECT_REQUEST, LONG).id();
                assertThatThrownBy(() -> accepted.device()
                                .completionQueue(Integer.MAX_VALUE)
                                .open())
                        .isInstanceOf(IllegalArgumentException.class);
                accepted.reject("full".getBytes(US_ASCII));
                accepted.close();
                assertThat(clientEvents.expect(CmEvent.Type.REJECTED, LONG).privateData())
                        .startsWith("full".getBytes(US_ASCII));
            }
        }
    }

    @Test
    void stepsOutOfOrderThrowAndAnUnusedIdentifierCloses() {
        CmId id = clientEvents.openId(QueuePair.Type.RC);
        Stream.<Runnable>of(
                        id::device,
                        id::disconnect,
                        () -> id.resolveRoute(LONG),
                        () -> id.connect(saying("")),
                        () -> id.accept(saying("")))
                .forEach(step -> assertThatThrownBy(step::run).hasMessageContaining("no device yet"));
        assertThatThrownBy(() -> id.bind(new InetSocketAddress("192.0.2.99", 0)))
                .hasMessageContaining("RDMA devices have 192.0.2.1 on rxe0");
        Child.run(List.of("ip", "address", "add", "203.0.113.1/32", "dev", "lo"))
                .successfully();
        try (CmId local = clientEvents.openId(QueuePair.Type.RC)) {
            assertThatThrownBy(() -> local.bind(new InetSocketAddress("203.0.113.1", 0)))
                    .hasMessageContainingAll("No such device", "RDMA devices have 192.0.2.1 on rxe0");
        } finally {
            Child.run(List.of("ip", "address", "delete", "203.0.113.1/32", "dev", "lo"))
                    .successfully();
        }
        id.close();
        id.close();
        assertThatThrownBy(() -> id.listen(1)).hasMessage("the identifier is closed");

        CmId routed = route(new InetSocketAddress(Guest.IPV4, 9), QueuePair.Type.RC);
        assertThatThrownBy(() -> routed.connect(saying(""))).hasMessageContaining("needs one queue pair");
        routed.openQueuePair(domain.queuePair(QueuePair.Type.RC, client.queue));
        assertThatThrownBy(() -> routed.connect(saying("x".repeat(57)))).hasMessageContaining("from 0 to 56");
        clientEvents.wakeUp();
        assertThat(clientEvents.await(Duration.ofDays(1))).isNull();
    }
}
