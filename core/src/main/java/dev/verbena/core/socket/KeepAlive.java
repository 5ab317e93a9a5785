package dev.verbena.core.socket;

import java.time.Duration;

/// The kernel's keep-alive settings that add up to a timeout. It counts in whole seconds.
record KeepAlive(int idleSeconds, int intervalSeconds, int probes) {
    private static final int LONGEST_SECONDS = 32_767;

    static KeepAlive within(Duration timeout) {
        int seconds = Math.clamp(timeout.toSeconds(), 2, LONGEST_SECONDS);
        int interval = Math.max(1, seconds / 6);
        int probes = Math.min(4, seconds - 1);
        return new KeepAlive(seconds - interval * probes, interval, probes);
    }
}
