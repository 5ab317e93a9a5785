package dev.verbena.core.worker;

import java.util.ArrayDeque;

/// CountersSnapshot down the deadlines of those who have one, so that idle connections cost nothing.
public final class Timers {
    /// Someone with a deadline.
    public interface Timed {
        /// Returns whether to be ticked again.
        boolean tick(long elapsedNanos);
    }

    static final long PERIOD_NANOS = 20_000_000;

    /// Time that the worker spent not polling is not the peer's fault, so little of it is counted.
    private static final long LONGEST_STEP_NANOS = 1_000_000_000;

    private final ArrayDeque<Timed> watched = new ArrayDeque<>();
    private long last;

    /// Adds someone who is not already watched.
    public void watch(Timed timed) {
        if (watched.isEmpty()) {
            last = System.nanoTime();
        }
        watched.add(timed);
    }

    boolean isIdle() {
        return watched.isEmpty();
    }

    void advance(long now) {
        if (watched.isEmpty() || now - last < PERIOD_NANOS) {
            return;
        }
        long elapsed = Math.min(now - last, LONGEST_STEP_NANOS);
        last = now;
        for (int left = watched.size(); left > 0; left--) {
            Timed timed = watched.remove();
            if (timed.tick(elapsed)) {
                watched.add(timed);
            }
        }
    }
}
