package dev.verbena.core.shm;

import java.util.function.LongSupplier;

/// Keeps a reader from treading on the heels of a writer that sends as fast as it can.
///
/// A reader that has caught up takes each cache line while the writer is still filling it, which can halve the rate.
/// So in a one-way stream that gave it something in poll after poll, it looks only every few microseconds. It stops
/// as soon as a look finds little, or this side sends, so requests and slower streams never wait.
final class ReadPause {
    static final int BUSY_POLLS = 64;
    static final long NANOS = 3_000;

    /// Pausing continues only if at least `LEAST_BYTES` arrived during the last pause. A reader that finds `MOST_BYTES`
    /// is far enough behind the writer to need none.
    static final int LEAST_BYTES = 1 << 10;

    static final int MOST_BYTES = 32 << 10;

    private final LongSupplier nanoTime;
    private int busyPolls;
    private boolean pausing;
    private long end;

    ReadPause(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    boolean isOn() {
        return pausing && nanoTime.getAsLong() - end < 0;
    }

    /// Takes a poll that found messages.
    ///
    /// @param streaming whether the look before it did too, and nothing has been sent since
    void read(int bytes, boolean streaming) {
        busyPolls = streaming && (!pausing || bytes >= LEAST_BYTES) ? Math.min(busyPolls + 1, BUSY_POLLS) : 0;
        pausing = busyPolls == BUSY_POLLS && bytes < MOST_BYTES;
        if (pausing) {
            end = nanoTime.getAsLong() + NANOS;
        }
    }

    /// Takes a look that found nothing.
    void idle() {
        pausing = false;
    }
}
