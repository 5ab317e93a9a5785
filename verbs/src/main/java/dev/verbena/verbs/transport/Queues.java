package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.Slots;
import dev.verbena.verbs.CompletionChannel;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/// One worker's completion queue and buffers on one adapter, which its connections there share.
final class Queues implements CompletionHandler {
    /// Set in the tokens of receives, since a failed completion does not say what it was.
    static final long RECEIVE = Long.MIN_VALUE;

    private static final int BUCKETS = 1024;
    private static final int FIRST_SIZE = 1024;

    /// How long a queue pair in its error state is given to hand back the receives that it had begun.
    private static final long FLUSH_NANOS = 100_000_000;

    /// Pinned memory for each larger window. Growing must not be what exhausts a small memlock limit.
    private static final long LIMIT_PER_LARGE_WINDOW = 16 << 20;

    final Adapter adapter;
    final CompletionQueue completions;
    final Slots slots;
    final Receives receives;
    final ReceiveWindow.Pool windows;

    private final CompletionChannel channel;

    /// A hash table by queue pair number, chained through the connections, so that no look-up allocates.
    private final @Nullable RcConnection[] table = new RcConnection[BUCKETS];

    private final ArrayDeque<RcConnection> flushing = new ArrayDeque<>();
    private int count;

    Queues(Adapter adapter, DriverHost host) {
        this.adapter = adapter;
        slots = new Slots(host, Link.MAX_MESSAGE_SIZE);
        int grants = Math.clamp(
                Verbs.memlockLimit().orElse(Long.MAX_VALUE) / LIMIT_PER_LARGE_WINDOW, 0, Receives.LARGE_WINDOWS);
        windows = new ReceiveWindow.Pool(Receives.FIRST_WINDOW, Receives.LARGE_WINDOW, grants);
        channel = adapter.device.openCompletionChannel();
        try {
            completions = adapter.device
                    .completionQueue(Math.min(FIRST_SIZE, adapter.limits.maxCompletionQueueSize()))
                    .channel(channel)
                    .open();
            host.watch(channel.descriptor());
            receives = new Receives(adapter, slots);
        } catch (RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    /// Makes sure that the completion queue cannot overrun with one more connection, even if all fail at once.
    void makeRoom() {
        long needed = (count + 1L) * (SendQueue.DEPTH + Receives.FIRST_POSTED)
                + (long) Receives.LARGE_WINDOWS * Receives.LARGE_WINDOW;
        int most = adapter.limits.maxCompletionQueueSize();
        if (needed > most) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    adapter.name() + " can serve only " + count + " connections on one worker; use more workers");
        }
        if (needed > completions.size()) {
            completions.resize((int) Math.min(2 * needed, most));
        }
    }

    void add(RcConnection connection) {
        int bucket = connection.pair.number() & (BUCKETS - 1);
        connection.nextInBucket = table[bucket];
        table[bucket] = connection;
        count++;
    }

    /// Destroys an ended connection later. Doing it now could lose buffers of the shared receive queue.
    void retire(RcConnection connection) {
        connection.retiredAt = System.nanoTime();
        flushing.add(connection);
    }

    int poll() {
        if (count == 0) {
            return 0;
        }
        try {
            int work = completions.poll(this);
            if (work == 0 && !flushing.isEmpty() && System.nanoTime() - flushing.element().retiredAt > FLUSH_NANOS) {
                remove(flushing.remove());
            }
            return work;
        } catch (VerbsException e) {
            for (RcConnection first : table) {
                for (RcConnection each = first; each != null; each = each.nextInBucket) {
                    each.fail(e);
                }
            }
            return 0;
        }
    }

    Driver.Rest arm() {
        try {
            // The descriptor stays readable until its events are taken.
            while (channel.await(Duration.ZERO) != null) {}
            if (count > 0 && !completions.arm(false)) {
                return Driver.Rest.BUSY;
            }
        } catch (VerbsException broken) {
            // The next poll fails the connections.
            return Driver.Rest.NAP;
        }
        return flushing.isEmpty() ? Driver.Rest.SLEEP : Driver.Rest.NAP;
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        int number = completion.queuePairNumber();
        RcConnection connection = table[number & (BUCKETS - 1)];
        while (connection != null && connection.pair.number() != number) {
            connection = connection.nextInBucket;
        }
        if (completion.token() >= 0) {
            if (connection != null) {
                connection.onSent(completion);
            }
            return;
        }
        Slots.Slot slot = receives.take(completion.token());
        if (connection != null) {
            connection.onReceived(completion, slot);
        } else {
            receives.lost(slot);
        }
    }

    void close() {
        channel.close();
        receives.close();
        slots.close();
    }

    @SuppressWarnings("ReferenceEquality")
    private void remove(RcConnection gone) {
        int bucket = gone.pair.number() & (BUCKETS - 1);
        if (table[bucket] == gone) {
            table[bucket] = gone.nextInBucket;
        }
        for (RcConnection each = table[bucket]; each != null; each = each.nextInBucket) {
            if (each.nextInBucket == gone) {
                each.nextInBucket = gone.nextInBucket;
            }
        }
        count--;
        gone.destroy();
    }
}
