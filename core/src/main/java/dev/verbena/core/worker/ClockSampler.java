package dev.verbena.core.worker;

/// Decides which polls read the precise clock, which costs as much as a message. Belongs to the worker's thread.
///
/// Only a worker that is polled back to back skips any. The coarse clock ends a run of skipped polls as soon as
/// the worker slows down, so one that is polled seldom misses no deadline and no client.
final class ClockSampler {
    private static final int MOST_SKIPPED = 127;
    private static final long SPINNING_NANOS = 2_000;

    private long lastCoarse;
    private long lastPrecise;
    private int skipped;
    private int toSkip;
    private boolean unread;

    /// Returns whether a poll may leave out even the coarse clock. One that delivered has an answer waiting on it.
    boolean skipsCoarse(boolean worked) {
        unread = worked && toSkip > 0 && !unread;
        return unread;
    }

    boolean skips(long coarseNanos) {
        if (coarseNanos == lastCoarse) {
            return --toSkip >= 0;
        }
        lastCoarse = coarseNanos;
        return false;
    }

    void saw(long preciseNanos) {
        skipped = preciseNanos - lastPrecise < (skipped + 1) * SPINNING_NANOS ? MOST_SKIPPED : 0;
        toSkip = skipped;
        lastPrecise = preciseNanos;
    }

    /// Has the next poll read the clock, because the worker may sleep before it.
    void reset() {
        toSkip = 0;
    }
}
