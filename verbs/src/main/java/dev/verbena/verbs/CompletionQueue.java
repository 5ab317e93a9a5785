package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;

import dev.verbena.ffi.CallTarget;
import dev.verbena.ffi.Countdown;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsCalls;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;
import dev.verbena.verbs.binding.VerbsObjects.ibv_cq;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.binding.VerbsStructs.ibv_cq_init_attr_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// Where requests complete. Belongs to one thread at a time.
public final class CompletionQueue implements AutoCloseable {
    /// A completion queue's options. Belongs to one thread.
    public static final class Builder {
        private final VerbsDevice device;
        private final int size;
        private @Nullable CompletionChannel channel;
        private int vector;
        private boolean extended;
        private boolean timestamps;

        Builder(VerbsDevice device, int size) {
            this.device = device;
            this.size = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        }

        /// Lets the queue be waited for.
        public Builder channel(CompletionChannel notified) {
            Calls.requireSame(device, notified.device, "the channel is another device's");
            channel = notified;
            return this;
        }

        /// Picks the interrupt vector, from 0 up to [VerbsDevice#completionVectors].
        public Builder vector(int index) {
            vector = Calls.inRange("a vector", index, 0, device.completionVectors() - 1L);
            return this;
        }

        /// Makes it with `ibv_create_cq_ex`, and polls it with `ibv_start_poll`.
        public Builder extended() {
            extended = true;
            return this;
        }

        /// Asks for [WorkCompletion#timestamp], which makes the queue extended.
        public Builder timestamps() {
            timestamps = true;
            return extended();
        }

        public CompletionQueue open() {
            Lifetime parent = channel == null ? device.lifetime : channel.lifetime;
            return parent.holding(() -> new CompletionQueue(this, create(), parent));
        }

        private long create() {
            long notified = channel == null ? 0 : channel.channel;
            Calls.inRange(
                    "a queue's size on " + device, size, 1, device.attributes().maxCompletionQueueSize());
            if (!extended) {
                return Calls.create(Ibverbs.ibv_create_cq, device.context, size, 0, notified, vector);
            }
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(ibv_cq_init_attr_ex.ROOM);
                ibv_cq_init_attr_ex.cqe.set(attributes, size);
                ibv_cq_init_attr_ex.channel.set(attributes, notified);
                ibv_cq_init_attr_ex.comp_vector.set(attributes, vector);
                ibv_cq_init_attr_ex.wc_flags.set(
                        attributes, ExtendedPoller.FIELDS | (timestamps ? IBV_WC_EX_WITH_COMPLETION_TIMESTAMP : 0));
                return Calls.created(
                        "ibv_create_cq_ex",
                        device.callExtended(verbs_context.create_cq_ex, device.context, attributes));
            }
        }
    }

    private static final int BATCH = 16;

    final VerbsDevice device;
    final long queue;
    final Confined confined;

    private final @Nullable CompletionChannel channel;
    private final @Nullable ExtendedPoller extended;
    private final MemorySegment pollFunction;
    private final MemorySegment notifyFunction;
    private final long entries;
    private final long[] timestamps = new long[BATCH];
    private final WorkCompletion current;
    private int cursor;
    private int count;

    private CompletionQueue(Builder options, long queue, Lifetime parent) {
        this.queue = queue;
        device = options.device;
        channel = options.channel;
        extended = options.extended ? new ExtendedPoller(queue, options.timestamps) : null;
        pollFunction = new CallTarget(ibv_context_ops.poll_cq).in(device.operations());
        notifyFunction = new CallTarget(ibv_context_ops.req_notify_cq).in(device.operations());
        MemorySegment memory = Arena.ofAuto().allocate((long) BATCH * ibv_wc.SIZE, 64);
        entries = memory.address();
        current = new WorkCompletion(device, memory);
        confined = new Confined("completion queue", this::destroy);
        device.queues.put(queue, this);
        if (channel != null) {
            channel.add(this);
        }
        confined.lifetime.dependOn(parent, this::close);
    }

    /// Returns how many completions it holds, which may be more than were asked for.
    public int size() {
        return confined.lifetime.holding(() -> ibv_cq.cqe.getInt(queue));
    }

    public void resize(int size) {
        Turn turn = confined.enter();
        try {
            Calls.run(Ibverbs.ibv_resize_cq, queue, Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE));
        } finally {
            turn.exit();
        }
    }

    /// Delivers up to 16 completions, and returns how many there were. Never sleeps.
    public int poll(CompletionHandler handler) {
        Turn turn = confined.enter();
        try {
            if (cursor == count) {
                fetch();
            }
            int delivered = 0;
            for (; cursor < count; delivered++) {
                current.timestamp = timestamps[cursor];
                current.entry = entries + (long) cursor++ * ibv_wc.SIZE;
                handler.onCompletion(current);
            }
            return delivered;
        } finally {
            turn.exit();
        }
    }

    /// Asks for the channel to give this queue at its next completion.
    ///
    /// @param solicitedOnly wake only for an error, or a message that was sent as solicited
    /// @return true if it is safe to sleep; false if completions are already waiting, so poll and arm again
    public boolean arm(boolean solicitedOnly) {
        requireChannel();
        Turn turn = confined.enter();
        try {
            if (cursor == count) {
                Calls.check(
                        "ibv_req_notify_cq",
                        VerbsCalls.requestNotification(notifyFunction, queue, solicitedOnly ? 1 : 0));
                // A completion that came before the request raises no event.
                fetch();
            }
            return cursor == count;
        } finally {
            turn.exit();
        }
    }

    /// Like [#poll], but sleeps on the channel until there is a completion, the time is up, the channel is
    /// woken or the thread is interrupted. It is for a queue that has its channel to itself.
    public int await(Duration timeout, CompletionHandler handler) {
        CompletionChannel own = requireChannel();
        long start = System.nanoTime();
        int delivered = poll(handler);
        while (delivered == 0) {
            if (arm(false) && own.await(Duration.ofNanos(Countdown.left(start, timeout))) == null) {
                return 0;
            }
            delivered = confined.lifetime.isOpen() ? poll(handler) : -1;
        }
        return Math.max(0, delivered);
    }

    /// Closes the queue with its queue pairs. Completions that were not delivered are dropped.
    @Override
    public void close() {
        confined.close();
    }

    private CompletionChannel requireChannel() {
        if (channel == null) {
            throw new IllegalStateException("this queue cannot be waited for; build it with a channel");
        }
        return channel;
    }

    private void fetch() {
        int result = extended == null
                ? VerbsCalls.poll(pollFunction, queue, BATCH, entries)
                : extended.poll(entries, timestamps);
        if (result < 0) {
            throw VerbsException.of("ibv_poll_cq", EIO, "; the queue has probably overrun, so make it larger");
        }
        cursor = 0;
        count = result;
    }

    private void destroy() {
        if (channel != null) {
            channel.remove(this);
        }
        device.queues.remove(queue);
        Calls.run(Ibverbs.ibv_destroy_cq, queue);
    }
}
