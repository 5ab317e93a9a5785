package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_EVENT_DISABLE_TIMING;

import dev.verbena.cuda.CudaEvent;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Lifetime;

/// An event of one stream, since CUDA records an event only in its own context.
public final class DefaultCudaEvent implements CudaEvent {
    final Lifetime lifetime;
    private final long context;
    private final long stream;
    private final long handle;

    DefaultCudaEvent(DefaultCudaStream owner) {
        context = owner.context.handle;
        stream = owner.handle();
        handle = owner.context.get(Libcuda.cuEventCreate, CU_EVENT_DISABLE_TIMING);
        lifetime = new Lifetime("event", () -> owner.context.cleanUp(Libcuda.cuEventDestroy_v2, handle()));
        lifetime.dependOn(owner.lifetime, this::close);
    }

    @Override
    public long handle() {
        return handle;
    }

    @Override
    public void record() {
        lifetime.retain();
        try {
            FastCalls.record(context, handle, stream);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public boolean isDone() {
        lifetime.retain();
        try {
            return FastCalls.isDone(context, handle);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public void synchronize() {
        lifetime.retain();
        try {
            FastCalls.awaitEvent(context, handle);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public void close() {
        lifetime.close();
    }
}
