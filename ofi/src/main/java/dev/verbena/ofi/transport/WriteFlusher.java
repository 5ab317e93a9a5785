package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.ofi.RemoteBuffer;
import org.jspecify.annotations.Nullable;

/// One link's writes that wait for a read behind them.
///
/// The `verbs` provider completes a write when the peer's adapter acknowledges it, which is before its bytes are in
/// memory. A read of the same share returns only once they are. Its queue pair keeps the order, so the read does
/// not wait for the writes.
final class WriteFlusher {
    private static final int BATCH_WRITES = 16;
    private static final int BATCH_BYTES = 2 << 20;

    private final int[] ids = new int[OfiLink.MAX_PIECES_IN_FLIGHT];
    private int oldest;
    private int waiting;

    /// The open batch: the newest writes, which have no read behind them yet. All of them are to one share.
    private int batchWrites;

    private long batchBytes;
    private @Nullable RemoteBuffer batchTarget;

    boolean isFull() {
        return waiting == ids.length;
    }

    /// Returns whether a write can join the batch. If not, the batch's read must be posted first.
    boolean joinsBatch(RemoteBuffer target) {
        return batchWrites == 0
                || (batchWrites < BATCH_WRITES && batchBytes < BATCH_BYTES && target.equals(batchTarget));
    }

    void add(int id, RemoteBuffer target, long length) {
        ids[(oldest + waiting++) % ids.length] = id;
        batchTarget = target;
        batchWrites++;
        batchBytes += length;
    }

    int batchWrites() {
        return batchWrites;
    }

    RemoteBuffer batchTarget() {
        return requireNonNull(batchTarget);
    }

    /// Notes that the batch's read has been posted.
    void endBatch() {
        batchWrites = 0;
        batchBytes = 0;
    }

    /// Forgets the write that has waited longest, and returns its id.
    int removeOldest() {
        int id = ids[oldest];
        oldest = (oldest + 1) % ids.length;
        waiting--;
        return id;
    }
}
