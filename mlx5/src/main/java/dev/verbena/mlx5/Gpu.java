package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.mlx5.binding.Cuda.CUDA_ERROR_OUT_OF_MEMORY;
import static dev.verbena.mlx5.binding.Cuda.CUDA_SUCCESS;
import static dev.verbena.mlx5.binding.Cuda.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.mlx5.binding.Cuda;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Calls;

/// An NVIDIA GPU, in its primary context, which CUDA's runtime shares. libcuda is loaded at the first call.
/// Thread-safe. Closing it closes its memory.
public final class Gpu implements AutoCloseable {
    final Lifetime lifetime;
    final boolean hasDmabuf;
    private final long context;

    private Gpu(int device, long context, boolean hasDmabuf) {
        this.context = context;
        this.hasDmabuf = hasDmabuf;
        lifetime = new Lifetime("GPU", () -> run(Cuda.cuDevicePrimaryCtxRelease_v2, device));
    }

    /// Opens a GPU. They count from 0.
    public static Gpu open(int ordinal) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            check(Cuda.cuInit, SignalGuard.around(() -> Calls.attempt(Cuda.cuInit, 0)));
            run(Cuda.cuDeviceGet, result, ordinal);
            int device = RawMemory.getInt(result);
            // Drivers before 11.7 do not know the attribute.
            boolean hasDmabuf = Cuda.cuMemGetHandleForAddressRange.exists()
                    && Calls.attempt(Cuda.cuDeviceGetAttribute, result, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device)
                            == CUDA_SUCCESS
                    && RawMemory.getInt(result) != 0;
            run(Cuda.cuDevicePrimaryCtxRetain, result, device);
            return new Gpu(device, RawMemory.getLong(result), hasDmabuf);
        }
    }

    /// Allocates zeroed memory that an adapter can reach.
    public GpuMemory allocate(long size) {
        if (size < 1 || size > 1L << 60) {
            throw new IllegalArgumentException("a GPU cannot hold " + size + " bytes");
        }
        return lifetime.holding(() -> new GpuMemory(this, size));
    }

    /// Closes the GPU with its memory.
    @Override
    public void close() {
        lifetime.close();
    }

    /// Makes a call in this GPU's context, and leaves the thread's own as it was.
    ///
    /// A virtual thread keeps its carrier between the three calls, since nothing here parks it.
    void call(CFunction function, long... arguments) {
        function.require();
        Cuda.cuCtxPopCurrent_v2.require();
        try (Scratch scratch = new Scratch()) {
            run(Cuda.cuCtxPushCurrent_v2, context);
            try {
                run(function, arguments);
            } finally {
                run(Cuda.cuCtxPopCurrent_v2, scratch.int64(0));
            }
        }
    }

    private static void run(CFunction function, long... arguments) {
        check(function, Calls.attempt(function, arguments));
    }

    private static void check(CFunction function, long result) {
        if (result == CUDA_SUCCESS) {
            return;
        }
        try (Scratch scratch = new Scratch()) {
            long name = scratch.int64(0);
            Calls.attempt(Cuda.cuGetErrorName, result, name);
            throw new VerbsException(
                    result == CUDA_ERROR_OUT_OF_MEMORY ? ENOMEM : EIO,
                    function.prototype().name() + " failed with " + RawMemory.getString(RawMemory.getLong(name)) + " ("
                            + result + "); check the GPU and its free memory with nvidia-smi");
        }
    }
}
