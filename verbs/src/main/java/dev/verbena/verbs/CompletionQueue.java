package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EIO;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RawCompletionQueue;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Where requests complete. Belongs to one thread at a time. It closes with its device or its channel.
public final class CompletionQueue implements AutoCloseable {
    /// A completion queue's options. Belongs to one thread.
    public static final class Builder {
        final VerbsDevice device;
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
            return open(device.provider::openCompletionQueue);
        }

        CompletionQueue open(Function<RawCompletionQueue.Options, RawCompletionQueue> maker) {
            Calls.inRange(
                    "a queue's size on " + device, size, 1, device.attributes().maxCompletionQueueSize());
            var options = new RawCompletionQueue.Options(
                    size, channel == null ? null : channel.raw, vector, extended, timestamps);
            Lifetime parent = channel == null ? device.lifetime : channel.lifetime;
            return parent.holding(() -> new CompletionQueue(this, maker.apply(options), parent));
        }
    }

    final VerbsDevice device;
    final RawCompletionQueue raw;
    final Confined confined;

    private final @Nullable CompletionChannel channel;
    private final long entries;
    private final long[] timestamps = new long[EntryBuffers.ENTRIES];
    private final WorkCompletion current;
    private int cursor;
    private int count;

    private CompletionQueue(Builder options, RawCompletionQueue raw, Lifetime parent) {
        this.raw = raw;
        device = options.device;
        channel = options.channel;
        MemorySegment memory = EntryBuffers.take();
        entries = memory.address();
        current = new WorkCompletion(device, memory, timestamps);
        confined = new Confined("completion queue", () -> destroy(memory));
        device.queues.put(raw.handle(), this);
        if (channel != null) {
            channel.add(this);
        }
        confined.lifetime.dependOn(parent, this::close);
    }

    /// Returns how many completions it holds, which may be more than were asked for.
    public int size() {
        return confined.lifetime.holding(raw::size);
    }

    public void resize(int size) {
        // Resizing would call the Java allocator while the provider holds a lock. A critical post that spun on that
        // lock would deadlock with a safepoint.
        if (device.hasRingAllocator) {
            throw new UnsupportedOperationException(
                    "a device with a ring allocator cannot resize its queues; open a larger one");
        }
        Turn turn = confined.enter();
        try {
            raw.resize(Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE));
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
            WorkCompletion completion = current;
            for (; cursor < count; delivered++) {
                completion.index = cursor++;
                handler.onCompletion(completion);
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
                raw.arm(solicitedOnly);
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
            if (arm(false) && own.awaitSince(start, timeout) == null) {
                return 0;
            }
            delivered = confined.lifetime.isOpen() ? poll(handler) : -1;
        }
        return Math.max(0, delivered);
    }

    /// Closes the queue with its queue pairs. Completions that were not delivered are dropped.
    @Override
    public void close() {
        // A handler may close its own queue, and go on reading its completion.
        confined.close(current::moveToHeap);
    }

    private CompletionChannel requireChannel() {
        if (channel == null) {
            throw new IllegalStateException("this queue cannot be waited for; build it with a channel");
        }
        return channel;
    }

    private void fetch() {
        int result = raw.poll(entries, timestamps);
        if (result < 0) {
            throw Calls.failure("ibv_poll_cq", EIO, "; the queue has probably overrun, so make it larger");
        }
        cursor = 0;
        count = result;
    }

    private void destroy(MemorySegment memory) {
        if (channel != null) {
            channel.remove(this);
        }
        device.queues.remove(raw.handle());
        raw.destroy();
        EntryBuffers.give(memory);
    }
}
