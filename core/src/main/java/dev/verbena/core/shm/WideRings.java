package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Libc.MADV_REMOVE;

import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.MemoryAccount;
import java.util.ArrayList;
import java.util.List;

/// Lets a worker's fastest links use the whole of their peers' rings. Belongs to the worker's thread.
///
/// In a short ring the writer meets lines that are still in the reader's cache, which can make a copy several times
/// slower. A wide one costs memory, so it goes only to a few links, and only while they stream.
final class WideRings {
    private static final int MOST = 16;
    private static final int EXTRA = RingLayout.WIDE - RingLayout.CAPACITY;
    private static final long FAST_LAP_NANOS = 5_000_000;
    private static final long REVIEW_NANOS = 1_000_000_000;

    /// A link that writes less between two reviews gives its ring up.
    private static final long ENOUGH = 4L * RingLayout.WIDE;

    /// Tracks how fast one link writes, and whether it has a wide ring.
    final class Ring {
        private final ShmLink link;
        private final long base;
        private long lastLap;
        private long reviewedAt;
        private boolean leaving;

        Ring(ShmLink link, long base) {
            this.link = link;
            this.base = base;
        }

        /// Called when a stream is at the end of a short lap.
        void onLap() {
            long now = System.nanoTime();
            if (now - lastLap < FAST_LAP_NANOS
                    && wide.size() < MOST
                    && !wide.contains(this)
                    && account.tryAllocate(EXTRA)) {
                wide.add(this);
                leaving = false;
                reviewedAt = link.ringWriter().position() - ENOUGH;
                link.ringWriter().widen();
                startReviews();
            }
            lastLap = now;
        }

        /// The pages go with the ring.
        void close() {
            if (wide.remove(this)) {
                account.free(EXTRA);
            }
        }

        private void review() {
            RingWriter writer = link.ringWriter();
            leaving |= writer.position() - reviewedAt < ENOUGH;
            reviewedAt = writer.position();
            if (leaving && link.narrow()) {
                Libc.madvise.call(base + RingLayout.RING + RingLayout.CAPACITY, EXTRA, MADV_REMOVE);
                close();
            }
        }
    }

    private final DriverHost host;
    private final MemoryAccount account;
    private final List<Ring> wide = new ArrayList<>();
    private long sinceReview = -1;

    WideRings(DriverHost host, MemoryAccount account) {
        this.host = host;
        this.account = account;
    }

    private void startReviews() {
        if (sinceReview < 0) {
            host.repeat(this::tick);
            sinceReview = 0;
        }
    }

    private boolean tick(long elapsedNanos) {
        sinceReview += elapsedNanos;
        if (sinceReview >= REVIEW_NANOS) {
            for (int i = wide.size() - 1; i >= 0; i--) {
                wide.get(i).review();
            }
            sinceReview = wide.isEmpty() ? -1 : 0;
        }
        return sinceReview >= 0;
    }
}
