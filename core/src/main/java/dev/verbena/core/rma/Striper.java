package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Deals the pieces of an endpoint's operations among several rails, and deals a dead rail's again.
final class Striper {
    /// Small enough that a transfer of a megabyte is split, and large enough for an adapter's full speed.
    static final long PIECE_SIZE = 256 << 10;

    /// Enough to keep an adapter busy. With more, a slow rail would be given work that the others then wait for.
    private static final long MOST_IN_FLIGHT = 4 << 20;

    private static final int MOST_PIECES = 1 << 16;

    private final Rail[] rails;
    private final @Nullable Rail forAtomics;
    private final List<Piece> pieces = new ArrayList<>();
    private final ArrayDeque<Piece> free = new ArrayDeque<>();
    private final ArrayDeque<Piece> orphans = new ArrayDeque<>();
    private int last;

    Striper(Rail[] rails, @Nullable Rail forAtomics) {
        this.rails = rails;
        this.forAtomics = forAtomics;
    }

    /// As [dev.verbena.spi.MemoryLink#post].
    boolean post(Operation operation, long offset, long length) {
        if (free.isEmpty() && pieces.size() < MOST_PIECES) {
            pieces.add(new Piece(pieces.size(), operation));
            free.push(pieces.getLast());
        }
        Piece piece = free.poll();
        if (piece == null) {
            return false;
        }
        piece.operation = operation;
        piece.offset = offset;
        piece.length = length;
        try {
            return post(piece);
        } finally {
            if (piece.rail == null) {
                free.push(piece);
            }
        }
    }

    /// Returns the rail that has a piece.
    Rail railOf(int id) {
        return requireNonNull(pieces.get(id).rail);
    }

    /// Ends a piece, and returns its operation.
    Operation finish(int id, boolean succeeded) {
        Piece piece = pieces.get(id);
        Rail rail = leave(piece);
        rail.bytesDone += succeeded && !piece.kind().isAtomic() ? piece.length : 0;
        free.push(piece);
        return piece.operation;
    }

    /// Takes back the pieces of a rail that both ends have destroyed.
    void recall(Rail dead) {
        for (Piece piece : pieces) {
            if (dead.equals(piece.rail)) {
                var _ = leave(piece);
                orphans.add(piece);
            }
        }
    }

    boolean hasOrphans() {
        return !orphans.isEmpty();
    }

    /// Gives recalled pieces to the other rails, as far as they have room. One that cannot go fails its operation.
    void postOrphans(OperationQueue operations) {
        for (Piece piece = orphans.peek(); piece != null; piece = orphans.peek()) {
            TransportException failure = piece.kind().isAtomic()
                    ? lostAtomics("failed under it, so it may or may not have been carried out")
                    : requireNonNull(piece.operation.target).refusal(piece.operation);
            try {
                if (failure == null && !post(piece)) {
                    return;
                }
            } catch (TransportException e) {
                failure = e;
            }
            orphans.remove();
            if (failure != null) {
                free.push(piece);
                operations.pieceDone(piece.operation.id(), 0, failure);
            }
        }
    }

    private boolean post(Piece piece) {
        if (piece.kind().isAtomic()) {
            if (forAtomics == null || forAtomics.failure != null || !piece.hasKeyFor(forAtomics)) {
                throw lostAtomics("has failed, and no other may stand in for it; connect again");
            }
            return post(piece, forAtomics);
        }
        // The rail with the least in flight is next, so a faster one gets more. Equals take turns.
        Rail best = null;
        for (int i = 1; i <= rails.length; i++) {
            Rail rail = rails[(last + i) % rails.length];
            if (rail.takesTransfers()
                    && piece.hasKeyFor(rail)
                    && (best == null || rail.bytesInFlight < best.bytesInFlight)) {
                best = rail;
            }
        }
        if (best == null) {
            throw new TransportException(
                    TransportException.Kind.DEVICE,
                    "no rail that is left reaches the share; ask the peer for a new key");
        }
        if (best.bytesInFlight >= MOST_IN_FLIGHT) {
            return false;
        }
        last = best.index;
        return post(piece, best);
    }

    /// After anything but a refusal the device may have taken the piece, so it then stays the rail's.
    private boolean post(Piece piece, Rail rail) {
        piece.rail = rail;
        rail.bytesInFlight += piece.length;
        try {
            if (rail.link.post(piece, piece.offset, piece.length)) {
                return true;
            }
        } catch (TransportException refused) {
            var _ = leave(piece);
            throw refused;
        }
        var _ = leave(piece);
        return false;
    }

    private static Rail leave(Piece piece) {
        Rail rail = requireNonNull(piece.rail);
        piece.rail = null;
        rail.bytesInFlight -= piece.length;
        return rail;
    }

    private TransportException lostAtomics(String what) {
        String cause = forAtomics == null || forAtomics.failure == null ? "" : " (" + forAtomics.failure + ")";
        return new TransportException(TransportException.Kind.DEVICE, "the rail for atomics" + cause + " " + what);
    }
}
