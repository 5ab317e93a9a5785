package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_EVENT_DISABLE_TIMING;
import static dev.verbena.cuda.binding.Libcuda.CU_STREAM_NON_BLOCKING;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.GpuRange;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// A CUDA context that is in use here, and what Verbena keeps in it. Thread-safe.
///
/// There is one object for each context, and all that it made goes with its last user. So nothing is left in
/// another library's context once that library has its memory and streams back.
public final class Context {
    /// Guards the counts of users.
    private static final Map<Long, Context> IN_USE = new HashMap<>();

    /// How many idle events are kept.
    private static final int MOST_IDLE = 64;

    final long handle;
    final int device;
    final String pciAddress;
    final Bounce bounce = new Bounce(this);

    /// The parent of its mappings of other processes' memory.
    final Lifetime lifetime = new Lifetime("context", this::destroy);

    private final ArrayDeque<PendingCopy> idle = new ArrayDeque<>();
    private int users;
    private boolean retained;
    private long stream;

    /// A copy on the context's own stream.
    private final class PendingCopy implements GpuRange.Copy {
        final long event = get(Libcuda.cuEventCreate, CU_EVENT_DISABLE_TIMING);

        @Override
        public boolean isDone() {
            return FastCalls.isDone(handle, event);
        }

        @Override
        public void await() {
            FastCalls.awaitEvent(handle, event);
        }

        @Override
        public void release() {
            synchronized (idle) {
                if (idle.size() < MOST_IDLE) {
                    idle.push(this);
                    return;
                }
            }
            cleanUp(Libcuda.cuEventDestroy_v2, event);
        }
    }

    private Context(long handle) {
        this.handle = handle;
        device = (int) get(Libcuda.cuCtxGetDevice);
        pciAddress = DefaultCudaDeviceInfo.pciAddressOf(device);
    }

    /// Returns a GPU's primary context, which the caller must [#release].
    static Context primary(int device) {
        long handle = Driver.get(Libcuda.cuDevicePrimaryCtxRetain, device);
        boolean kept = false;
        try {
            synchronized (IN_USE) {
                Context context = of(handle);
                kept = !context.retained;
                context.retained = true;
                return context;
            }
        } finally {
            if (!kept) {
                Libcuda.cuDevicePrimaryCtxRelease_v2.call(device);
            }
        }
    }

    /// Returns a context that someone else keeps alive, which the caller must [#release].
    static Context of(long handle) {
        synchronized (IN_USE) {
            Context context = IN_USE.computeIfAbsent(handle, Context::new);
            context.users++;
            return context;
        }
    }

    static List<String> pciAddresses() {
        synchronized (IN_USE) {
            return IN_USE.values().stream()
                    .map(context -> context.pciAddress)
                    .distinct()
                    .toList();
        }
    }

    void release() {
        synchronized (IN_USE) {
            if (--users > 0) {
                return;
            }
            IN_USE.remove(handle);
        }
        lifetime.close();
    }

    /// Makes a call in this context, and returns the `CUresult`.
    int attempt(CFunction function, long... arguments) {
        function.require();
        FastCalls.enter(handle);
        try {
            return (int) function.call(arguments);
        } finally {
            FastCalls.leave();
        }
    }

    void run(CFunction function, long... arguments) {
        Driver.check(function, attempt(function, arguments));
    }

    /// As [Driver#get], in this context.
    long get(CFunction function, long... arguments) {
        function.require();
        FastCalls.enter(handle);
        try {
            return Driver.get(function, arguments);
        } finally {
            FastCalls.leave();
        }
    }

    /// Frees something. A ruined context fails every call, and must not keep the rest from being freed.
    void cleanUp(CFunction function, long object) {
        try {
            run(function, object);
        } catch (CudaException e) {
            System.getLogger("dev.verbena").log(System.Logger.Level.DEBUG, "CUDA could not free an object", e);
        }
    }

    /// Returns the stream for transfers, which waits for none of the user's.
    synchronized long stream() {
        if (stream == 0) {
            stream = get(Libcuda.cuStreamCreate, CU_STREAM_NON_BLOCKING);
        }
        return stream;
    }

    /// Returns a copy that is done when all that is now on the [#stream] is.
    GpuRange.Copy mark() {
        PendingCopy copy;
        synchronized (idle) {
            copy = idle.poll();
        }
        copy = copy != null ? copy : new PendingCopy();
        try {
            FastCalls.record(handle, copy.event, stream());
            return copy;
        } catch (CudaException e) {
            copy.release();
            throw e;
        }
    }

    private void destroy() {
        idle.forEach(copy -> cleanUp(Libcuda.cuEventDestroy_v2, copy.event));
        if (stream != 0) {
            cleanUp(Libcuda.cuStreamDestroy_v2, stream);
        }
        bounce.close();
        if (retained) {
            Libcuda.cuDevicePrimaryCtxRelease_v2.call(device);
        }
    }
}
