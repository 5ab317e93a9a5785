package dev.verbena.cuda;

import dev.verbena.cuda.internal.DefaultCudaDevice;

/// A GPU, in its primary context, which CUDA's runtime and the libraries on it share. Thread-safe.
public sealed interface CudaDevice extends AutoCloseable permits DefaultCudaDevice {
    CudaDeviceInfo info();

    /// Allocates at least one byte of zeroed memory. Zeroing it waits for the default stream.
    CudaMemory allocate(long size);

    /// Makes a stream that is not ordered with the default one.
    CudaStream newStream();

    /// Takes another library's `CUstream` or `cudaStream_t`, on the caller's promise that it exists until the
    /// result is closed. It is used in its own context, and is never destroyed.
    ///
    /// @param handle 0 for this GPU's default stream
    /// @throws IllegalArgumentException for `cudaStreamPerThread`, or a stream of another GPU
    CudaStream wrapStreamKeptAliveByCaller(long handle);

    /// Closes its streams and the memory that it allocated. Safe to call twice.
    @Override
    void close();
}
