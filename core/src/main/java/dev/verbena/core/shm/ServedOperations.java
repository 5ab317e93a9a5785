package dev.verbena.core.shm;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.Verdict;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Reads, writes and atomics that the owner carries out, because its memory cannot be mapped.
///
/// A piece goes as one request for each 32 KiB, and each is answered in turn. Belongs to the worker's thread.
final class ServedOperations {
    private static final int CHUNK = 32 << 10;

    /// How many pieces may be accepted, and how many requests unanswered. A power of two.
    private static final int MOST = 64;

    // A request's fields, which a write's bytes follow.
    private static final int KIND = 0;
    private static final int SLOT = 4;
    private static final int SECRET = 8;
    private static final int OFFSET = 16;
    private static final int OPERAND = 24;
    private static final int EXPECTED = 32;
    private static final int REQUEST_SIZE = 40;

    // A reply's fields, which a read's bytes follow.
    private static final int VERDICT = 0;
    private static final int VALUE = 8;
    private static final int REPLY_SIZE = 16;

    private static final Transfer.Kind[] KINDS = {
        Transfer.Kind.READ, Transfer.Kind.WRITE, Transfer.Kind.FETCH_AND_ADD, Transfer.Kind.COMPARE_AND_SWAP
    };

    /// A piece of one of our transfers. The engine keeps the transfer as it is until the piece is done.
    private static final class Piece {
        @Nullable
        Transfer transfer;

        long asked;
        long answered;
        long end;
        int verdict;
    }

    /// A request of the peer's, whose reply waits for room.
    private static final class Due {
        RangeTable.@Nullable Range range;
        int verdict;
        long value;
        long offset;
        int readLength;
    }

    private final ShmLink link;
    private final LinkOwner owner;
    private final RangeTable ranges;
    private final RingWriter writer;
    private final Piece[] pieces = new Piece[MOST];
    private final Due[] dues = new Due[MOST];
    private int oldestPiece;
    private int unaskedPiece;
    private int nextPiece;
    private int unanswered;
    private int oldestDue;
    private int nextDue;

    ServedOperations(ShmLink link, LinkOwner owner, RangeTable ranges, RingWriter writer) {
        this.link = link;
        this.owner = owner;
        this.ranges = ranges;
        this.writer = writer;
        Arrays.setAll(pieces, _ -> new Piece());
        Arrays.setAll(dues, _ -> new Due());
    }

    /// Accepts a piece, unless too many are under way. It is sent at the link's next poll.
    boolean ask(Transfer transfer, long offset, long length) {
        if (nextPiece - oldestPiece == MOST) {
            return false;
        }
        Piece piece = pieces[nextPiece++ & (MOST - 1)];
        piece.transfer = transfer;
        piece.asked = offset;
        piece.answered = offset;
        piece.end = offset + length;
        piece.verdict = Verdict.OK;
        return true;
    }

    /// Writes the replies and requests that there is room for, and returns how many.
    int advance() {
        int written = 0;
        for (; oldestDue != nextDue && reply(dues[oldestDue & (MOST - 1)]); written++) {
            oldestDue++;
        }
        while (oldestDue == nextDue
                && unaskedPiece != nextPiece
                && unanswered < MOST
                && request(pieces[unaskedPiece & (MOST - 1)])) {
            written++;
        }
        if (written > 0) {
            link.wrote();
        }
        return written;
    }

    void onRequest(MemorySegment ring, long body, int length) {
        int code = length < REQUEST_SIZE ? -1 : ring.get(LittleEndian.INT, body + KIND);
        if (code < 0 || code >= KINDS.length || nextDue - oldestDue == MOST) {
            throw RingLayout.damage("too many requests, or one of no known kind");
        }
        Transfer.Kind kind = KINDS[code];
        long operand = ring.get(LittleEndian.LONG, body + OPERAND);
        long size = isAtomic(kind) ? Long.BYTES : kind == Transfer.Kind.READ ? operand : length - REQUEST_SIZE;
        if (size < 1 || size > CHUNK) {
            throw RingLayout.damage("a request for " + size + " bytes");
        }
        Due due = dues[nextDue++ & (MOST - 1)];
        due.range = ranges.find(ring.get(LittleEndian.INT, body + SLOT), ring.get(LittleEndian.LONG, body + SECRET));
        due.offset = ring.get(LittleEndian.LONG, body + OFFSET);
        due.verdict = Verdict.on(due.range, due.offset, size, kind != Transfer.Kind.READ, isAtomic(kind));
        due.readLength = kind == Transfer.Kind.READ ? (int) size : 0;
        due.value = 0;
        RangeTable.Range range = kind == Transfer.Kind.READ ? null : pin(due);
        if (range == null) {
            return;
        }
        try {
            if (kind == Transfer.Kind.WRITE) {
                MemorySegment.copy(ring, body + REQUEST_SIZE, range.memory, due.offset, size);
            } else {
                due.value = Verdict.applyAtomic(
                        range.memory,
                        due.offset,
                        kind == Transfer.Kind.FETCH_AND_ADD,
                        operand,
                        ring.get(LittleEndian.LONG, body + EXPECTED));
            }
        } finally {
            range.unpin();
        }
    }

    void onReply(MemorySegment ring, long body, int length) {
        if (unanswered == 0 || length < REPLY_SIZE) {
            throw RingLayout.damage("a reply to nothing");
        }
        unanswered--;
        Piece piece = pieces[oldestPiece & (MOST - 1)];
        Transfer transfer = requireNonNull(piece.transfer);
        int size = (int) Math.min(CHUNK, piece.end - piece.answered);
        int verdict = ring.get(LittleEndian.INT, body + VERDICT);
        if (verdict != Verdict.OK) {
            piece.verdict = verdict;
        } else if (transfer.kind() == Transfer.Kind.READ) {
            if (length != REPLY_SIZE + size) {
                throw RingLayout.damage("a reply of " + length + " bytes to a read of " + size);
            }
            MemorySegment.copy(
                    ring, body + REPLY_SIZE, transfer.local().segment(), transfer.localOffset() + piece.answered, size);
        }
        piece.answered += size;
        if (piece.answered == piece.end) {
            oldestPiece++;
            owner.pieceDone(
                    transfer.id(),
                    ring.get(LittleEndian.LONG, body + VALUE),
                    piece.verdict == Verdict.OK ? null : Verdict.refusal(piece.verdict));
        }
    }

    private boolean request(Piece piece) {
        Transfer transfer = requireNonNull(piece.transfer);
        int size = (int) Math.min(CHUNK, piece.end - piece.asked);
        int carried = transfer.kind() == Transfer.Kind.WRITE ? size : 0;
        long body = writer.reserve(REQUEST_SIZE + carried);
        if (body == 0) {
            return link.block();
        }
        RemoteRange remote = (RemoteRange) transfer.remote();
        RawMemory.setInt(body + KIND, kindCode(transfer.kind()));
        RawMemory.setInt(body + SLOT, remote.slot);
        RawMemory.setLong(body + SECRET, remote.secret);
        RawMemory.setLong(body + OFFSET, transfer.remoteOffset() + piece.asked);
        RawMemory.setLong(body + OPERAND, isAtomic(transfer.kind()) ? transfer.operand() : size);
        RawMemory.setLong(body + EXPECTED, transfer.expected());
        if (carried > 0) {
            MemorySegment.copy(
                    transfer.local().segment(),
                    transfer.localOffset() + piece.asked,
                    RawMemory.ALL,
                    body + REQUEST_SIZE,
                    carried);
        }
        writer.commit(RingLayout.REQUEST, REQUEST_SIZE + carried);
        unanswered++;
        piece.asked += size;
        unaskedPiece += piece.asked == piece.end ? 1 : 0;
        return true;
    }

    private boolean reply(Due due) {
        long body = writer.reserve(REPLY_SIZE + due.readLength);
        if (body == 0) {
            return link.block();
        }
        RangeTable.Range range = due.readLength == 0 ? null : pin(due);
        if (range != null) {
            try {
                MemorySegment.copy(range.memory, due.offset, RawMemory.ALL, body + REPLY_SIZE, due.readLength);
            } finally {
                range.unpin();
            }
        }
        RawMemory.setInt(body + VERDICT, due.verdict);
        RawMemory.setLong(body + VALUE, due.value);
        writer.commit(RingLayout.REPLY, REPLY_SIZE + (range == null ? 0 : due.readLength));
        due.range = null;
        return true;
    }

    /// Returns the range, held open, if the request is allowed and its share has not closed since.
    private static RangeTable.@Nullable Range pin(Due due) {
        if (due.verdict == Verdict.OK && !requireNonNull(due.range).pin()) {
            due.verdict = Verdict.NO_SUCH_SHARE;
        }
        return due.verdict == Verdict.OK ? due.range : null;
    }

    private static int kindCode(Transfer.Kind kind) {
        return switch (kind) {
            case READ -> 0;
            case WRITE -> 1;
            case FETCH_AND_ADD -> 2;
            case COMPARE_AND_SWAP -> 3;
        };
    }

    private static boolean isAtomic(Transfer.Kind kind) {
        return kind != Transfer.Kind.READ && kind != Transfer.Kind.WRITE;
    }
}
