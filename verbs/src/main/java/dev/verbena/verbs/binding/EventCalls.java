package dev.verbena.verbs.binding;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.libc.Epoll;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The calls of a thread that sleeps between completions, which must make no garbage either.
public final class EventCalls {
    private static final MethodHandle TRY_EVENT = Ibverbs.ibv_get_cq_event.handle();
    private static final MethodHandle GET_EVENT = Ibverbs.ibv_get_cq_event.handleForErrno();
    private static final MethodHandle ACKNOWLEDGE = Ibverbs.ibv_ack_cq_events.handle();
    private static final MethodHandle WAIT_FOR = Epoll.poll.handle();

    public static int getEvent(MemorySegment errno, long channel, long queue, long context) {
        try {
            int status = (int) TRY_EVENT.invokeExact(channel, queue, context);
            return status == 0 || ErrnoBlock.noteIfEmpty(errno)
                    ? status
                    : (int) GET_EVENT.invokeExact(errno, channel, queue, context);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static void acknowledge(long queue, int count) {
        try {
            ACKNOWLEDGE.invokeExact(queue, count);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static int waitFor(long entries, long count, int timeoutMillis) {
        try {
            return (int) WAIT_FOR.invokeExact(entries, count, timeoutMillis);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private EventCalls() {}
}
