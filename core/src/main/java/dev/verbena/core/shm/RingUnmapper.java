package dev.verbena.core.shm;

import dev.verbena.ffi.Pages;
import dev.verbena.spi.DriverHost;
import java.util.ArrayDeque;

/// Unmaps the rings of links that have ended. Belongs to the worker's thread.
///
/// Each takes up to a millisecond on a virtual machine. While a worker has thousands of links that work waits, or
/// when all close at once the last would pass their close timeout behind it.
final class RingUnmapper {
    private static final int CROWD = 2048;
    private static final int MOST_WAITING = 16_384;
    private static final int PER_TICK = 16;

    private final DriverHost host;
    private final ArrayDeque<Pages> waiting = new ArrayDeque<>();

    RingUnmapper(DriverHost host) {
        this.host = host;
    }

    void free(Pages ring, int liveLinks) {
        if (liveLinks <= CROWD || waiting.size() == MOST_WAITING) {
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
