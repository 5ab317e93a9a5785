package dev.verbena.core.wire;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Memory that streams to or from the socket after a frame, with no copy if it is large.
public interface Payload {
    /// Keeps the memory reachable until [#unpin], which follows within one system call.
    ///
    /// @return null if it is no longer reachable. The stream then carries zeros, or is discarded.
    @Nullable
    MemorySegment pin();

    void unpin();

    /// Copies out of the memory, and returns false if that is no longer reachable.
    default boolean copyTo(long offset, MemorySegment target, long targetOffset, int length) {
        MemorySegment memory = pin();
        if (memory != null) {
            try {
                MemorySegment.copy(memory, offset, target, targetOffset, length);
            } finally {
                unpin();
            }
        }
        return memory != null;
    }

    /// Copies into the memory, unless that is no longer reachable.
    default void copyFrom(MemorySegment source, long sourceOffset, long offset, int length) {
        MemorySegment memory = pin();
        if (memory != null) {
            try {
                MemorySegment.copy(source, sourceOffset, memory, offset, length);
            } finally {
                unpin();
            }
        }
    }

    /// Called when writing it to the socket failed. Returns true if the memory may be to blame, and so is from now
    /// on not reachable.
    default boolean giveUp() {
        return false;
    }

    /// Called after the last byte.
    void finished();
}
