package dev.verbena.core.worker;

import java.util.function.LongSupplier;

/// Decides how long a worker that has run out of work polls before it sleeps. Belongs to the worker's thread.
///
/// As in Linux's haltpoll governor, the time grows while work comes soon after the worker has given up, and shrinks
/// to nothing while it does not. A spinning worker also yields now and then, and sees how long that takes:
///
/// - No time: it has the core to itself.
/// - A moment: it shares the core, often with the very peer that it waits for. It then yields before every poll,
///   which holds nobody up and is still much cheaper than sleeping.
/// - A time slice: cores are scarce, and a sleeper would have been served sooner. If that recurs, the worker rests
///   from spinning, for twice as long each time.
public final class SpinPolicy {
    static final long LONGEST_SPIN = 250_000;
    private static final long SHORTEST_SPIN = 16_000;

    /// A yield is a system call, so an answer that comes at once must not meet one.
    private static final long YIELD_PERIOD = 5_000;

    /// A yield that finds no other thread takes less than this.
    private static final long LONE_YIELD = 2_000;

    /// A slice that is lost after this many good yields is put down to chance, such as a garbage collection.
    private static final int GOOD_YIELDS_TO_FORGIVE = 256;

    private static final long REST_PER_LOSS = 8;
    static final long LONGEST_REST = 128_000_000;

    private final LongSupplier nanoTime;
    private final Runnable yielder;
    private long spinTime;
    private boolean sharesCore;
    private long nextYield;
    private long goodYields = GOOD_YIELDS_TO_FORGIVE;
    private long rest;
    private long restEnd;

    public SpinPolicy(LongSupplier nanoTime, Runnable yielder) {
        this.nanoTime = nanoTime;
        this.yielder = yielder;
        restEnd = nanoTime.getAsLong();
    }

    /// Begins a wait, and returns how long it may spin.
    public long begin(long now) {
        planYield(now);
        return now - restEnd < 0 ? 0 : spinTime;
    }

    /// Called before each poll of a spin.
    public void yieldIfDue(long now) {
        if (now - nextYield < 0) {
            return;
        }
        yielder.run();
        long after = nanoTime.getAsLong();
        long took = after - now;
        sharesCore = took >= LONE_YIELD;
        planYield(after);
        if (took <= LONGEST_SPIN) {
            goodYields++;
            return;
        }
        rest = goodYields >= GOOD_YIELDS_TO_FORGIVE
                ? 0
                : Math.min(Math.max(2 * rest, REST_PER_LOSS * took), LONGEST_REST);
        restEnd = after + rest;
        goodYields = 0;
    }

    /// Learns from a wait that spinning did not end.
    ///
    /// @param served whether work or a wake-up ended it, and not its timeout
    public void missed(long waitedNanos, boolean served) {
        if (!served || waitedNanos > LONGEST_SPIN) {
            spinTime = spinTime / 2 < SHORTEST_SPIN ? 0 : spinTime / 2;
        } else if (waitedNanos > spinTime) {
            spinTime = Math.clamp(2 * spinTime, SHORTEST_SPIN, LONGEST_SPIN);
        }
    }

    private void planYield(long now) {
        nextYield = sharesCore ? now : now + YIELD_PERIOD;
    }
}
