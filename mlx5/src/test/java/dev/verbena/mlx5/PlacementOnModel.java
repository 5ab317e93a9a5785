package dev.verbena.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.ModelControl;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Rings and data in the caller's memory. The GPU is `host_cuda.c`, whose addresses fault if Java touches them.
class PlacementOnModel extends OnModel {

    private ProtectionDomain domain;
    private Mlx5Device mlx5;

    @BeforeEach
    void openDevice() {
        domain = domain(true);
        mlx5 = Mlx5Device.of(domain.device());
    }

    @AfterEach
    void theGpuHasNothingLeft() {
        assertThat(Gpus.liveObjects()).isZero();
    }

    private End endIn(Umem memory) {
        CompletionQueue queue = mlx5.open(
                domain.device().completionQueue(63),
                new Placement().ring(memory, 4096).record(memory, 0));
        return new End(domain, queue)
                .open(
                        QueuePair.Type.RC,
                        builder -> mlx5.open(
                                builder, new Placement().ring(memory, 8192).record(memory, 64)))
                .toItself();
    }

    @Test
    void ringsAndRecordsLieWhereTheyArePut() {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 16, 4096).fill((byte) 0x33);
        Umem umem = mlx5.registerUmem(memory);
        End end = endIn(umem);

        end.write(9).post();

        assertThat(end.success().token()).isEqualTo(9);
        assertThat(mlx5.ringOf(end.queue).address()).isEqualTo(memory.address() + 4096);
        assertThat(List.of(memory.get(JAVA_BYTE, 3), memory.get(JAVA_BYTE, 64 + 7)))
                .as("both records' counts")
                .containsOnly((byte) 1);
        umem.close();
        assertThatIllegalStateException().isThrownBy(() -> end.queue.poll(end));
    }

    @Test
    void aSharedQueueCanBePlacedToo() {
        Umem memory = mlx5.allocateUmem(8192);
        SharedReceiveQueue shared = mlx5.openSharedReceiveQueue(domain, 8, 1, new Placement().ring(memory, 4096));
        End end = new End(domain)
                .open(QueuePair.Type.RC, builder -> builder.receiveQueue(shared).open())
                .toItself();

        shared.receives().receive(4).buffer(end.memory, 0, 77).post();
        end.pair.sends().send(5).unsignaled().post();

        assertThat(end.success().token()).isEqualTo(4);
        assertThat(memory.segment().get(JAVA_BYTE, 4096 + 19)).isEqualTo((byte) 77);
    }

    @Test
    void aMappedDmabufIsDrivenByJavaAndReleasedLast(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("dmabuf"), new byte[1 << 17]);
        AtomicInteger released = new AtomicInteger();
        try (Arena arena = Arena.ofShared();
                Scratch scratch = new Scratch();
                var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            int descriptor = (int)
                    NativeLibrary.LIBC.function("int open(const char *, int)").call(scratch.string(file.toString()), 2);
            Umem umem = mlx5.registerUmem(DeviceMemory.dmabuf(descriptor, 1 << 16, 1 << 16)
                    .withMappingKeptAliveByCaller(
                            channel.map(FileChannel.MapMode.READ_WRITE, 1 << 16, 1 << 16, arena),
                            released::incrementAndGet));
            Libc.close.call(descriptor);
            End end = endIn(umem);

            end.write(3).post();

            assertThat(end.success().token()).isEqualTo(3);
            assertThat(released).hasValue(0);
            umem.close();
            assertThat(released).hasValue(1);
        }
    }

    @Test
    void aBadPlacementIsExplained() {
        Umem small = mlx5.allocateUmem(8192);
        int before = ModelControl.objects();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Placement().ring(small, 64))
                .withMessageContaining("multiple of 4096");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> mlx5.open(domain.device().completionQueue(100), new Placement().ring(small, 4096)))
                .withMessageContaining("needs 8192 bytes");
        try (Arena closable = Arena.ofShared()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> mlx5.registerUmem(closable.allocate(4096, 4096)))
                    .withMessageContaining("KeptAliveByCaller");
        }
        assertThat(ModelControl.objects()).isEqualTo(before);
        VerbsDevice plain = open("mlx5_0", false);
        assertThatThrownBy(() -> Mlx5Device.of(plain).open(plain.completionQueue(1), new Placement()))
                .hasMessageContaining("Mlx5.open");
    }

    /// GPU 0 is reached as a dmabuf, and GPU 1 as peer memory.
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aGpuPollsAQueueInItsOwnMemoryWhileJavaPostsItsData(int ordinal) {
        try (Gpu gpu = Gpu.open(ordinal)) {
            GpuMemory rings = gpu.allocate(8192);
            GpuMemory data = gpu.allocate(100_000);
            Umem umem = mlx5.registerUmem(rings);
            CompletionQueue queue = mlx5.open(
                    domain.device().completionQueue(7),
                    new Placement().ring(umem, 4096).record(umem, 0));
            End end = new End(domain, queue)
                    .open(QueuePair.Type.RC, builder -> builder.sendQueue(2, 1).open())
                    .toItself();
            MemoryRegion region = data.register(domain, MemoryAccess.REMOTE_WRITE);
            CompletionRing ring = mlx5.ringOf(queue);
            ModelControl.pause(true);

            for (int taken = 0; taken < 3 * ring.entries(); taken++) {
                data.write(0, new byte[] {(byte) taken});
                assertThat(isReady(rings, ring, taken)).isFalse();
                assertThat(end.pair
                                .sends()
                                .write(0, region.remote(), 99_000 + taken)
                                .buffer(region, 0, 1)
                                .post())
                        .isTrue();
                ModelControl.step();
                assertThat(isReady(rings, ring, taken)).isTrue();
                rings.write(
                        ring.recordAddress() - rings.address(),
                        ByteBuffer.allocate(4).putInt(taken + 1).array());
                mlx5.retire(end.pair, 1, 0);
                assertThat(data.read(99_000 + taken, 2)).containsExactly(taken, 0);
            }

            assertThatThrownBy(() -> queue.poll(end))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageContaining("GPU");
            assertThatThrownBy(umem::segment).isInstanceOf(UnsupportedOperationException.class);
            assertThatThrownBy(region::segment).isInstanceOf(UnsupportedOperationException.class);
            assertThatIllegalArgumentException().isThrownBy(() -> mlx5.retire(end.pair, 1, 0));
        }
    }

    private static boolean isReady(GpuMemory memory, CompletionRing ring, int taken) {
        int last = memory.read(
                                ring.address()
                                        - memory.address()
                                        + (taken % ring.entries() + 1L) * ring.entrySize()
                                        - 1,
                                1)[0]
                & 0xFF;
        return last >> 4 != 15 && last % 2 == taken / ring.entries() % 2;
    }

    @Test
    void aGpuPostsToAQueuePairInItsOwnMemory() {
        try (Gpu gpu = Gpu.open(0)) {
            GpuMemory memory = gpu.allocate(1 << 16);
            Umem umem = mlx5.registerUmem(memory);
            End end = new End(domain)
                    .open(
                            QueuePair.Type.RC,
                            builder -> mlx5.open(
                                    builder, new Placement().ring(umem, 4096).record(umem, 0)))
                    .toItself();
            WorkRings rings = mlx5.ringsOf(end.pair);
            ByteBuffer nothing = ByteBuffer.allocate(16)
                    .putInt(0)
                    .putInt(end.pair.number() << 8 | 1)
                    .putInt(8);

            memory.write(rings.sendAddress() - memory.address(), nothing.array());
            memory.write(rings.recordAddress() - memory.address() + 4, new byte[] {0, 0, 0, 1});
            RawMemory.setLong(rings.doorbellAddress(), Long.reverseBytes(nothing.getLong(0)));

            assertThat(end.next().status()).isEqualTo(WorkCompletion.Status.SUCCESS);
            assertThatThrownBy(() -> end.write(1).post()).isInstanceOf(UnsupportedOperationException.class);
            end.pair.modify(QueuePairAttributes.to(State.RESET));
            assertThat(memory.read(0, 8)).containsOnly(0);
        }
    }

    @Test
    void theGpusFailuresAreNamed() {
        assertThatThrownBy(() -> Gpu.open(5)).hasMessageContaining("cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE");
        try (Gpu gpu = Gpu.open(0)) {
            assertThatThrownBy(() -> gpu.allocate(1L << 40)).hasMessageContaining("CUDA_ERROR_OUT_OF_MEMORY");
            GpuMemory memory = gpu.allocate(100);
            assertThatThrownBy(() -> memory.read(99, 2)).isInstanceOf(IndexOutOfBoundsException.class);
            ModelControl.refuse(1, 0, 0);
            assertThatThrownBy(() -> mlx5.registerUmem(memory))
                    .hasMessageContaining("umem_reg_ex")
                    .hasMessageContaining("nvidia-peermem");
        }
    }
}
