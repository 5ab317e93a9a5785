package dev.verbena.cli;

import dev.verbena.Worker;
import java.util.concurrent.locks.LockSupport;

/// Polls a worker in a tight loop, and now and then offers the core to others.
///
/// Two spinning ends can land on one core. Each would then wait a whole time slice for the other's answer.
public final class Spinner {
    private static final int EMPTY_POLLS_BETWEEN_YIELDS = 128;
    private static final long SLOW_YIELD_NANOS = 10_000;

    private final Worker worker;
    private int emptyPolls;

    public Spinner(Worker worker) {
        this.worker = worker;
    }

    public void poll() {
        if (worker.poll() > 0) {
            emptyPolls = 0;
        } else if (++emptyPolls % EMPTY_POLLS_BETWEEN_YIELDS == 0) {
            giveWay();
        }
    }

    /// A slow yield means that the core is shared. Sleeping lets the scheduler move us to an idle one.
    @SuppressWarnings("ThreadPriorityCheck")
    private void giveWay() {
        long start = System.nanoTime();
        Thread.yield();
        if (System.nanoTime() - start > SLOW_YIELD_NANOS) {
            LockSupport.parkNanos(1);
        }
    }
}
