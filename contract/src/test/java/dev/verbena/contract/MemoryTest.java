package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Worker;
import dev.verbena.lab.Guest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// The rules for memory, order and completion.
class MemoryTest extends Contract {
    @Test
    void readsAndWritesOfAnySizeAndPlaceMoveExactlyTheirBytes() {
        int size = 6 << 20;
        Client client = connect();
        RemoteRegion remote = client.endpoint.remote(client.keyOf(size + 200, 100, size, Access.READ_WRITE));
        MemorySegment model = MemorySegment.ofArray(Pattern.of(1, size + 200));
        Region local = fabric.allocate(size);
        Random random = new Random(1);
        for (int length : new int[] {0, 1, 8, 129, 4097, 16_384, 16_385, 1 << 20, (1 << 20) + 1, 5_000_001, size}) {
            long here = random.nextInt(size - length + 1);
            long there = random.nextInt(size - length + 1);
            MemorySegment expected = MemorySegment.ofArray(local.segment().toArray(JAVA_BYTE));
            MemorySegment.copy(model, 100 + there, expected, here, length);
            client.succeed(() -> client.endpoint.read(local, here, remote, there, length, 0));
            assertThat(local.segment().mismatch(expected))
                    .as("read of %d", length)
                    .isEqualTo(-1);

            Pattern.fill(local.segment(), length);
            MemorySegment.copy(local.segment(), here, model, 100 + there, length);
            client.succeed(() -> client.endpoint.write(local, here, remote, there, length, 0));
            assertThat(client.ask(Peer.CHECKSUM, 0, size + 200))
                    .as("write of %d", length)
                    .isEqualTo(Pattern.checksum(model));
        }
    }

    @Test
    void offsetsHave64Bits() {
        assumeTrue(
                isNative() && !Guest.isInside(), "with no mmap, or with pinning, both sides would really take 5 GiB");
        long size = 5L << 30;
        long far = (4L << 30) + 12_345;
        Client client = connect();
        RemoteRegion remote = client.share(size);
        Region local = fabric.allocate(size);
        MemorySegment sent = local.segment().asSlice(far, 100_000);
        Pattern.fill(sent, 3);
        client.succeed(() -> client.endpoint.write(local, far, remote, far + 1, 100_000, 0));
        assertThat(client.ask(Peer.CHECKSUM, far + 1, 100_000)).isEqualTo(Pattern.checksum(sent));
        client.succeed(() -> client.endpoint.read(local, size - 100_000, remote, far + 1, 100_000, 0));
        assertThat(local.segment().asSlice(size - 100_000).mismatch(sent)).isEqualTo(-1);
    }

    @Test
    void aCompletedWriteIsSeenBeforeALaterMessageEvenOnAnotherEndpoint() {
        Client asker = connect();
        Client writer = connect();
        RemoteRegion remote = writer.endpoint.remote(asker.keyOf(100_000, 0, 100_000, Access.READ_WRITE));
        Region local = fabric.allocate(100_000);
        for (int round = 0; round < 200 / SLOWNESS; round++) {
            int length = round % 2 == 0 ? 16 : 100_000;
            Pattern.fill(local.segment(), round);
            writer.succeed(() -> writer.endpoint.write(local, 0, remote, 0, length, 0));
            assertThat(asker.ask(Peer.CHECKSUM, 0, length))
                    .isEqualTo(Pattern.checksum(local.segment().asSlice(0, length)));
        }
    }

    @Test
    void everyOperationCompletesOnceAndAFlushAfterAllBeforeIt() {
        Client client = connect();
        Endpoint endpoint = client.endpoint;
        RemoteRegion remote = client.share(2 << 20);
        Region local = fabric.allocate(2 << 20);
        Random random = new Random(1);
        int count = 2000 / SLOWNESS;
        for (int i = 0; i < count; i++) {
            long token = i;
            int length = 1 << random.nextInt(random.nextInt(20) == 0 ? 22 : 16);
            client.until(() -> switch ((int) token % 7) {
                case 6 -> endpoint.flush(token);
                case 0, 2, 3 -> endpoint.read(local, 0, remote, 0, length, token);
                default -> endpoint.write(local, 0, remote, 0, length, token);
            });
        }
        client.until(() -> client.completions.size() == count);
        Client.during(worker, 20);
        List<Long> tokens = client.completions.stream().map(Client.Done::token).toList();
        assertThat(tokens).hasSize(count).doesNotHaveDuplicates();
        assertThat(client.completions).allMatch(done -> done.failure() == null);
        for (long flush = 6; flush < count; flush += 7) {
            long limit = flush;
            assertThat(tokens.subList(tokens.indexOf(flush), count)).noneMatch(token -> token < limit);
        }
    }

    @Test
    void aFullOperationQueueIsAReturnValue() {
        Client client = connect();
        int accepted = 0;
        while (client.endpoint.flush(accepted)) {
            assertThat(++accepted).isLessThan(100_000);
        }
        assertThat(client.completions).isEmpty();
        int before = client.writables;
        client.until(() -> client.writables > before);
        assertThat(client.endpoint.flush(-1)).isTrue();
    }

    @Test
    void atomicsAreAtomicWhereTheTransportHasThem() {
        Client first = connect();
        byte[] key = first.keyOf(64, 0, 64, Access.READ_WRITE);
        RemoteRegion remote = first.endpoint.remote(key);
        if (!first.endpoint.hasAtomics()) {
            assertThatThrownBy(() -> first.endpoint.fetchAndAdd(remote, 0, 1, 0))
                    .hasMessageContaining(transport + " has no atomics");
            return;
        }
        long start = MemorySegment.ofArray(Pattern.of(1, 64)).get(JAVA_LONG_UNALIGNED, 8);
        assertThat(first.succeed(() -> first.endpoint.compareAndSwap(remote, 8, start + 1, 5, 0)))
                .isEqualTo(start);
        assertThat(first.succeed(() -> first.endpoint.compareAndSwap(remote, 8, start, 0, 0)))
                .isEqualTo(start);
        first.completions.clear();

        Client second = connect();
        RemoteRegion same = second.endpoint.remote(key);
        for (int i = 0; i < 500; i++) {
            first.until(() -> first.endpoint.fetchAndAdd(remote, 8, 1, 0));
            second.until(() -> second.endpoint.fetchAndAdd(same, 8, 1, 0));
        }
        first.until(() -> first.completions.size() + second.completions.size() == 1000);
        assertThat(Stream.of(first, second)
                        .flatMap(client -> client.completions.stream())
                        .map(Client.Done::value))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 1000).boxed().toList());
        assertThatThrownBy(() -> first.endpoint.fetchAndAdd(remote, 4, 1, 0))
                .hasMessageContaining("aligned to 8 bytes");
    }

    @Test
    void anEndpointSaysTrulyWhetherThePeerMustPoll() {
        Client client = connect();
        RemoteRegion remote = client.share(8);
        Region local = fabric.allocate(8);
        client.succeed(() -> client.endpoint.read(local, 0, remote, 0, 8, 0));
        client.ask(Peer.SLEEP, 2000);
        long start = System.nanoTime();
        client.succeed(() -> client.endpoint.read(local, 0, remote, 0, 8, 0));
        assertThat(client.endpoint.needsPeerProgress() || millisSince(start) < 1500)
                .isTrue();
    }

    @Test
    void oneRegionServesWorkersOnSeveralThreads() {
        Region local = fabric.allocate(2 << 20);
        PeerProcess peer = peer();
        LongFunction<CompletableFuture<Void>> reader = offset -> CompletableFuture.runAsync(
                () -> {
                    try (Worker own = fabric.newWorker()) {
                        Client client = new Client().connect(own, peer.address());
                        RemoteRegion remote = client.share(1 << 20);
                        for (int i = 0; i < 50 / SLOWNESS; i++) {
                            client.succeed(() -> client.endpoint.read(local, offset, remote, 0, 1 << 20, 0));
                        }
                    }
                },
                Thread.ofPlatform()::start);
        CompletableFuture.allOf(reader.apply(0), reader.apply(1 << 20)).join();
        assertThat(local.segment()
                        .elements(MemoryLayout.sequenceLayout(1 << 20, JAVA_BYTE))
                        .map(Pattern::checksum))
                .containsOnly(Pattern.checksum(MemorySegment.ofArray(Pattern.of(1, 1 << 20))));
    }

    @Test
    void aBufferStaysOnLoanThoughItsRegionIsClosed() {
        Client client = connect();
        RemoteRegion remote = client.share(1 << 20);
        AtomicInteger released = new AtomicInteger();
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20);
        Region local = fabric.registerKeptAliveByCaller(memory, released::incrementAndGet);
        client.ask(Peer.SLEEP, 300);
        assertThat(client.endpoint.read(local, 0, remote, 0, 1 << 20, 0)).isTrue();
        local.close();
        remote.close();
        assertThat(released).hasValue(0);
        client.until(() -> client.completions.size() == 1);
        assertThat(released).hasValue(1);
        assertThat(memory.toArray(JAVA_BYTE)).isEqualTo(Pattern.of(1, 1 << 20));
    }

    @Test
    void misuseThrowsAndLeavesTheEndpointWorking() {
        Client client = connect();
        Endpoint endpoint = client.endpoint;
        RemoteRegion remote = client.share(100);
        RemoteRegion others = connect().share(100);
        Region local = fabric.allocate(100);
        for (long[] range : new long[][] {{1, 0, 100}, {0, 1, 100}, {-1, 0, 1}, {0, 0, -1}, {0, Long.MAX_VALUE, 2}}) {
            assertThatThrownBy(() -> endpoint.read(local, range[0], remote, range[1], range[2], 0))
                    .isInstanceOf(IndexOutOfBoundsException.class);
        }
        assertThatThrownBy(() -> endpoint.read(local, 0, others, 0, 1, 0)).hasMessageContaining("another endpoint's");
        Region foreign = own(Fabric.builder().transports("tcp").open()).allocate(100);
        assertThatThrownBy(() -> endpoint.read(foreign, 0, remote, 0, 1, 0)).hasMessageContaining("another fabric's");
        Region closed = fabric.allocate(100);
        closed.close();
        assertThatThrownBy(() -> endpoint.read(closed, 0, remote, 0, 1, 0)).hasMessage("the region is closed");
        client.succeed(() -> endpoint.read(local, 0, remote, 0, 100, 0));
        remote.close();
        assertThatThrownBy(() -> endpoint.read(local, 0, remote, 0, 1, 0)).hasMessage("the remote region is closed");
        assertThat(client.completions).hasSize(1);
    }
}
