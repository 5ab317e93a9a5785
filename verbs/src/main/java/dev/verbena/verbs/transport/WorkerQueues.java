package dev.verbena.verbs.transport;

import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.support.ReceiveWindow;
import dev.verbena.spi.support.Slots;
import dev.verbena.verbs.Verbs;
import java.util.ArrayDeque;

/// One worker's completion queues and buffers on one adapter, which its connections there share.
final class WorkerQueues implements AdapterDriver.Part {
    /// Set in the tokens of receives, since a failed completion does not say what it was.
    static final long RECEIVE = Long.MIN_VALUE;

    /// How long a queue pair in its error state is given to hand back the receives that it had begun.
    private static final long FLUSH_NANOS = 100_000_000;

    /// Pinned memory for each larger window. Growing must not be what exhausts a small memlock limit.
    private static final long LIMIT_PER_LARGE_WINDOW = 16 << 20;

    final Adapter adapter;
    final CompletionQueues completions;
    final Slots slots;
    final ReceiveQueue receives;
    final ReceiveWindow.Pool windows;
    private final ArrayDeque<RcConnection> flushing = new ArrayDeque<>();

    WorkerQueues(Adapter adapter, DriverHost host) {
        this.adapter = adapter;
        slots = new Slots(host, Link.MAX_MESSAGE_SIZE);
        int grants = Math.clamp(
                Verbs.memlockLimit().orElse(Long.MAX_VALUE) / LIMIT_PER_LARGE_WINDOW, 0, ReceiveQueue.LARGE_WINDOWS);
        windows = new ReceiveWindow.Pool(ReceiveQueue.FIRST_WINDOW, ReceiveQueue.LARGE_WINDOW, grants);
        ReceiveQueue made = new ReceiveQueue(adapter, slots);
        receives = made;
        try {
            completions = new CompletionQueues(
                    adapter,
                    host,
                    SendQueue.DEPTH + ReceiveQueue.FIRST_POSTED,
                    ReceiveQueue.LARGE_WINDOWS * ReceiveQueue.LARGE_WINDOW,
                    stray -> {
                        if (stray.token() < 0) {
                            made.lost(made.take(stray.token()));
                        }
                    });
        } catch (RuntimeException e) {
            made.close();
            throw e;
        }
    }

    /// Destroys an ended connection later. Doing it now could lose buffers of the shared receive queue.
    void retire(RcConnection connection) {
        connection.retiredAt = System.nanoTime();
        flushing.add(connection);
    }

    @Override
    public int poll() {
        int work = completions.poll();
        if (work == 0 && !flushing.isEmpty() && System.nanoTime() - flushing.element().retiredAt > FLUSH_NANOS) {
            flushing.remove().destroy();
        }
        return work;
    }

    @Override
    public Driver.Rest arm() {
        return completions.arm().orLess(flushing.isEmpty() ? Driver.Rest.SLEEP : Driver.Rest.NAP);
    }

    @Override
    public void close() {
        completions.close();
        receives.close();
        slots.close();
    }
}
