package dev.verbena.ofi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.ofi.transport.Node.End;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Links that share an RDM endpoint, on a real provider.
@Tag("slow")
class SharedEndpointTest {
    private static final String RXM = "ofi:tcp;ofi_rxm";
    private static final int SIZE = 32 << 20;

    private final Node client = patientNode();
    private final Node server = patientNode();
    private final AtomicBoolean released = new AtomicBoolean();
    private final MemorySegment memory = Arena.ofAuto().allocate(SIZE);

    @AfterEach
    void close() {
        client.close();
        server.close();
    }

    /// On a busy host, a peer that is only slow must not be taken for a frozen one.
    private static Node patientNode() {
        return new Node(Fabric.builder().transports(RXM).closeTimeout(Duration.ofSeconds(75)));
    }

    /// Each of `ofi_rxm`'s endpoints listens on one socket.
    private static long listeningSockets() throws IOException {
        Set<String> own = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                own.add(
                        Files.isSymbolicLink(descriptor)
                                ? Files.readSymbolicLink(descriptor).toString()
                                : "");
            }
        }
        return Files.readAllLines(Path.of("/proc/self/net/tcp")).stream()
                .map(line -> line.strip().split(" +", -1))
                .filter(row -> row[3].equals("0A") && own.contains("socket:[" + row[9] + "]"))
                .count();
    }

    private Region watched(Node node) {
        return node.fabric.registerKeptAliveByCaller(memory, () -> released.set(true));
    }

    private Share filledShare(Node node) {
        Region region = node.fabric.allocate(SIZE);
        region.segment().fill((byte) 7);
        return region.share(Access.READ_WRITE);
    }

    private void assertNothingLandsLater() {
        memory.fill((byte) 0);
        Node.during(100, client, server);
        assertThat(memory.mismatch(MemorySegment.ofArray(new byte[SIZE]))).isEqualTo(-1);
    }

    @Test
    void aThousandConnectionsUseOneEndpointOnEachSideAndKeepTheirOwnMessages() throws IOException {
        long before = listeningSockets();
        List<End> ends =
                Stream.generate(() -> client.connect(server)).limit(1000).toList();
        assertThat(listeningSockets() - before).isEqualTo(2);

        // That is more packets than there are buffers, and the small ones overtake the large.
        Random random = new Random(14);
        for (int round = 0; round < 3; round++) {
            for (End end : ends) {
                assertThat(end.send(random.nextInt(4) == 0 ? 8 + random.nextInt(65_000) : 8))
                        .isTrue();
            }
            client.worker.poll();
        }
        ends.forEach(end -> end.endpoint.close());
        Node.until(() -> ends.stream().allMatch(end -> end.closed && end.other.closed), client, server);
        assertThat(ends).allMatch(end -> end.cause == null && end.other.received == 3);
        assertThat(listeningSockets()).isEqualTo(before);
    }

    @Test
    void aPausedConnectionHoldsUpNoOther() {
        End paused = client.connect(server);
        End other = client.connect(server);
        paused.other.endpoint.pause();
        int sent = 0;
        for (int refusals = 0; refusals < 100; Node.during(1, client, server)) {
            boolean taken = paused.send(60_000);
            sent += taken ? 1 : 0;
            refusals += taken ? 0 : 1;
        }
        Node.exchange(other, client, server);
        paused.other.endpoint.resume();
        int all = sent;
        Node.until(() -> paused.other.received == all, client, server);
    }

    @Test
    void anAbortedReadHasLetGoOfItsMemoryWhenItFails() {
        End aborted = client.connect(server);
        End other = client.connect(server);
        RemoteRegion remote = Node.open(aborted, filledShare(server), client, server);
        try (Region local = watched(client)) {
            assertThat(aborted.endpoint.read(local, 0, remote, 0, SIZE, 0)).isTrue();
        }
        aborted.endpoint.abort();
        server.pollWhile(() -> Node.until(() -> aborted.closed, client));
        assertThat(aborted.failures).hasSize(1);
        assertThat(released).isTrue();
        assertNothingLandsLater();
        Node.exchange(other, client, server);
    }

    @Test
    void thePeersWritesHaveEndedWhenAnAbortReleasesAShare() {
        End writer = client.connect(server);
        End other = client.connect(server);
        Region target = watched(server);
        Share share = target.share(Access.READ_WRITE);
        RemoteRegion remote = Node.open(writer, share, client, server);
        Region source = client.fabric.allocate(SIZE);
        source.segment().fill((byte) 7);
        assertThat(writer.endpoint.write(source, 0, remote, 0, SIZE, 0)).isTrue();
        target.close();
        writer.other.endpoint.abort();
        client.pollWhile(() -> Node.until(() -> writer.other.closed, server));
        assertThat(released).isTrue();
        assertThat(share.isRevoked()).isTrue();
        assertNothingLandsLater();
        Node.exchange(other, client, server);
    }

    @Test
    void aShareThatClosesUnderAWriteBreaksNoConnection() {
        End writer = client.connect(server);
        End other = client.connect(server);
        Share share = filledShare(server);
        RemoteRegion remote = Node.open(writer, share, client, server);
        share.close();
        assertThat(writer.endpoint.write(watched(client), 0, remote, 0, SIZE, 0))
                .isTrue();
        Node.until(share::isRevoked, client, server);
        Node.exchange(other, client, server);
        Node.exchange(writer, client, server);
    }

    @Test
    void aFrozenPeerHoldsUpNoOtherAndWhatItMayStillTouchIsNotGivenBack() {
        try (Node frozen = new Node(RXM)) {
            Share share = filledShare(frozen);
            Region local = watched(client);
            Share ours = local.share(Access.READ_WRITE);
            End healthy = client.connect(server);
            End spared = client.connect(frozen);
            List<End> stuck =
                    Stream.generate(() -> client.connect(frozen)).limit(40).toList();
            List<RemoteRegion> remotes = stuck.stream()
                    .map(end -> Node.open(end, share, client, frozen))
                    .toList();
            End writer = stuck.getFirst().other;
            RemoteRegion target = Node.open(writer, ours, client, frozen);
            assertThat(writer.endpoint.write(frozen.fabric.allocate(SIZE), 0, target, 0, SIZE, 0))
                    .isTrue();
            for (int i = 0; i < stuck.size(); i++) {
                for (int piece = 0; piece < 64; piece++) {
                    assertThat(stuck.get(i).endpoint.read(local, 0, remotes.get(i), 0, 4096, 0))
                            .isTrue();
                }
            }
            Node.exchange(healthy, client, server);

            local.close();
            stuck.forEach(end -> end.endpoint.abort());
            Node.until(() -> stuck.stream().allMatch(end -> end.closed), client);
            assertThat(stuck).allMatch(end -> end.failures.size() == 64);
            assertThat(ours.isRevoked()).isFalse();
            Node.exchange(healthy, client, server);

            Node.exchange(spared, client, frozen);
            Node.until(() -> writer.closed, client, frozen);
            Node.exchange(spared, client, frozen);
            assertThat(released).isFalse();
        }
    }

    @Test
    void aPeerThatVanishesInTheMiddleOfMessagesLeavesBuffersForTheRest() {
        End lasting = client.connect(server);
        List<End> doomed;
        try (Node brief = new Node(RXM)) {
            doomed = Stream.generate(() -> brief.connect(server)).limit(60).toList();
            // That is more than a socket holds, so the last to arrive is cut short.
            for (int i = 0; i < 3; i++) {
                doomed.forEach(end -> assertThat(end.send(65_000)).isTrue());
                brief.worker.poll();
            }
            Node.during(100, server);
        }
        Node.until(() -> doomed.stream().allMatch(end -> end.other.closed), server);
        Node.exchange(lasting, client, server);
    }
}
