package dev.verbena.core.tcp;

import dev.verbena.core.memory.ServedRequests;
import dev.verbena.core.memory.Verdict;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.wire.Payload;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Sends one link's reads, writes and atomics. The peer answers them in order.
final class Requester {
    record Target(int slot, long secret) implements MemoryLink.RemoteKey {}

    /// A request that has no result yet. Its region is on loan, so it needs no pinning.
    private static final class Pending implements Payload {
        int transferId;

        @Nullable
        MemorySegment local;

        long localOffset;
        /// How many bytes the peer still owes for a read.
        int dataDue;
        /// Whether a write's bytes are still going out.
        boolean sending;

        @Override
        public @Nullable MemorySegment pin() {
            return local;
        }

        @Override
        public void unpin() {}

        @Override
        public void finished() {
            sending = false;
        }
    }

    private final StreamOwner owner;
    private final FrameWriter writer;
    private final Pending[] ring = new Pending[DataFrames.MAX_REQUESTS];
    private int oldest;
    private int next;

    Requester(StreamOwner owner) {
        this.owner = owner;
        writer = owner.writer();
        Arrays.setAll(ring, _ -> new Pending());
    }

    boolean post(Transfer transfer, long offset, int length) {
        int type = DataFrames.READ + ServedRequests.KINDS.indexOf(transfer.kind());
        long body = writer.reserve(ServedRequests.REQUEST_SIZE, type == DataFrames.WRITE ? length : 0);
        if (body < 0 || next - oldest == ring.length) {
            return false;
        }
        Target target = (Target) transfer.remote();
        ServedRequests.encode(writer.bytes(), body, target.secret(), transfer, offset, length);
        writer.commit(type, target.slot(), ServedRequests.REQUEST_SIZE);

        Pending pending = at(next++);
        pending.transferId = transfer.id();
        pending.local = transfer.kind().isAtomic() ? null : transfer.local().segment();
        pending.localOffset = transfer.localOffset() + offset;
        pending.dataDue = type == DataFrames.READ ? length : 0;
        pending.sending = type == DataFrames.WRITE;
        if (pending.sending) {
            writer.attach(pending, pending.localOffset, length);
        }
        owner.flushSoon();
        return true;
    }

    void onData(int length) {
        Pending pending = at(oldest);
        if (oldest == next || length == 0 || length != pending.dataDue) {
            throw Frames.violation("data that nobody asked for");
        }
        pending.dataDue = 0;
        owner.reader().expect(pending, pending.localOffset, length);
    }

    void onResult(int status, long value) {
        Pending pending = at(oldest);
        // An early result would end the loan while the writer still reads the region.
        if (oldest == next || pending.sending || (status == Verdict.OK && pending.dataDue > 0)) {
            throw Frames.violation("a result before its transfer");
        }
        oldest++;
        pending.local = null;
        owner.pieceDone(pending.transferId, value, status == Verdict.OK ? null : Verdict.refusal(status));
    }

    private Pending at(int index) {
        return ring[index & (ring.length - 1)];
    }
}
