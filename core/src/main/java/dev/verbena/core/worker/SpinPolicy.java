package dev.verbena.core.worker;

import java.util.function.LongSupplier;

/// Decides how long a worker that has run out of work polls before it sleeps. Belongs to the worker's thread.
///
/// As in Linux's haltpoll governor, the time grows while work comes soon after the worker has given up, and shrinks
/// to nothing while it does not. A spinning worker also offers its core to other threads now and then. If one takes
/// it, cores are scarce, and the worker rests from spinning: twice as long each time that this goes on.
final class SpinPolicy {
    static final long LONGEST_SPIN = 250_000;
    static final long SHORTEST_SPIN = 16_000;

    /// A yield is a system call, so an answer that comes at once must not meet one.
    static final long YIELD_PERIOD = 5_000;

    /// A yield that finds no other thread takes well under this.
    static final long SLOW_YIELD = 4_000;

    /// A yield to a thread that only computes loses a whole time slice, so a rest is this many times the loss.
    static final long REST_PER_LOSS = 16;

    static final long SHORTEST_REST = 250_000;
    static final long LONGEST_REST = 128_000_000;

    private final LongSupplier nanoTime;
    private final Runnable yielder;
    private long spinTime;
    private long nextYield;
    private long rest;
    private long restEnd;

    SpinPolicy(LongSupplier nanoTime, Runnable yielder) {
        this.nanoTime = nanoTime;
        this.yielder = yielder;
        restEnd = nanoTime.getAsLong();
    }

    /// Begins a wait, and returns how long it may spin.
    long begin(long now) {
        nextYield = now + YIELD_PERIOD;
        return now - restEnd < 0 ? 0 : spinTime;
    }

    /// Called between the polls of a spin. Returns false if another thread wants the core.
    boolean maySpinOn(long now) {
        if (now - nextYield < 0) {
            return true;
        }
        yielder.run();
        long after = nanoTime.getAsLong();
        nextYield = after + YIELD_PERIOD;
        if (after - now < SLOW_YIELD) {
            return true;
        }
        long doubled = now - restEnd < rest ? 2 * rest : 0;
        rest = Math.clamp(Math.max(doubled, REST_PER_LOSS * (after - now)), SHORTEST_REST, LONGEST_REST);
        restEnd = after + rest;
        return false;
    }

    /// Learns from a wait that spinning did not end.
    ///
    /// @param served whether work or a wake-up ended it, and not its timeout
    void missed(long waitedNanos, boolean served) {
        if (!served || waitedNanos > LONGEST_SPIN) {
            spinTime = spinTime / 2 < SHORTEST_SPIN ? 0 : spinTime / 2;
        } else if (waitedNanos > spinTime) {
            spinTime = Math.clamp(2 * spinTime, SHORTEST_SPIN, LONGEST_SPIN);
        }
    }
}
