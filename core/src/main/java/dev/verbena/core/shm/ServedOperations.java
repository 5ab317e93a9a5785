package dev.verbena.core.shm;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.ServedRequests;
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
    private static final int COMMON = 8;
    private static final int REQUEST_SIZE = COMMON + ServedRequests.REQUEST_SIZE;

    // A reply's fields, which a read's bytes follow.
    private static final int VERDICT = 0;
    private static final int VALUE = 8;
    private static final int REPLY_SIZE = 16;

    /// A piece of one of our transfers. The engine keeps the transfer as it is until the piece is done.
    private static final class Piece {
        @Nullable
        Transfer transfer;

        long asked;
        long answered;
        long end;
        int verdict;
    }

    private final ShmLink link;
    private final LinkOwner owner;
    private final ServedRequests requests;
    private final RingWriter writer;
    private final Piece[] pieces = new Piece[MOST];

    private int oldestPiece;
    private int unaskedPiece;
    private int nextPiece;
    private int unanswered;

    ServedOperations(ShmLink link, LinkOwner owner, RangeTable ranges, RingWriter writer) {
        this.link = link;
        this.owner = owner;
        requests = new ServedRequests(ranges, MOST, CHUNK, () -> {});
        this.writer = writer;
        Arrays.setAll(pieces, _ -> new Piece());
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
        for (ServedRequests.Request due; (due = requests.oldest()) != null && reply(due); written++) {
            requests.removeOldest();
        }
        while (requests.oldest() == null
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
        if (code < 0 || code >= ServedRequests.KINDS.size()) {
            throw RingLayout.damage("a request of no known kind");
        }
        Transfer.Kind kind = ServedRequests.KINDS.get(code);
        ServedRequests.Request request =
                requests.accept(kind, ring.get(LittleEndian.INT, body + SLOT), ring, body + COMMON);
        if (kind == Transfer.Kind.WRITE) {
            if (request.length != length - REQUEST_SIZE) {
                throw RingLayout.damage("a write of " + request.length + " bytes in a record of " + length);
            }
            request.copyFrom(ring, body + REQUEST_SIZE, request.offset, request.length);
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
        RawMemory.setInt(body + KIND, ServedRequests.KINDS.indexOf(transfer.kind()));
        RawMemory.setInt(body + SLOT, remote.slot);
        ServedRequests.encode(RawMemory.ALL, body + COMMON, remote.secret, transfer, piece.asked, size);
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

    private boolean reply(ServedRequests.Request due) {
        long body = writer.reserve(REPLY_SIZE + (due.owesData ? due.length : 0));
        if (body == 0) {
            return link.block();
        }
        boolean carried = due.owesData && due.copyTo(due.offset, RawMemory.ALL, body + REPLY_SIZE, due.length);
        RawMemory.setInt(body + VERDICT, due.verdict);
        RawMemory.setLong(body + VALUE, due.value);
        writer.commit(RingLayout.REPLY, REPLY_SIZE + (carried ? due.length : 0));
        return true;
    }
}
