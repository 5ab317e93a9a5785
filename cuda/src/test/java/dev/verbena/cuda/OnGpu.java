package dev.verbena.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.OtherCudaLibrary;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/// The base of the tests that use a GPU. Each must leave the driver with nothing, and the thread with no context.
abstract class OnGpu {
    CudaDevice gpu;
    Fabric fabric;
    private final Deque<AutoCloseable> toClose = new ArrayDeque<>();

    static byte[] bytes(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static byte[] contentOf(CudaMemory memory) {
        byte[] bytes = new byte[(int) memory.size()];
        memory.read(0, MemorySegment.ofArray(bytes));
        return bytes;
    }

    @BeforeEach
    void open() {
        Gpus.use();
        gpu = own(Cuda.open(0));
        fabric = own(Fabric.builder().transports("shm").open());
    }

    @AfterEach
    void nothingLeaks() throws Exception {
        while (!toClose.isEmpty()) {
            toClose.pop().close();
        }
        assertThat(Gpus.liveObjects()).isZero();
        assertThat(OtherCudaLibrary.currentContext()).isZero();
    }

    <T extends AutoCloseable> T own(T resource) {
        toClose.push(resource);
        return resource;
    }
}
