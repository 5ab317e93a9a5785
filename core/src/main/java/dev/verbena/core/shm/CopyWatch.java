package dev.verbena.core.shm;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.pollfd;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Tells an owner which of its shares one link's peer is copying now. Thread-safe.
///
/// The peer writes the share's digest in the owner's ring and then looks whether the share is still open. The owner
/// closes the share and then looks at the ring. So either the peer keeps out, or the owner sees it and waits.
final class CopyWatch {
    private final long ring;
    private final Set<CopyWatch> all;

    /// The writing end of the peer's doorbell, which reports an error once the peer's process has gone.
    private int pipe;

    /// Set when the link has ended in the middle of a copy, and has left its ring to us.
    private @Nullable Runnable freeRing;

    private boolean over;

    CopyWatch(long ring, int pipe, Set<CopyWatch> all) {
        this.ring = ring;
        this.pipe = pipe;
        this.all = all;
    }

    /// The peer's side: announces a copy, and returns false if the owner no longer watches. [#leave] follows either
    /// way.
    static boolean enter(long ownersRing, long digest) {
        RingLayout.exchange(ownersRing + RingLayout.COPYING, digest);
        return RingLayout.getVolatile(ownersRing + RingLayout.ENDED) == 0;
    }

    static void leave(long ownersRing) {
        RingLayout.release(ownersRing + RingLayout.COPYING, 0);
    }

    synchronized boolean isCopying(long digest) {
        if (freeRing != null && !isBusy()) {
            close();
        }
        return !over && RingLayout.getVolatile(ring + RingLayout.COPYING) == digest && peerLives();
    }

    /// Keeps the peer from starting another copy, and returns true if none is under way. Otherwise the ring is ours to
    /// free once that has ended. The pipe is still open.
    synchronized boolean end(Runnable free) {
        RingLayout.exchange(ring + RingLayout.ENDED, 1);
        boolean busy = isBusy();
        pipe = busy ? (int) Fcntl.fcntl.call(pipe, Fcntl.F_DUPFD_CLOEXEC, 0) : -1;
        freeRing = busy ? free : () -> {};
        if (!busy) {
            close();
        }
        return !busy;
    }

    /// Stops watching a link that has ended.
    synchronized void close() {
        if (!over && freeRing != null) {
            over = true;
            all.remove(this);
            if (pipe >= 0) {
                Libc.close.call(pipe);
            }
            freeRing.run();
        }
    }

    private boolean isBusy() {
        return !over && RingLayout.getVolatile(ring + RingLayout.COPYING) != 0 && peerLives();
    }

    private boolean peerLives() {
        try (Scratch scratch = new Scratch()) {
            long entry = scratch.allocate(pollfd.SIZE);
            pollfd.fd.set(entry, pipe);
            return Epoll.poll.call(entry, 1, 0) <= 0;
        }
    }
}
