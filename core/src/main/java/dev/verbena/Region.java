package dev.verbena;

import dev.verbena.core.memory.LocalRegion;
import java.lang.foreign.MemorySegment;

/// Memory that reads and writes can use. Thread-safe. It is private until a range of it is shared.
public sealed interface Region extends AutoCloseable permits LocalRegion {
    /// Where a region's bytes live. Later releases may add kinds.
    enum Kind {
        /// Ordinary memory.
        HOST,
        /// A GPU's memory, which has no segment. Every transport reads and writes it, by some [Route].
        GPU
    }

    long size();

    Kind kind();

    /// Returns the memory. For an allocated region, the segment throws once the memory is freed.
    ///
    /// @throws UnsupportedOperationException for a kind of memory that the CPU cannot address
    MemorySegment segment();

    /// Shares the whole region.
    Share share(Access access);

    /// Opens a range to every peer of this fabric that is given the share's key.
    Share share(long offset, long length, Access access);

    /// Closes the shares and refuses new operations. Once those in flight complete, allocated memory is freed, and
    /// registered memory is its owner's again.
    @Override
    void close();
}
