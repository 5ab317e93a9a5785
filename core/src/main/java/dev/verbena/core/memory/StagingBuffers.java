package dev.verbena.core.memory;

import dev.verbena.Fabric;
import java.util.ArrayDeque;

/// A fabric's host memory for GPU transfers that have no direct route. Thread-safe.
///
/// An endpoint has a buffer for its own transfers and one for its peer's, each only while there are any. Pinning is
/// slow, so a few idle buffers are kept.
public final class StagingBuffers {
    /// How many chunks of a transfer are under way at once.
    public static final int SLOTS = 8;

    public static final int SLOT_SIZE = 512 << 10;

    private static final int MOST_IDLE = 4;

    private final ArrayDeque<LocalRegion> idle = new ArrayDeque<>();

    /// Returns a buffer, which may hold anyone's bytes.
    ///
    /// @throws TransportException at the fabric's memory limit
    public LocalRegion take(Fabric fabric) {
        LocalRegion buffer;
        synchronized (this) {
            buffer = idle.poll();
        }
        return buffer != null ? buffer : (LocalRegion) fabric.allocate((long) SLOTS * SLOT_SIZE);
    }

    /// Takes a buffer back. It is kept for reuse only if the caller is sure that nothing can touch it any more.
    public void give(LocalRegion buffer, boolean reusable) {
        synchronized (this) {
            if (reusable && idle.size() < MOST_IDLE) {
                idle.push(buffer);
                return;
            }
        }
        // Unpinning may wait for the GPU's kernels, which a worker must not.
        Thread.ofPlatform().daemon().name("verbena-unpin").start(buffer::close);
    }
}
