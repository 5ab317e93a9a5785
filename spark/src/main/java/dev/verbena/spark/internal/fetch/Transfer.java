package dev.verbena.spark.internal.fetch;

import dev.verbena.Endpoint;
import dev.verbena.RemoteRegion;
import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Place;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/// The reads that bring a block, or part of one, into a buffer. Belongs to the worker's thread.
final class Transfer {
    /// Gets exactly one call.
    interface Outcome {
        /// The buffer is now the callee's.
        void arrived(Buffers.Buffer buffer);

        void failed(Fallback reason);
    }

    private final Iterator<Place.Piece> pieces;
    private final long length;
    private final TaskBuffers task;
    private final Outcome outcome;
    private Buffers.@Nullable Buffer buffer;
    private Place.Piece piece;
    private long inPiece;
    private int span;
    private int inSpan;
    private long unposted;
    private int pending;
    private boolean ended;

    Transfer(Place place, long from, long length, TaskBuffers task, Outcome outcome) {
        this.length = length;
        this.task = task;
        this.outcome = outcome;
        pieces = place.pieces().iterator();
        piece = pieces.next();
        inPiece = from;
        unposted = length;
    }

    /// Starts as many reads as the endpoint takes, and returns whether none is left to start.
    boolean post(Endpoint endpoint, Buffers buffers, long token) {
        if (buffer == null) {
            buffer = task.hasEnded() ? null : buffers.allocate(length);
            if (buffer == null) {
                fail(Fallback.MEMORY_LIMIT);
                return true;
            }
        }
        while (unposted > 0) {
            while (inPiece >= piece.length()) {
                inPiece -= piece.length();
                piece = pieces.next();
            }
            Buffers.Span target = buffer.spans.get(span);
            int count = (int) Math.min(piece.length() - inPiece, target.length() - inSpan);
            try (RemoteRegion remote = endpoint.remote(piece.key())) {
                if (!endpoint.read(
                        buffers.region(), target.offset() + inSpan, remote, piece.offset() + inPiece, count, token)) {
                    return false;
                }
            }
            pending++;
            unposted -= count;
            inPiece += count;
            inSpan += count;
            if (inSpan == target.length()) {
                span++;
                inSpan = 0;
            }
        }
        return true;
    }

    /// Notes a read that succeeded.
    void completed() {
        if (--pending == 0 && unposted == 0 && buffer != null) {
            ended = true;
            outcome.arrived(buffer);
        }
    }

    /// No read may be under way.
    void fail(Fallback reason) {
        if (!ended) {
            ended = true;
            if (buffer != null) {
                buffer.free();
            }
            outcome.failed(reason);
        }
    }

    boolean hasEnded() {
        return ended;
    }
}
