package dev.verbena.cuda.internal;

import dev.verbena.Region;
import dev.verbena.cuda.CudaEvent;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.CudaStream;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.Pinnable;
import java.util.Objects;

/// A stream, ours or another library's.
public final class DefaultCudaStream implements CudaStream {
    public final Lifetime lifetime;
    final Context context;
    private final long handle;
    private final StreamLoans loans;

    DefaultCudaStream(Context context, long handle, Runnable free) {
        this.context = context;
        this.handle = handle;
        loans = new StreamLoans(context, handle);
        lifetime = new Lifetime("stream", () -> {
            loans.close();
            free.run();
        });
    }

    /// Allocates memory that starts on a page, in the stream's own context. The caller closes it before the stream
    /// goes.
    public DefaultCudaMemory allocate(long size) {
        return DefaultCudaMemory.allocate(context, context.device, size, 64 << 10);
    }

    @Override
    public long handle() {
        return handle;
    }

    @Override
    public void copy(CudaMemory source, long sourceOffset, CudaMemory target, long targetOffset, long length) {
        Extent from = checked(source, sourceOffset, length);
        Extent to = checked(target, targetOffset, length);
        Lifetime first = ((DefaultCudaMemory) source).lifetime;
        Lifetime second = ((DefaultCudaMemory) target).lifetime;
        begin(first, second);
        try {
            for (long done = 0, part; done < length; done += part) {
                part = from.firstPart(sourceOffset + done, length - done);
                to.copy(context, handle, targetOffset + done, from.address + sourceOffset + done, part, true);
            }
        } finally {
            end(first, second);
        }
    }

    @Override
    public void copy(Region source, long sourceOffset, CudaMemory target, long targetOffset, long length) {
        copy(target, targetOffset, source, sourceOffset, length, true);
    }

    @Override
    public void copy(CudaMemory source, long sourceOffset, Region target, long targetOffset, long length) {
        copy(source, sourceOffset, target, targetOffset, length, false);
    }

    @Override
    public void fill(CudaMemory target, long offset, long length, byte value) {
        Extent extent = checked(target, offset, length);
        Lifetime memory = ((DefaultCudaMemory) target).lifetime;
        begin(memory, memory);
        try {
            extent.fill(context, handle, offset, length, value);
        } finally {
            end(memory, memory);
        }
    }

    @Override
    public CudaEvent newEvent() {
        return lifetime.holding(() -> new DefaultCudaEvent(this));
    }

    @Override
    public void waitFor(CudaEvent event) {
        Lifetime other = ((DefaultCudaEvent) event).lifetime;
        begin(other, other);
        try {
            FastCalls.waitFor(context.handle, handle, event.handle());
        } finally {
            other.release();
            other.release();
            lifetime.release();
        }
    }

    @Override
    public boolean isIdle() {
        return settle(false);
    }

    @Override
    public void synchronize() {
        var _ = settle(true);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private boolean settle(boolean wait) {
        lifetime.retain();
        try {
            long uses = loans.uses();
            if (wait) {
                FastCalls.awaitStream(context.handle, handle);
            } else if (!FastCalls.isIdle(context.handle, handle)) {
                return false;
            }
            loans.passed(uses);
            return true;
        } finally {
            lifetime.release();
        }
    }

    private void copy(CudaMemory memory, long offset, Region host, long hostOffset, long length, boolean inward) {
        Extent extent = checked(memory, offset, length);
        Lifetime first = ((DefaultCudaMemory) memory).lifetime;
        Lifetime second = ((Pinnable) host).lifetime();
        begin(first, second);
        try {
            long address = HostPins.addressIn(host, hostOffset, length, !inward, context.device);
            extent.copy(context, handle, offset, address, length, inward);
        } finally {
            end(first, second);
        }
    }

    /// Retains the stream and both operands. If any of them is closed, it retains none and throws.
    private void begin(Lifetime first, Lifetime second) {
        lifetime.retain();
        boolean hasFirst = first.tryRetain();
        if (hasFirst && second.tryRetain()) {
            return;
        }
        if (hasFirst) {
            first.release();
        }
        lifetime.release();
        (hasFirst ? second : first).requireOpen();
    }

    private void end(Lifetime first, Lifetime second) {
        try {
            loans.add(first, second);
        } finally {
            lifetime.release();
        }
    }

    private static Extent checked(CudaMemory memory, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, memory.size());
        return ((DefaultCudaMemory) memory).extent;
    }
}
