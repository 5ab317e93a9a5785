package dev.verbena.contract;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.ffi.RawMemory;
import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/// The rules for connecting, choosing, lanes and interfaces.
class ConnectingTest extends Contract {
    @Test
    void theNamedTransportServesEveryLaneThatItCan() {
        Endpoint endpoint = connect().endpoint;
        assertThat(endpoint.lanes()).extracting(Lane::role).containsExactly(Lane.Role.MESSAGES, Lane.Role.MEMORY);
        assertThat(endpoint.lanes()).extracting(Lane::transport).containsExactly(messageTransport(), transport);
        assertThat(endpoint.passedOver().keySet()).isEqualTo(carriesMessages() ? Set.of() : Set.of("verbs", "tcp"));
        assertThat(endpoint.remoteAddress()).isEqualTo(peer().address());
    }

    @Test
    void aTransportOverIpUsesTheSocketsInterface() {
        assumeTrue(transport.equals("ofi:tcp"), "only this one has a device for each interface");
        assertThat(connect().endpoint.lane(Lane.Role.MEMORY).device()).isEqualTo("lo");
    }

    /// libfabric's default memory monitor would rewrite these, under whatever threads are running them.
    @Test
    void openingADeviceLeavesLibcsMemoryFunctionsAlone() throws IOException {
        assumeTrue(isNative(), "nothing native is opened");
        connect();
        String[] mapping = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.matches("\\S+ r.xp .*/libc\\.so\\.6"))
                .findFirst()
                .orElseThrow()
                .split("[- ]+(?=[0-9a-f/r])", -1);
        long start = Long.parseLong(mapping[0], 16) - Long.parseLong(mapping[3], 16);
        byte[] onDisk = Files.readAllBytes(Path.of(mapping[mapping.length - 1]));
        for (String function : List.of("mmap", "munmap", "madvise", "mremap")) {
            long address =
                    Linker.nativeLinker().defaultLookup().findOrThrow(function).address();
            int offset = (int) (address - start);
            assertThat(RawMemory.getBytes(address, 16))
                    .as(function)
                    .isEqualTo(Arrays.copyOfRange(onDisk, offset, offset + 16));
        }
    }

    @Test
    void aNamedDeviceMustExist() {
        assumeTrue(!transport.matches("tcp|shm"), "these have no devices");
        assertThatThrownBy(() -> reopen(builder -> builder.device("absent0")))
                .hasMessageContaining("no device 'absent0'");
    }

    @Test
    void connectingReturnsAtOnceAndNothingIsAcceptedUntilItEnds() {
        PeerProcess peer = peer();
        peer.child().signal("STOP");
        Client client = new Client();
        client.endpoint = worker.connect(peer.address(), client);
        assertThat(client.endpoint.send(MemorySegment.NULL)).isFalse();
        Client.during(worker, 100);
        assertThat(client.connected).isFalse();
        assertThat(client.endpoint.lanes()).isEmpty();
        peer.child().signal("CONT");
        client.until(() -> client.writables > 0);
        assertThat(client.ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void ipv6Works() {
        Client client = connect(privatePeer(transport, "::1"));
        assertThat(client.ask(Peer.COUNT, 1)).isZero();
        assertThat(client.endpoint.lanes()).extracting(Lane::transport).containsExactly(messageTransport(), transport);
    }

    @Test
    void theClientsOrderDecidesAndEveryOtherTransportHasAReason() {
        assumeTrue(!transport.equals("tcp"), "it takes two transports");
        PeerProcess peer = privatePeer("tcp," + transport, "127.0.0.1");
        reopen(builder -> builder.transports("OFI:absent, " + transport.toUpperCase(Locale.ROOT), "tcp"));
        Endpoint endpoint = connect(peer).endpoint;
        assertThat(endpoint.lanes())
                .extracting(Lane::transport)
                .containsExactly(carriesMessages() ? transport : "tcp", transport);
        assertThat(endpoint.passedOver().keySet())
                .isEqualTo(carriesMessages() ? Set.of("ofi:absent", "tcp") : Set.of("ofi:absent"));
        assertThat(endpoint.passedOver().get("ofi:absent")).contains("no provider 'absent'");

        reopen(_ -> patient());
        String automatic = transport.endsWith("verbs") || transport.equals("shm")
                ? transport
                : transport.equals("mlx5") ? "verbs" : "tcp";
        assertThat(connect(peer).endpoint.lanes()).extracting(Lane::transport).containsOnly(automatic);
    }

    @Test
    void nothingOutsideEitherListIsUsed() {
        assumeTrue(!transport.equals("tcp"), "it takes two transports");
        reopen(builder -> builder.transports("tcp"));
        Client client = new Client();
        client.endpoint = worker.connect(peer().address(), client);
        assertThat(client.untilClosed().kind()).isEqualTo(Kind.NO_TRANSPORT);
        assertThat(client.cause)
                .hasMessageContainingAll(
                        "tcp (on the server, it is not allowed",
                        carriesMessages() ? "or use " + transport : "for this lane");
    }

    @Test
    void aRefusedPortAndAnUnknownHostAreExplained() {
        int port = Lab.freePort();
        Client refused = new Client();
        refused.endpoint = worker.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), refused);
        assertThat(refused.untilClosed().kind()).isEqualTo(Kind.UNREACHABLE);
        assertThat(refused.cause).hasMessageContainingAll(":" + port, "Connection refused", "check that a server");

        Client unknown = new Client();
        unknown.endpoint = worker.connect(InetSocketAddress.createUnresolved("nowhere.invalid", 1), unknown);
        assertThat(unknown.untilClosed()).hasMessageContaining("nowhere.invalid:1: the host is unknown");
        assertThatThrownBy(() -> unknown.endpoint.send(MemorySegment.NULL)).hasMessageContaining("the host is unknown");
    }

    @Test
    void strangersOnThePortAreTurnedAwayAndTheServerGoesOn() throws IOException {
        Client before = connect();
        Random random = new Random(1);
        for (int i = 0; i < 60; i++) {
            byte[] noise = Pattern.of(i, 16 + random.nextInt(300));
            if (i % 2 == 1) {
                System.arraycopy("VERBENA\1".getBytes(US_ASCII), 0, noise, 0, 8);
            }
            try (var stranger = new java.net.Socket(
                    peer().address().getAddress(), peer().address().getPort())) {
                stranger.setSoTimeout(20_000);
                stranger.getOutputStream().write(i == 0 ? "GET\n".getBytes(US_ASCII) : noise);
                stranger.shutdownOutput();
                assertThat(stranger.getInputStream().readNBytes(7))
                        .asString(US_ASCII)
                        .isEqualTo("VERBENA");
            }
        }
        assertThat(before.ask(Peer.COUNT, 1)).isZero();
        assertThat(connect().ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void aServerOfAnotherProtocolOrASilentOneIsExplained() throws IOException {
        reopen(builder -> builder.connectTimeout(Duration.ofMillis(500)));
        ServerSocket other = own(new ServerSocket(0, 2, InetAddress.getLoopbackAddress()));
        Client greeted = new Client();
        greeted.endpoint = worker.connect((InetSocketAddress) other.getLocalSocketAddress(), greeted);
        own(other.accept()).getOutputStream().write("SSH-2.0\r\n".getBytes(US_ASCII));
        assertThat(greeted.untilClosed()).hasMessageContaining("does not speak Verbena's protocol");

        Client ignored = new Client();
        ignored.endpoint = worker.connect((InetSocketAddress) other.getLocalSocketAddress(), ignored);
        assertThat(ignored.untilClosed().kind()).isEqualTo(Kind.TIMED_OUT);
        assertThat(ignored.cause).hasMessageContaining("after 500 ms, the server did not answer");
    }

    @Test
    void anyWorkerMayAcceptOrRejectARequest() {
        Queue<ConnectionRequest> requests = new ArrayDeque<>();
        Listener listener = worker.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), requests::add);
        Child caller = sharedJvm();
        caller.writeLine("call " + transport + " " + listener.address().getPort());

        Client.until(worker, () -> !requests.isEmpty());
        ConnectionRequest first = requests.remove();
        CompletableFuture.runAsync(() -> first.reject("too busy\u001b[2J")).join();
        assertThat(PeerProcess.next(caller, "called "))
                .startsWith("REJECTED")
                .endsWith("the server rejected the request: too busy?[2J");
        assertThatThrownBy(() -> worker.accept(first, new Client())).hasMessageContaining("already answered");

        Client.until(worker, () -> !requests.isEmpty());
        CompletableFuture.runAsync(() -> {
                    try (Worker other = fabric.newWorker()) {
                        Client accepted = new Client();
                        accepted.endpoint = other.accept(requests.remove(), accepted);
                        accepted.send(new byte[1]);
                    }
                })
                .join();
        assertThat(PeerProcess.next(caller, "called ")).isEqualTo("1 message");

        Client.until(worker, () -> !requests.isEmpty());
        listener.close();
        assertThat(PeerProcess.next(caller, "called ")).startsWith("REJECTED").endsWith("the listener has closed");
        Client late = new Client();
        late.endpoint = worker.accept(requests.remove(), late);
        assertThat(late.untilClosed()).hasMessageContaining("the request expired");
    }
}
