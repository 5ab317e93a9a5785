package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static java.util.Objects.requireNonNull;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.internal.DefaultCudaDevice;
import dev.verbena.cuda.internal.Driver;
import dev.verbena.verbs.VerbsException;
import java.util.function.Supplier;

/// An NVIDIA GPU, in its primary context, which CUDA's runtime shares. libcuda is loaded at the first call.
/// Thread-safe. Closing it closes its memory.
///
/// [dev.verbena.cuda.Cuda] does more, and needs no adapter's module.
public final class Gpu implements AutoCloseable {
    /// The GPU pins memory in pages of this size.
    private static final long PAGE = 64 << 10;

    private final DefaultCudaDevice device;

    private Gpu(DefaultCudaDevice device) {
        this.device = device;
    }

    /// Opens a GPU. They count from 0.
    public static Gpu open(int ordinal) {
        return translating(() -> new Gpu(new DefaultCudaDevice(ordinal)));
    }

    /// Allocates zeroed memory that an adapter can reach.
    public GpuMemory allocate(long size) {
        return translating(() -> GpuMemory.of(device.allocate(size, PAGE)));
    }

    /// Closes the GPU with its memory.
    @Override
    public void close() {
        device.close();
    }

    /// Runs an action, and reports CUDA's errors as this package reports all others.
    static <T> T translating(Supplier<T> action) {
        try {
            return action.get();
        } catch (CudaException e) {
            int errno = Driver.isAbsent() ? ENOSYS : Driver.isOutOfMemory(e) ? ENOMEM : EIO;
            VerbsException translated = new VerbsException(errno, requireNonNull(e.getMessage()));
            translated.initCause(e);
            throw translated;
        }
    }
}
