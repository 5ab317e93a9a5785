package dev.verbena.cuda;

import dev.verbena.Region;
import dev.verbena.cuda.internal.DefaultCudaStream;

/// A queue of work on a GPU, which runs in order. Thread-safe.
///
/// Its copies and fills keep their memory alive until the stream is seen to have passed them.
public sealed interface CudaStream extends AutoCloseable permits DefaultCudaStream {
    /// Returns the `CUstream`, which is also a `cudaStream_t`, to launch kernels on.
    long handle();

    /// Queues a copy within a GPU, or between two.
    void copy(CudaMemory source, long sourceOffset, CudaMemory target, long targetOffset, long length);

    /// Queues a copy from a region of host memory, which is pinned at its first copy.
    void copy(Region source, long sourceOffset, CudaMemory target, long targetOffset, long length);

    /// Queues a copy to a region of host memory, which is pinned at its first copy.
    void copy(CudaMemory source, long sourceOffset, Region target, long targetOffset, long length);

    void fill(CudaMemory target, long offset, long length, byte value);

    /// Makes an event that marks points of this stream. It closes with the stream.
    CudaEvent newEvent();

    /// Has later work wait for the point that an event marks now, which may be on any stream.
    void waitFor(CudaEvent event);

    /// Returns whether all its work is done.
    boolean isIdle();

    /// Waits until all its work is done.
    void synchronize();

    /// Waits for the copies and fills that were queued through this object, and closes its events. Safe to call
    /// twice.
    @Override
    void close();
}
