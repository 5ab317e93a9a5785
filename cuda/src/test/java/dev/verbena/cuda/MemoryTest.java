package dev.verbena.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.OtherCudaLibrary;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryTest extends OnGpu {
    @Test
    void memoryStartsZeroedAndCopiesMoveExactlyTheirBytes() {
        int size = 3_000_001;
        CudaMemory memory = gpu.allocate(size);
        byte[] model = new byte[size];
        Random random = new Random(1);
        assertThat(Arrays.mismatch(contentOf(memory), model)).isEqualTo(-1);

        for (int length : new int[] {0, 1, 4097, 1 << 20, (1 << 20) + 1, size}) {
            int offset = random.nextInt(size - length + 1);
            System.arraycopy(bytes(length, length), 0, model, offset, length);
            memory.write(offset, MemorySegment.ofArray(bytes(length, length)));
            Arrays.fill(model, offset, offset + length / 3, (byte) 0xEE);
            memory.fill(offset, length / 3, (byte) 0xEE);

            assertThat(Arrays.mismatch(contentOf(memory), model)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 5_000_000})
    void aRegionIsPinnedForItsCopies(int size) {
        CudaMemory memory = gpu.allocate(size);
        Region from = fabric.allocate(size + 3);
        Region to = fabric.allocate(size + 5);
        from.segment().asSlice(3).copyFrom(MemorySegment.ofArray(bytes(1, size)));
        long pageable = Gpus.pageableCopies();

        memory.write(0, from, 3, size);
        memory.read(0, to, 5, size);

        assertThat(to.segment().asSlice(5).mismatch(MemorySegment.ofArray(bytes(1, size))))
                .isEqualTo(-1);
        assertThat(Gpus.pageableCopies()).isEqualTo(pageable);
    }

    @Test
    void misuseThrowsAndErrorsHaveCudasNameAndAFittingRemedy(@TempDir Path folder) throws IOException {
        CudaMemory memory = gpu.allocate(100);
        Region host = fabric.allocate(100);
        Region file = fabric.mapFile(Files.write(folder.resolve("file"), new byte[100]), 0, 100);

        assertThatThrownBy(() -> gpu.allocate(1L << 50))
                .isInstanceOfSatisfying(
                        CudaException.class, e -> assertThat(e.code()).isEqualTo(2))
                .hasMessageContainingAll("CUDA_ERROR_OUT_OF_MEMORY", "ask for less");
        assertThatThrownBy(() -> Cuda.open(99)).hasMessageContainingAll("CUDA_ERROR_INVALID_DEVICE", "count from 0");
        assertThatThrownBy(() -> gpu.allocate(0)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> memory.write(1, host, 0, 100)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> memory.read(0, host, 1, 100)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> memory.write(0, file, 0, 100)).hasMessageContaining("cannot be pinned");
        assertThatThrownBy(() -> memory.write(0, memory.register(fabric), 0, 1)).hasMessageContaining("CPU cannot");
        host.close();
        assertThatThrownBy(() -> memory.write(0, host, 0, 1)).hasMessage("the region is closed");
        gpu.close();
        assertThatThrownBy(() -> memory.fill(0, 1, (byte) 0)).hasMessage("the GPU memory is closed");
    }

    @Test
    void virtualThreadsCopyAtOnce() throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Callable<Boolean>> tasks = IntStream.range(0, 100)
                    .<Callable<Boolean>>mapToObj(seed -> () -> {
                        try (CudaDevice own = Cuda.open(0)) {
                            CudaMemory memory = own.allocate(1000);
                            memory.write(0, MemorySegment.ofArray(bytes(seed, 1000)));
                            return Arrays.equals(contentOf(memory), bytes(seed, 1000));
                        }
                    })
                    .toList();

            assertThat(threads.invokeAll(tasks)).extracting(Future::get).containsOnly(true);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherLibrarysMemoryIsUsedInItsContextAndGivenBack(boolean primary) {
        OtherCudaLibrary other = own(new OtherCudaLibrary(primary));
        long mapping = OtherCudaLibrary.MAPPING;
        long seam = other.map(3) + mapping;
        long[] addresses = {other.allocate(1 << 20) + 12_345, other.allocateManaged(1 << 20), seam - 500};
        AtomicInteger released = new AtomicInteger();

        for (long address : addresses) {
            CudaMemory memory = CudaMemory.wrapKeptAliveByCaller(address, 1000, released::incrementAndGet);
            Region region = memory.register(fabric);
            memory.write(0, MemorySegment.ofArray(bytes(address, 1000)));

            assertThat(other.read(address, 500)).isEqualTo(Arrays.copyOf(bytes(address, 1000), 500));
            assertThat(contentOf(memory)).isEqualTo(bytes(address, 1000));
            assertThat(OtherCudaLibrary.currentContext()).isEqualTo(other.context);
            assertThat(released).hasValue(0);
            memory.close();
            assertThat(released.getAndSet(0)).isOne();
            assertThatThrownBy(() -> region.share(Access.READ)).hasMessage("the region is closed");
        }
    }

    @Test
    void whatIsNotWhollyAGpusMemoryIsRefusedWithTheReason() {
        OtherCudaLibrary other = own(new OtherCudaLibrary(true));
        Runnable never = Assertions::fail;
        long host = fabric.allocate(8).segment().address();

        assertThatThrownBy(() -> CudaMemory.wrapKeptAliveByCaller(host, 8, never))
                .hasMessageContaining("no memory at");
        assertThatThrownBy(() -> CudaMemory.wrapKeptAliveByCaller(other.pinnedAddress(), 8, never))
                .hasMessageContaining("pinned host memory");
        assertThatThrownBy(
                        () -> CudaMemory.wrapKeptAliveByCaller(other.map(2), 2 * OtherCudaLibrary.MAPPING + 1, never))
                .hasMessageContaining("only the first 4194304");
        assertThatThrownBy(() -> CudaMemory.wrapKeptAliveByCaller(other.allocate(8), Long.MAX_VALUE, never))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
