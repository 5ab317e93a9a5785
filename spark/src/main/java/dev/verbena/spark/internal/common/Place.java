package dev.verbena.spark.internal.common;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// An owner's answer for one block: its pieces in order, or why Spark must fetch it.
public record Place(List<Piece> pieces, @Nullable Fallback refusal) {
    /// A range of the share that a key opens.
    @SuppressWarnings("ArrayRecordComponent")
    public record Piece(byte[] key, int offset, int length) {}

    public static Place refused(Fallback reason) {
        return new Place(List.of(), reason);
    }

    public long length() {
        long length = 0;
        for (Piece piece : pieces) {
            length += piece.length;
        }
        return length;
    }
}
