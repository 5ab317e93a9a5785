package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_NON_BLOCKING;

import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaDeviceInfo;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.CudaStream;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import java.util.function.Supplier;

/// An open GPU.
public final class DefaultCudaDevice implements CudaDevice {
    private static final long STREAM_PER_THREAD = 2;

    private final CudaDeviceInfo info;
    private final Context context;
    private final Lifetime lifetime;

    public DefaultCudaDevice(int ordinal) {
        info = DefaultCudaDeviceInfo.of(ordinal);
        context = Context.primary(Driver.device(ordinal));
        lifetime = new Lifetime("GPU", context::release);
    }

    @Override
    public CudaDeviceInfo info() {
        return info;
    }

    @Override
    public CudaMemory allocate(long size) {
        return allocate(size, 1);
    }

    /// Allocates memory that starts at a multiple of `unit`, and shares no unit with any other allocation.
    public DefaultCudaMemory allocate(long size, long unit) {
        if (size < 1 || size > 1L << 60) {
            throw new IllegalArgumentException("a GPU cannot hold " + size + " bytes");
        }
        return lifetime.holding(() -> {
            DefaultCudaMemory memory = DefaultCudaMemory.allocate(context, info.ordinal(), size, unit);
            memory.lifetime.dependOn(lifetime, memory::close);
            return memory;
        });
    }

    @Override
    public CudaStream newStream() {
        return adopt(() -> {
            long stream = context.get(Libcuda.cuStreamCreate, CU_STREAM_NON_BLOCKING);
            return new DefaultCudaStream(context, stream, () -> context.cleanUp(Libcuda.cuStreamDestroy_v2, stream));
        });
    }

    @Override
    public CudaStream wrapStreamKeptAliveByCaller(long handle) {
        if (handle == STREAM_PER_THREAD) {
            throw new IllegalArgumentException(
                    "cudaStreamPerThread is another stream on each thread; pass one from cudaStreamCreate");
        }
        return adopt(() -> {
            Context own = Context.of(contextOf(handle));
            if (own.device != context.device) {
                own.release();
                throw new IllegalArgumentException("the stream is not on " + info + "; open its own GPU");
            }
            return new DefaultCudaStream(own, handle, own::release);
        });
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return info.toString();
    }

    private long contextOf(long stream) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            context.run(Libcuda.cuStreamGetCtx, stream, result);
            return RawMemory.getLong(result);
        }
    }

    private CudaStream adopt(Supplier<DefaultCudaStream> maker) {
        return lifetime.holding(() -> {
            DefaultCudaStream stream = maker.get();
            stream.lifetime.dependOn(lifetime, stream::close);
            return stream;
        });
    }
}
