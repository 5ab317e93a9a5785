package dev.verbena.mlx5;

import java.lang.foreign.MemorySegment;

/// Gives libmlx5 the memory for the rings of its own queues. It is called by whichever thread opens or closes one.
public interface RingAllocator {
    /// Returns page-aligned native memory, on the promise that it stays until it is given to [#free].
    ///
    /// If this throws, or returns too little, opening the queue fails.
    MemorySegment allocate(long size);

    void free(MemorySegment memory);
}
