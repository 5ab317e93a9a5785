package dev.verbena.verbs.transport;

import dev.verbena.spi.LinkOwner;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import org.jspecify.annotations.Nullable;

/// One connection's writes that wait for a read behind them. An acknowledgement says only that the peer's adapter
/// has the bytes, and a read pushes them on to memory.
///
/// One read serves a whole batch. For the host's memory any address will do, so the read avoids the share, which the
/// peer may close as soon as it sees the bytes. For a GPU's memory the read must be of that memory.
final class WriteBatches {
    /// A batch is kept short, so that the send queue is refilled while it is still busy.
    private static final int MOST_WRITES = 16;

    private static final long MOST_BYTES = 2 << 20;

    /// One batch may have left the send queue, and the rest are in it.
    private final int[] transfers = new int[SendQueue.PLACES];

    private int reported;
    private int covered;
    private int posted;
    private long bytes;

    /// The GPU's share that the open batch went to, or null for the host's memory.
    private @Nullable RemoteBuffer gpu;

    private long lastOffset;

    /// Returns whether there are writes with no read behind them yet.
    boolean isOpen() {
        return covered != posted;
    }

    /// Returns whether a write may come before the open batch's read.
    boolean admits(Adapter.Remote target) {
        return !isOpen()
                || (posted - covered < MOST_WRITES
                        && bytes < MOST_BYTES
                        && (target.onGpu() ? target.buffer().equals(gpu) : gpu == null));
    }

    void add(int transferId, Adapter.Remote target, long offset, long length) {
        transfers[posted++ & (SendQueue.PLACES - 1)] = transferId;
        bytes += length;
        gpu = target.onGpu() ? target.buffer() : null;
        lastOffset = offset + length - 1;
    }

    /// Begins the read that ends the open batch.
    SendBatch read(SendBatch batch, long token, RemoteBuffer hostWord) {
        return gpu == null ? batch.read(token, hostWord, 0) : batch.read(token, gpu, lastOffset);
    }

    /// Ends the open batch, whose read is posted, and returns what to pass to [#report] when that has come back.
    int close() {
        covered = posted;
        bytes = 0;
        return covered;
    }

    void report(int end, LinkOwner owner) {
        while (reported != end) {
            owner.pieceDone(transfers[reported++ & (SendQueue.PLACES - 1)], 0, null);
        }
    }
}
