package dev.verbena.cli;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// A region that `perf` fills and checks, on the host or on a GPU.
///
/// @param onGpu null for the host's memory
public record TestMemory(Region region, @Nullable CudaMemory onGpu) implements AutoCloseable {
    public static TestMemory allocate(Fabric fabric, @Nullable CudaDevice gpu, long size) {
        if (gpu == null) {
            return new TestMemory(fabric.allocate(size), null);
        }
        CudaMemory memory = gpu.allocate(size);
        return new TestMemory(memory.register(fabric), memory);
    }

    /// Fills its first bytes.
    public void fill(long size, long seed) {
        if (onGpu == null) {
            Checksums.fill(region.segment().asSlice(0, size), seed);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(size);
            Checksums.fill(bytes, seed);
            onGpu.write(0, bytes);
        }
    }

    /// Returns the checksum of its first bytes.
    public long checksum(long size) {
        if (onGpu == null) {
            return Checksums.of(region.segment().asSlice(0, size));
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(size);
            onGpu.read(0, bytes);
            return Checksums.of(bytes);
        }
    }

    @Override
    public void close() {
        region.close();
        if (onGpu != null) {
            onGpu.close();
        }
    }
}
