package dev.verbena.core.shm;

import dev.verbena.ffi.Pages;
import dev.verbena.spi.DriverHost;
import java.util.ArrayDeque;

/// Unmaps the rings of links that have ended. Belongs to the worker's thread.
///
/// Each takes up to a millisecond on a virtual machine. When thousands close at once, most of that work waits, or the
/// last of them would pass their close timeout behind it.
final class RingUnmapper {
    private static final int AT_ONCE = 128;
    private static final long BURST_NANOS = 1_000_000_000;
    private static final int MOST_WAITING = 16_384;
    private static final int PER_TICK = 16;

    private final DriverHost host;
    private final ArrayDeque<Pages> waiting = new ArrayDeque<>();
    private long burstStart;
    private int inBurst;

    RingUnmapper(DriverHost host) {
        this.host = host;
    }

    void free(Pages ring) {
        long now = System.nanoTime();
        if (now - burstStart > BURST_NANOS) {
            burstStart = now;
            inBurst = 0;
        }
        if (++inBurst <= AT_ONCE || waiting.size() == MOST_WAITING) {
            ring.free();
            return;
        }
        if (waiting.isEmpty()) {
            host.repeat(_ -> freeSome(PER_TICK));
        }
        waiting.add(ring);
    }

    void close() {
        freeSome(MOST_WAITING);
    }

    private boolean freeSome(int most) {
        for (int i = 0; i < most && !waiting.isEmpty(); i++) {
            waiting.remove().free();
        }
        return !waiting.isEmpty();
    }
}
