package dev.verbena.core.memory;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.wire.Frames;
import dev.verbena.core.wire.Payload;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One peer's reads, writes and atomics that this process carries out for it, on `tcp` and on `shm`. They are
/// answered in order. Belongs to the worker's thread.
public final class ServedRequests {
    /// A request is the share's secret, the offset, the length or an atomic's operand, and the expected word.
    public static final int REQUEST_SIZE = 4 * Long.BYTES;

    /// By their numbers on the wire.
    public static final List<Transfer.Kind> KINDS = List.of(
            Transfer.Kind.READ, Transfer.Kind.WRITE, Transfer.Kind.FETCH_AND_ADD, Transfer.Kind.COMPARE_AND_SWAP);

    private final RangeTable ranges;
    private final int longest;
    private final Runnable whenStreamed;
    private final @Nullable Request[] ring;
    private int oldest;
    private int next;

    /// A request that has no answer yet. Its share may close at any moment, even half-way through it.
    public final class Request implements Payload {
        public int verdict;

        /// What an atomic found.
        public long value;

        public long offset;
        public int length;

        /// Whether it is a read that was allowed, and whose bytes have yet to be taken.
        public boolean owesData;

        /// Whether its bytes are on their way through a socket.
        public boolean streaming;

        private RangeTable.@Nullable Range range;

        @Override
        public @Nullable MemorySegment pin() {
            if (verdict == Verdict.OK && !range().pin()) {
                verdict = Verdict.NO_SUCH_SHARE;
            }
            return verdict == Verdict.OK ? range().memory : null;
        }

        @Override
        public void unpin() {
            range().unpin();
        }

        @Override
        public boolean copyTo(long from, MemorySegment target, long targetOffset, int count) {
            if (verdict != Verdict.OK || !range().region.mayShrink()) {
                return Payload.super.copyTo(from, target, targetOffset, count);
            }
            if (pin() != null) {
                try {
                    if (!range().region.tryCopy(range().offset + from, target, targetOffset, count)) {
                        verdict = Verdict.FILE_SHRANK;
                    }
                } finally {
                    unpin();
                }
            }
            return verdict == Verdict.OK;
        }

        @Override
        public boolean giveUp() {
            verdict = range().region.mayShrink() ? Verdict.FILE_SHRANK : verdict;
            return verdict != Verdict.OK;
        }

        @Override
        public void finished() {
            if (verdict == Verdict.OK && range().region.mayShrink() && pin() != null) {
                verdict = range().region.reaches(range().offset + offset + length) ? verdict : Verdict.FILE_SHRANK;
                unpin();
            }
            streaming = false;
            whenStreamed.run();
        }

        private RangeTable.Range range() {
            return requireNonNull(range);
        }
    }

    /// Takes how many requests may be unanswered, which is a power of two, and how long each may be.
    public ServedRequests(RangeTable ranges, int most, int longest, Runnable whenStreamed) {
        this.ranges = ranges;
        this.longest = longest;
        this.whenStreamed = whenStreamed;
        ring = new Request[most];
    }

    /// Writes the request for a piece of one of our own transfers.
    public static void encode(MemorySegment out, long at, long secret, Transfer transfer, long offset, int length) {
        out.set(LittleEndian.LONG, at, secret);
        out.set(LittleEndian.LONG, at + 8, transfer.remoteOffset() + offset);
        out.set(LittleEndian.LONG, at + 16, transfer.kind().isAtomic() ? transfer.operand() : length);
        out.set(LittleEndian.LONG, at + 24, transfer.expected());
    }

    /// Checks a request against the range that it names, and carries it out if it is an atomic.
    public Request accept(Transfer.Kind kind, int slot, MemorySegment in, long at) {
        long operand = in.get(LittleEndian.LONG, at + 16);
        long length = kind.isAtomic() ? Long.BYTES : operand;
        if (next - oldest == ring.length || length < 1 || length > longest) {
            throw Frames.violation("too many requests, or one of " + length + " bytes");
        }
        Request request = at(next++);
        request.range = ranges.find(slot, in.get(LittleEndian.LONG, at));
        request.offset = in.get(LittleEndian.LONG, at + 8);
        request.length = (int) length;
        request.verdict =
                Verdict.on(request.range, request.offset, length, kind != Transfer.Kind.READ, kind.isAtomic());
        request.owesData = kind == Transfer.Kind.READ && request.verdict == Verdict.OK;
        request.streaming = false;
        request.value = 0;
        MemorySegment memory = kind.isAtomic() ? request.pin() : null;
        if (memory != null) {
            try {
                request.value = Verdict.applyAtomic(
                        memory,
                        request.offset,
                        kind == Transfer.Kind.FETCH_AND_ADD,
                        operand,
                        in.get(LittleEndian.LONG, at + 24));
            } finally {
                request.unpin();
            }
        }
        return request;
    }

    /// Returns null if all have been answered.
    public @Nullable Request oldest() {
        return oldest == next ? null : at(oldest);
    }

    public void removeOldest() {
        at(oldest++).range = null;
    }

    private Request at(int index) {
        Request request = ring[index & (ring.length - 1)];
        if (request == null) {
            request = new Request();
            ring[index & (ring.length - 1)] = request;
        }
        return request;
    }
}
