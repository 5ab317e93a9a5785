package dev.verbena.contract;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaEvent;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.CudaStream;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.OtherCudaLibrary;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The rules for memory, order and completion, with a GPU's memory at either end or both.
class GpuMemoryTest extends GpuContract {
    private static final int HOST = GpuPeer.HOST;

    /// The stand-in's GPU 1 has only peer memory, and nothing but the processor reaches its GPU 2.
    @ParameterizedTest
    @CsvSource({"0, 0", "0, -1", "-1, 0", "1, 2"})
    void readsAndWritesOfAnySizeAndPlaceMoveExactlyTheirBytes(int here, int there) {
        assumeTrue(here < 1 || !Gpus.areReal(), "it needs the stand-in");
        int size = 5 << 20;
        Client client = connectTo(there);
        RemoteRegion remote = client.endpoint.remote(client.keyOf(size + 200, 100, size, Access.READ_WRITE));
        byte[] theirs = Pattern.of(1, size + 200);
        byte[] ours = new byte[size];
        Buffer local = allocate(here, size);
        Random random = new Random(1);
        long pageable = Gpus.pageableCopies();

        for (int length : new int[] {0, 1, 4097, 512 << 10, (512 << 10) + 1, size - 1}) {
            int from = random.nextInt(size - length + 1);
            int to = random.nextInt(size - length + 1);
            System.arraycopy(theirs, 100 + to, ours, from, length);
            client.succeed(() -> client.endpoint.read(local.region(), from, remote, to, length, 0));
            assertThat(Arrays.mismatch(local.get(0, size), ours))
                    .as("read of %d", length)
                    .isEqualTo(-1);

            System.arraycopy(Pattern.of(length, length), 0, ours, from, length);
            local.set(from, Pattern.of(length, length));
            System.arraycopy(ours, from, theirs, 100 + to, length);
            client.succeed(() -> client.endpoint.write(local.region(), from, remote, to, length, 0));
            assertThat(client.ask(Peer.CHECKSUM, 0, size + 200))
                    .as("write of %d", length)
                    .isEqualTo(Pattern.checksum(MemorySegment.ofArray(theirs)));
        }

        Route route = client.endpoint.route(local.region(), remote);
        assertThat(route.reason().isEmpty()).isEqualTo(route.kind() != Route.Kind.STAGED);
        assertThat(Gpus.pageableCopies()).isEqualTo(pageable);
        if (transport.equals("shm") && here == 0 && there == 0) {
            assertThat(route.kind()).as(route.reason()).isEqualTo(Route.Kind.IPC);
        } else if (transport.matches("shm|tcp|ofi:tcp") || there == 2) {
            assertThat(route.kind()).isEqualTo(Route.Kind.STAGED);
        } else if ((isOnAdapter() || transport.matches("ofi:(strict.*|efa|cxi)")) && !Gpus.areReal()) {
            assertThat(route.kind()).as(route.reason()).isEqualTo(Route.Kind.DIRECT);
        }
    }

    @Test
    void everyOperationCompletesOnceAndInOrderAndLandsInItsOwnPlace() {
        int size = 4 << 20;
        Client client = connectTo(0);
        Endpoint endpoint = client.endpoint;
        RemoteRegion remote = client.share(size);
        List<Buffer> locals = List.of(allocate(0, size), allocate(HOST, size));
        byte[] theirs = Pattern.of(1, size);
        List<byte[]> ours = List.of(Pattern.of(2, size), Pattern.of(3, size));
        locals.get(0).set(0, ours.get(0));
        locals.get(1).set(0, ours.get(1));
        Random random = new Random(2);
        long count = 0;

        for (int at = 0, length; at < size; at += length) {
            length = Math.min(size - at, 1 + random.nextInt(random.nextInt(200) == 0 ? 1 << 20 : 1 << 13));
            int side = random.nextInt(2);
            boolean write = random.nextBoolean();
            System.arraycopy(write ? ours.get(side) : theirs, at, write ? theirs : ours.get(side), at, length);
            Region region = locals.get(side).region();
            long[] arguments = {at, length, count++};
            client.until(() -> write
                    ? endpoint.write(region, arguments[0], remote, arguments[0], arguments[1], arguments[2])
                    : endpoint.read(region, arguments[0], remote, arguments[0], arguments[1], arguments[2]));
        }
        long last = count;
        client.until(() -> endpoint.flush(last));
        client.until(() -> client.completions.size() > last);

        assertThat(client.completions).allMatch(done -> done.failure() == null);
        assertThat(client.completions.stream().map(Client.Done::token))
                .containsExactlyElementsOf(
                        LongStream.rangeClosed(0, last).boxed().toList());
        assertThat(client.ask(Peer.CHECKSUM, 0, size)).isEqualTo(Pattern.checksum(MemorySegment.ofArray(theirs)));
        assertThat(Arrays.mismatch(locals.get(0).get(0, size), ours.get(0))).isEqualTo(-1);
        assertThat(Arrays.mismatch(locals.get(1).get(0, size), ours.get(1))).isEqualTo(-1);
    }

    @Test
    void atomicsAreAtomicWhereTheTransportHasThem() {
        Client first = connectTo(0);
        assumeTrue(first.endpoint.hasAtomics(), "it has no atomics");
        byte[] key = first.keyOf(64, 0, 64, Access.READ_WRITE);
        RemoteRegion remote = first.endpoint.remote(key);
        long start = MemorySegment.ofArray(Pattern.of(1, 64)).get(JAVA_LONG_UNALIGNED, 8);
        assertThat(first.succeed(() -> first.endpoint.compareAndSwap(remote, 8, start + 1, 5, 0)))
                .isEqualTo(start);
        assertThat(first.succeed(() -> first.endpoint.compareAndSwap(remote, 8, start, 0, 0)))
                .isEqualTo(start);
        first.completions.clear();
        Client second = connectTo(0);
        RemoteRegion same = second.endpoint.remote(key);

        for (int i = 0; i < 50; i++) {
            first.until(() -> first.endpoint.fetchAndAdd(remote, 8, 1, 0));
            second.until(() -> second.endpoint.fetchAndAdd(same, 8, 1, 0));
        }
        first.until(() -> first.completions.size() + second.completions.size() == 100);

        assertThat(Stream.concat(first.completions.stream(), second.completions.stream())
                        .map(Client.Done::value))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 100).boxed().toList());
    }

    @Test
    void anotherLibrarysMemoryOfEveryKindMovesBothWays() {
        OtherCudaLibrary other = own(new OtherCudaLibrary(false));
        int size = 700_000;
        long far = (4L << 30) + 12_345;
        long[] addresses = {
            other.allocate(1 << 20) + 77_777,
            other.allocateManaged(size),
            other.map(2) + OtherCudaLibrary.MAPPING - 1001
        };
        Client client = connectTo(0);

        for (long address : addresses) {
            try (Buffer local = Buffer.of(fabric, CudaMemory.wrapKeptAliveByCaller(address, size, () -> {}))) {
                RemoteRegion remote = client.share(size);
                client.succeed(() -> client.endpoint.read(local.region(), 0, remote, 0, size, 0));
                assertThat(Arrays.mismatch(local.get(0, size), Pattern.of(1, size)))
                        .isEqualTo(-1);

                client.askToWrite(
                        local.region().share(1, size - 1, Access.READ_WRITE).key(), size - 1, 1);
                assertThat(client.answer()).isZero();
                assertThat(Arrays.mismatch(local.get(1, size - 1), Pattern.of(2, size - 1)))
                        .isEqualTo(-1);
            }
        }
        assumeFalse(isOnAdapter(), "an adapter would pin 4 GiB");
        try (Buffer large =
                Buffer.of(fabric, CudaMemory.wrapKeptAliveByCaller(other.allocate(far + size), far + size, () -> {}))) {
            client.askToWrite(large.region().share(far, 1000, Access.READ_WRITE).key(), 1000, 1);
            assertThat(client.answer()).isZero();
            assertThat(large.get(far, 1000)).isEqualTo(Pattern.of(2, 1000));
        }
        assertThat(OtherCudaLibrary.currentContext()).isEqualTo(other.context);
    }

    @Test
    void aWriteStartsOnceAStreamReachesAPoint() {
        Client client = connectTo(0);
        RemoteRegion remote = client.share(1000);
        CudaDevice gpu = own(Cuda.open(0));
        Buffer local = Buffer.of(fabric, gpu.allocate(1000));
        client.succeed(() -> client.endpoint.read(local.region(), 0, remote, 0, 1000, 0));
        client.completions.clear();
        CudaStream stream = gpu.newStream();
        CudaEvent made = stream.newEvent();
        OtherCudaLibrary other = own(new OtherCudaLibrary(true));

        other.hold(stream.handle());
        stream.fill(local.onGpu(), 0, 1000, (byte) 9);
        made.record();
        assertThat(client.endpoint.holdUntil(made::isDone, 1)).isTrue();
        assertThat(client.endpoint.write(local.region(), 0, remote, 0, 1000, 2)).isTrue();
        Client.during(worker, 30);
        assertThat(client.completions).isEmpty();
        assertThat(client.ask(Peer.CHECKSUM, 0, 1000))
                .isEqualTo(Pattern.checksum(MemorySegment.ofArray(Pattern.of(1, 1000))));
        Thread.ofPlatform().start(other::letGo);
        client.until(() -> client.completions.size() == 2);

        assertThat(client.completions).containsExactly(new Client.Done(1, 0, null), new Client.Done(2, 0, null));
        assertThat(local.get(0, 1000)).containsOnly(9);
        assertThat(client.ask(Peer.CHECKSUM, 0, 1000)).isEqualTo(local.checksum(0, 1000));
    }

    @Test
    void aHoldIsNoStallAndOneThatThrowsStartsNothingBehindIt() {
        reopen(options -> options.stallTimeout(Duration.ofMillis(50)));
        Client owner = connectTo(HOST);
        byte[] key = owner.keyOf(8, 0, 8, Access.READ_WRITE);
        Client client = connectTo(HOST);
        AtomicBoolean broken = new AtomicBoolean();
        BooleanSupplier condition = () -> {
            assertThat(broken).as("the kernel").isFalse();
            return false;
        };
        assertThat(client.endpoint.holdUntil(condition, 1)).isTrue();
        assertThat(client.endpoint.write(fabric.allocate(8), 0, client.endpoint.remote(key), 0, 8, 2))
                .isTrue();
        Client.during(worker, 120);
        assertThat(client.closed).isFalse();

        broken.set(true);

        assertThat(client.untilClosed()).hasMessageContaining("the condition of holdUntil threw");
        assertThat(client.completions).hasSize(2).allMatch(done -> done.failure() != null);
        assertThat(owner.ask(Peer.CHECKSUM, 0, 8)).isEqualTo(Pattern.checksum(MemorySegment.ofArray(Pattern.of(1, 8))));
    }
}
