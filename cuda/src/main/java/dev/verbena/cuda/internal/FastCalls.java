package dev.verbena.cuda.internal;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Downcalls;
import java.lang.foreign.Arena;
import java.lang.invoke.MethodHandle;

/// The calls of the data path, which make no garbage. Each enters a context, and leaves it.
///
/// A virtual thread keeps its carrier between the three calls, since nothing there parks it. None is a critical
/// call, because any may wait for the driver's lock.
final class FastCalls {
    private static final MethodHandle PUSH = Libcuda.cuCtxPushCurrent_v2.handle();
    private static final MethodHandle POP = Libcuda.cuCtxPopCurrent_v2.handle();
    private static final MethodHandle COPY = Libcuda.cuMemcpyAsync.handle();
    private static final MethodHandle FILL = Libcuda.cuMemsetD8Async.handle();
    private static final MethodHandle QUERY_STREAM = Libcuda.cuStreamQuery.handle();
    private static final MethodHandle AWAIT_STREAM = Libcuda.cuStreamSynchronize.handle();
    private static final MethodHandle WAIT_EVENT = Libcuda.cuStreamWaitEvent.handle();
    private static final MethodHandle RECORD = Libcuda.cuEventRecord.handle();
    private static final MethodHandle QUERY_EVENT = Libcuda.cuEventQuery.handle();
    private static final MethodHandle AWAIT_EVENT = Libcuda.cuEventSynchronize.handle();

    /// Where `cuCtxPopCurrent` stores the popped context, which nobody reads.
    private static final long POPPED =
            Arena.global().allocate(Long.BYTES, Long.BYTES).address();

    private FastCalls() {}

    /// Does nothing itself. Calling it initializes the class, which links the handles.
    static void link() {}

    static void enter(long context) {
        int result;
        try {
            result = (int) PUSH.invokeExact(context);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
        Driver.check(Libcuda.cuCtxPushCurrent_v2, result);
    }

    /// Leaves the context. The result is ignored, because an error here can only repeat that of the call before it.
    static void leave() {
        try {
            var _ = (int) POP.invokeExact(POPPED);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static void copy(long context, long target, long source, long length, long stream) {
        enter(context);
        try {
            Driver.check(Libcuda.cuMemcpyAsync, (int) COPY.invokeExact(target, source, length, stream));
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            leave();
        }
    }

    static void fill(long context, long target, byte value, long length, long stream) {
        enter(context);
        try {
            Driver.check(Libcuda.cuMemsetD8Async, (int) FILL.invokeExact(target, value, length, stream));
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            leave();
        }
    }

    static void record(long context, long event, long stream) {
        enter(context);
        try {
            Driver.check(Libcuda.cuEventRecord, (int) RECORD.invokeExact(event, stream));
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            leave();
        }
    }

    static void waitFor(long context, long stream, long event) {
        enter(context);
        try {
            Driver.check(Libcuda.cuStreamWaitEvent, (int) WAIT_EVENT.invokeExact(stream, event, 0));
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            leave();
        }
    }

    static boolean isIdle(long context, long stream) {
        return Driver.isDone(Libcuda.cuStreamQuery, call(QUERY_STREAM, context, stream));
    }

    static void awaitStream(long context, long stream) {
        Driver.check(Libcuda.cuStreamSynchronize, call(AWAIT_STREAM, context, stream));
    }

    static boolean isDone(long context, long event) {
        return Driver.isDone(Libcuda.cuEventQuery, call(QUERY_EVENT, context, event));
    }

    static void awaitEvent(long context, long event) {
        Driver.check(Libcuda.cuEventSynchronize, call(AWAIT_EVENT, context, event));
    }

    private static int call(MethodHandle function, long context, long object) {
        enter(context);
        try {
            return (int) function.invokeExact(object);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        } finally {
            leave();
        }
    }
}
