package dev.verbena.core.worker;

/// With a driver that cannot wake it, a worker spins for a while after work, and then naps ever longer.
final class NapPolicy {
    private static final long SPIN_NANOS = 200_000;
    private static final long SHORTEST_NAP = 1_000_000;
    private static final long LONGEST_NAP = 8_000_000;

    private boolean worked;
    private long idleSince;

    void sawWork() {
        worked = true;
    }

    /// Returns how long the worker may nap now, in nanoseconds.
    long nextNap() {
        long now = System.nanoTime();
        if (worked) {
            worked = false;
            idleSince = now;
        }
        long idle = now - idleSince;
        return idle < SPIN_NANOS ? 0 : Math.clamp(idle / 8, SHORTEST_NAP, LONGEST_NAP);
    }
}
