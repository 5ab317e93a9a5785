package dev.verbena.verbs.binding;

import dev.verbena.ffi.Downcalls;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The calls on the data path. Posts and polls do not block, so they are `critical`.
public final class VerbsCalls {
    private static final MethodHandle POST = ibv_context_ops.post_send.handle(true);
    private static final MethodHandle POST_OR_WAIT = ibv_context_ops.post_send.handle(false);
    private static final MethodHandle POLL = ibv_context_ops.poll_cq.handle(true);
    private static final MethodHandle NOTIFY = ibv_context_ops.req_notify_cq.handle(false);

    /// Also receives, which have the same shape.
    public static int post(MemorySegment function, long queue, long request, long refused) {
        try {
            return (int) POST.invokeExact(function, queue, request, refused);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// A post that may wait for another Java thread.
    public static int postOrWait(MemorySegment function, long queue, long request, long refused) {
        try {
            return (int) POST_OR_WAIT.invokeExact(function, queue, request, refused);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static int poll(MemorySegment function, long queue, int count, long entries) {
        try {
            return (int) POLL.invokeExact(function, queue, count, entries);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static int requestNotification(MemorySegment function, long queue, int solicitedOnly) {
        try {
            return (int) NOTIFY.invokeExact(function, queue, solicitedOnly);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private VerbsCalls() {}
}
