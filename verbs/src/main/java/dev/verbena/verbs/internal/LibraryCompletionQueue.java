package dev.verbena.verbs.internal;

import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsCalls;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;
import dev.verbena.verbs.binding.VerbsObjects.ibv_cq;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// An `ibv_cq`, or an `ibv_cq_ex`.
public final class LibraryCompletionQueue implements RawCompletionQueue {
    private final long queue;
    private final MemorySegment pollFunction;
    private final MemorySegment notifyFunction;
    private final @Nullable ExtendedPoller extended;
    private @Nullable String refusal;

    LibraryCompletionQueue(Context context, long queue, Options options) {
        this.queue = queue;
        pollFunction = context.operation(ibv_context_ops.poll_cq);
        notifyFunction = context.operation(ibv_context_ops.req_notify_cq);
        extended = options.extended() ? new ExtendedPoller(queue, options.timestamps()) : null;
    }

    /// Leaves the ring to other code. From now on polling, arming and resizing throw, with the first reason given.
    public void disown(String reason) {
        refusal = refusal == null ? reason : refusal;
    }

    boolean isExtended() {
        return extended != null;
    }

    @Override
    public long handle() {
        return queue;
    }

    @Override
    public int size() {
        return ibv_cq.cqe.getInt(queue);
    }

    @Override
    public void resize(int size) {
        requireOwned();
        Calls.run(Ibverbs.ibv_resize_cq, queue, size);
    }

    @Override
    public int poll(long entries, long[] timestamps) {
        requireOwned();
        return extended == null
                ? VerbsCalls.poll(pollFunction, queue, timestamps.length, entries)
                : extended.poll(entries, timestamps);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        requireOwned();
        Calls.check("ibv_req_notify_cq", VerbsCalls.requestNotification(notifyFunction, queue, solicitedOnly ? 1 : 0));
    }

    @Override
    public void destroy() {
        Calls.run(Ibverbs.ibv_destroy_cq, queue);
    }

    private void requireOwned() {
        if (refusal != null) {
            throw new UnsupportedOperationException(refusal);
        }
    }
}
