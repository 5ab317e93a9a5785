package dev.verbena.core.worker;

/// Decides which polls read the clock, which costs as much as a message. Belongs to the worker's thread.
///
/// Only a worker that is polled back to back skips any, so one that is polled seldom misses no deadline.
final class ClockSampler {
    private static final int MOST_SKIPPED = 31;
    private static final long SPINNING_NANOS = 2_000;

    private long lastReading;
    private int skipped;
    private int toSkip;

    boolean skips() {
        return --toSkip >= 0;
    }

    void saw(long now) {
        skipped = now - lastReading < (skipped + 1) * SPINNING_NANOS ? MOST_SKIPPED : 0;
        toSkip = skipped;
        lastReading = now;
    }

    /// Has the next poll read the clock, because the worker may sleep before it.
    void reset() {
        toSkip = 0;
    }
}
