package dev.verbena.cuda;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cuda.internal.DefaultCudaMemory;
import java.lang.foreign.MemorySegment;

/// Memory on a GPU. Thread-safe.
///
/// The copies here wait for the default stream, as `cudaMemcpy` does, and return when they are done. To order a
/// copy with another stream, use [CudaStream#copy].
public sealed interface CudaMemory extends AutoCloseable permits DefaultCudaMemory {
    /// Takes memory that another library allocated, on the caller's promise that it stays allocated, and its
    /// context alive, until `released` has run.
    ///
    /// It may be part of an allocation, span several mappings, or be managed. `released` runs once the result is
    /// closed and nothing can touch the memory. It never runs if this throws, or if a peer might still reach the
    /// memory.
    ///
    /// @throws IllegalArgumentException unless the whole range is one GPU's memory
    static CudaMemory wrapKeptAliveByCaller(long address, long size, Runnable released) {
        return DefaultCudaMemory.wrap(address, size, requireNonNull(released, "released"));
    }

    /// Returns the address for kernels.
    long address();

    long size();

    /// Returns its GPU's number.
    int ordinal();

    /// Copies any segment to the GPU, through a buffer.
    void write(long offset, MemorySegment source);

    /// Fills any segment from the GPU, through a buffer.
    void read(long offset, MemorySegment target);

    /// Copies from a region of host memory at the speed of the bus. The region is pinned at its first copy.
    void write(long offset, Region source, long sourceOffset, long length);

    /// Copies to a region of host memory at the speed of the bus. The region is pinned at its first copy.
    void read(long offset, Region target, long targetOffset, long length);

    void fill(long offset, long length, byte value);

    /// Makes it a region, which every transport can read and write.
    Region register(Fabric fabric);

    /// Closes what it was registered as, and frees it once no stream, device or peer can reach it. Safe to call
    /// twice.
    @Override
    void close();
}
