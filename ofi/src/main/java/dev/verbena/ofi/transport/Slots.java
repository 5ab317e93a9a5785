package dev.verbena.ofi.transport;

import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/// One port's message buffers, which its links take for receives and for sends.
final class Slots {
    /// The largest message and its header, in whole cache lines.
    static final int SIZE = Math.ceilDiv(Messages.HEADER_SIZE + Link.MAX_MESSAGE_SIZE, 64) * 64;

    private static final int PER_SLAB = 8;

    /// A buffer, as a place in a registered slab.
    record Slot(Memory slab, MemorySegment bytes, MemorySegment readOnly, long offset) {}

    private final DriverHost host;
    private final List<Memory> slabs = new ArrayList<>();
    private final ArrayDeque<Slot> free = new ArrayDeque<>();

    Slots(DriverHost host) {
        this.host = host;
    }

    /// Returns the buffer that was used last, which is the likeliest to be in the cache.
    Slot take() {
        if (free.isEmpty()) {
            Memory slab = host.allocate((long) PER_SLAB * SIZE);
            slabs.add(slab);
            MemorySegment readOnly = slab.segment().asReadOnly();
            for (long i = 0; i < PER_SLAB; i++) {
                free.add(new Slot(slab, slab.segment(), readOnly, i * SIZE));
            }
        }
        return free.removeLast();
    }

    void give(Slot slot) {
        free.addLast(slot);
    }

    void close() {
        slabs.forEach(Memory::close);
    }
}
