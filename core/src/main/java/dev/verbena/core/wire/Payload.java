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

    /// Called after the last byte.
    void finished();
}
