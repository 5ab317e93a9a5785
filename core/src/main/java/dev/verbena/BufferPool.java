package dev.verbena;

import dev.verbena.core.memory.DefaultBufferPool;
import java.lang.foreign.MemorySegment;

/// Buffers of one size, in one region that is registered once. Thread-safe, and free of locks and garbage.
///
/// A buffer is named by a number that is new for each lease, so a stale one is always refused. The number is never
/// negative, and suits an operation's token.
///
/// ```java
/// long buffer = pool.lease();
/// endpoint.read(pool.region(), pool.offset(buffer), remote, 0, length, buffer);
/// // In onCompletion: use pool.segment(completion.token()), and then release it.
/// ```
///
/// Every method that takes a buffer throws `IllegalStateException` unless it is leased now, and so does an
/// operation on the region. A buffer holds whatever its last user left there.
public sealed interface BufferPool extends AutoCloseable permits DefaultBufferPool {
    /// What [#lease] returns when every buffer is out.
    long NONE = -1;

    /// Returns the memory of all the buffers. Closing it closes the pool.
    Region region();

    int bufferSize();

    /// Returns a buffer, or [#NONE].
    ///
    /// @throws IllegalStateException if the pool is closed
    long lease();

    /// Returns where a buffer starts in the region, which is a multiple of 64.
    long offset(long buffer);

    /// Returns a buffer's memory. Don't keep it past the release.
    MemorySegment segment(long buffer);

    /// Gives a buffer back. Close any share of it first.
    ///
    /// @throws IllegalStateException also if an operation has the buffer, which then stays leased
    void release(long buffer);

    /// Closes the region.
    @Override
    void close();
}
