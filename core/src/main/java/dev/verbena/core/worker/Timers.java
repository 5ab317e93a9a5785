package dev.verbena.core.worker;

import java.util.Arrays;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// Ticks those who have a deadline, so that idle connections cost nothing. Belongs to the worker's thread.
///
/// The timers keep a time of their own, which leaves out most of any long gap between two polls.
public final class Timers {
    /// Someone with a deadline.
    public interface Timed {
        /// Returns whether to be ticked again. One that throws is ticked again.
        ///
        /// @param elapsedNanos the time since the last tick, or since [#watch] for the first. Part of it may
        ///     lie before a deadline that was set later than that, so such a deadline uses [#deadlineIn].
        boolean tick(long elapsedNanos);
    }

    static final long PERIOD_NANOS = 20_000_000;

    /// Time that the worker spent not polling is not the peer's fault, so little of it is counted.
    private static final long LONGEST_STEP_NANOS = 1_000_000_000;

    private final LongSupplier nanoTime;
    private @Nullable Timed[] watched = new Timed[16];

    /// For each one watched, the time up to which it has been told.
    private long[] toldUntil = new long[watched.length];

    private int count;

    /// The timers' own time at the last tick, and the system's.
    private long time;

    private long lastTick;
    private boolean skipped;

    Timers(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        lastTick = nanoTime.getAsLong();
    }

    /// Adds someone who is not already watched. If it throws, it has added nobody and lost nobody.
    public void watch(Timed timed) {
        long now = now();
        if (count == watched.length) {
            toldUntil = Arrays.copyOf(toldUntil, 2 * count);
            watched = Arrays.copyOf(watched, 2 * count);
        }
        toldUntil[count] = now;
        watched[count++] = timed;
    }

    /// Returns a deadline for [#hasPassed]. Of two deadlines, the smaller is the nearer.
    public long deadlineIn(long nanos) {
        long now = now();
        return now + Math.min(nanos, Long.MAX_VALUE - now);
    }

    /// Returns whether a deadline had passed by the last tick.
    public boolean hasPassed(long deadline) {
        return time >= deadline;
    }

    boolean isIdle() {
        return count == 0;
    }

    /// Moves the time on, and makes a tick due.
    void skip(long nanos) {
        time += nanos;
        skipped = true;
    }

    /// Ticks everyone if that is due. One that throws holds up no other, and the first failure is rethrown.
    void tickIfDue(long systemNanos) {
        if (count == 0 || (systemNanos - lastTick < PERIOD_NANOS && !skipped)) {
            return;
        }
        catchUp();
        skipped = false;
        Throwable failure = null;
        int kept = 0;
        // A tick may watch others. They are moved down with the rest, and wait for the next round.
        for (int i = 0, due = count; i < count; i++) {
            Timed timed = watched[i];
            long told = toldUntil[i];
            boolean again = true;
            if (i < due && timed != null) {
                long elapsed = time - told;
                told = time;
                try {
                    again = timed.tick(elapsed);
                } catch (RuntimeException | Error thrown) {
                    failure = failure == null ? thrown : failure;
                }
            }
            watched[i] = null;
            if (again) {
                toldUntil[kept] = told;
                watched[kept++] = timed;
            }
        }
        count = kept;
        if (failure instanceof Error error) {
            throw error;
        } else if (failure instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private long now() {
        if (count == 0) {
            catchUp();
        }
        return time + Math.min(nanoTime.getAsLong() - lastTick, LONGEST_STEP_NANOS);
    }

    private void catchUp() {
        long systemNanos = nanoTime.getAsLong();
        time += Math.min(systemNanos - lastTick, LONGEST_STEP_NANOS);
        lastTick = systemNanos;
    }
}
