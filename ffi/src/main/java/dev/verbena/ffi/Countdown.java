package dev.verbena.ffi;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/// Cuts a wait into short sleeps, because a native call sees neither an interrupt nor a `close`.
public final class Countdown {
    private static final long LONGEST_SLEEP_MILLIS = 50;
    private static final long LONGEST_NAP_NANOS = 1_000_000;

    private Countdown() {}

    /// Returns how many nanoseconds are left of a wait, or 0 if it is over or the thread is interrupted.
    public static long left(long start, Duration timeout) {
        long left = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)) - (System.nanoTime() - start);
        return Thread.currentThread().isInterrupted() ? 0 : Math.max(0, left);
    }

    public static int sleepMillis(long nanosLeft) {
        if (Thread.currentThread().isVirtual()) {
            LockSupport.parkNanos(1); // Lets the carrier run other virtual threads.
        }
        return (int) Math.min(Math.ceilDiv(nanosLeft, 1_000_000), LONGEST_SLEEP_MILLIS);
    }

    /// Naps for a time that grows with the wait so far.
    public static void nap(long start, long nanosLeft) {
        LockSupport.parkNanos(Math.min(nanosLeft, Math.min((System.nanoTime() - start) / 8, LONGEST_NAP_NANOS)));
    }
}
