package dev.verbena.spi.support;

import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/// A driver's message buffers, which its links take for receives and for sends.
public final class Slots {
    private static final int PER_SLAB = 8;

    /// A buffer, as a place in a slab that can be registered.
    public record Slot(Memory slab, MemorySegment bytes, MemorySegment readOnly, long offset) {}

    private final DriverHost host;
    private final long stride;
    private final List<Memory> slabs = new ArrayList<>();
    private final ArrayDeque<Slot> free = new ArrayDeque<>();

    /// Makes buffers of at least a size, each starting on a cache line.
    public Slots(DriverHost host, int size) {
        this.host = host;
        stride = Math.ceilDiv(size, 64) * 64L;
    }

    /// Returns the buffer that was used last, which is the likeliest to be in the cache.
    public Slot take() {
        if (free.isEmpty()) {
            Memory slab = host.allocate(PER_SLAB * stride);
            slabs.add(slab);
            MemorySegment readOnly = slab.segment().asReadOnly();
            for (long i = 0; i < PER_SLAB; i++) {
                free.add(new Slot(slab, slab.segment(), readOnly, i * stride));
            }
        }
        return free.removeLast();
    }

    public void give(Slot slot) {
        free.addLast(slot);
    }

    public void close() {
        slabs.forEach(Memory::close);
    }
}
