package dev.verbena.core.large;

import dev.verbena.Access;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.core.worker.Timers;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// An endpoint's memory for large messages, which it keeps only while they keep coming.
final class SpareRegions implements Timers.Timed {
    private static final long IDLE_NANOS = 1_000_000_000;
    private static final int GRAIN = 256 << 10;

    private final DefaultWorker worker;
    private final List<Spare> free = new ArrayList<>();
    private long idleFrom;
    private boolean watched;

    /// A region, which is shared the first time that the peer has to read it.
    static final class Spare {
        final LocalRegion region;
        private byte @Nullable [] key;

        private Spare(LocalRegion region) {
            this.region = region;
        }

        byte[] key() {
            if (key == null) {
                key = region.share(Access.READ).key();
            }
            return key;
        }
    }

    SpareRegions(DefaultWorker worker) {
        this.worker = worker;
    }

    /// Returns the one that was given back last, as it may still be in the cache, unless that is too small.
    Spare take(long size) {
        if (!free.isEmpty() && free.getLast().region.size() < size) {
            free.removeLast().region.close();
            return take(size);
        }
        return free.isEmpty()
                ? new Spare((LocalRegion) worker.fabric().allocate(Math.ceilDiv(size, GRAIN) * GRAIN))
                : free.removeLast();
    }

    void give(Spare spare) {
        free.add(spare);
        idleFrom = worker.timers.deadlineIn(IDLE_NANOS);
        if (!watched) {
            worker.timers.watch(this);
            watched = true;
        }
    }

    @Override
    public boolean tick(long elapsedNanos) {
        if (worker.timers.hasPassed(idleFrom)) {
            close();
        }
        watched = !free.isEmpty();
        return watched;
    }

    void close() {
        while (!free.isEmpty()) {
            free.removeLast().region.close();
        }
    }
}
