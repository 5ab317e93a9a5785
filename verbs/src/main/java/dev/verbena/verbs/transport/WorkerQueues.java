package dev.verbena.verbs.transport;

import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.PacketPool;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.WorkCompletion;
import java.util.ArrayDeque;

/// One worker's completion queues and buffers on one adapter, which its connections there share.
final class WorkerQueues implements AdapterDriver.Part {
    /// Set in the tokens of receives, since a failed completion does not say what it was.
    static final long RECEIVE = Long.MIN_VALUE;

    /// How long a queue pair in its error state is given to hand back the receives that it had begun.
    private static final long FLUSH_NANOS = 100_000_000;

    /// Each of two kinds of buffer may take this share of the memlock limit, since the user's regions need it too.
    private static final int MEMLOCK_SHARE = 8;

    final Adapter adapter;
    final CompletionQueues completions;
    final PacketPool pool;
    final ReceiveQueue receives;
    private final ArrayDeque<RcConnection> flushing = new ArrayDeque<>();

    WorkerQueues(Adapter adapter, DriverHost host) {
        this.adapter = adapter;
        long memory = Verbs.memlockLimit().orElse(Long.MAX_VALUE) / MEMLOCK_SHARE;
        pool = new PacketPool(host, memory);
        receives = new ReceiveQueue(adapter, pool, memory);
        try {
            completions = new CompletionQueues(
                    adapter,
                    host,
                    SendQueue.DEPTH + PacketChannel.FIRST_BUFFERS,
                    ReceiveQueue.MOST_POSTED,
                    this::onStray);
        } catch (RuntimeException e) {
            receives.close();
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
        pool.close();
    }

    /// Takes a completion that came after its connection was destroyed.
    private void onStray(WorkCompletion completion) {
        if (completion.token() < 0) {
            receives.recycle(completion.token());
        }
    }
}
