package dev.verbena.spi.support;

import static java.util.Objects.requireNonNull;

import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A driver's packet buffers, which its links take for receives and for sends.
public final class Slots {
    /// A buffer, as a place in a slab that can be registered.
    public record Slot(Memory slab, MemorySegment bytes, MemorySegment readOnly, long offset, int index) {
        public long address() {
            return bytes.address() + offset;
        }
    }

    private static final int PER_SLAB = 8;

    private final DriverHost host;
    private final long stride;
    private final List<Slot @Nullable []> slabs = new ArrayList<>();
    private final BitSet free = new BitSet();

    /// Makes buffers of at least a size, each starting on a cache line.
    public Slots(DriverHost host, int size) {
        this.host = host;
        stride = Math.ceilDiv(size, 64) * 64L;
    }

    /// Returns the lowest free buffer, so that few are in the cache and the later slabs fall idle.
    public Slot take() {
        int index = free.isEmpty() ? grow() : free.nextSetBit(0);
        free.clear(index);
        return requireNonNull(slabs.get(index / PER_SLAB))[index % PER_SLAB];
    }

    public void give(Slot slot) {
        free.set(slot.index());
    }

    /// Returns whether more buffers are free than steady traffic needs.
    public boolean hasSurplus() {
        return free.cardinality() >= 2 * PER_SLAB;
    }

    /// Frees the slabs that are not in use, as long as there is a surplus.
    public void trim() {
        for (int slab = slabs.size() - 1; slab >= 0 && hasSurplus(); slab--) {
            int first = slab * PER_SLAB;
            if (free.nextClearBit(first) >= first + PER_SLAB) {
                free.clear(first, first + PER_SLAB);
                requireNonNull(slabs.set(slab, null))[0].slab().close();
            }
        }
    }

    public void close() {
        slabs.stream().filter(Objects::nonNull).forEach(slots -> slots[0].slab().close());
        slabs.clear();
        free.clear();
    }

    private int grow() {
        if (!slabs.contains(null)) {
            slabs.add(null);
        }
        int first = slabs.indexOf(null) * PER_SLAB;
        Memory slab = host.allocate(PER_SLAB * stride);
        MemorySegment readOnly = slab.segment().asReadOnly();
        Slot[] slots = new Slot[PER_SLAB];
        Arrays.setAll(slots, i -> new Slot(slab, slab.segment(), readOnly, i * stride, first + i));
        slabs.set(first / PER_SLAB, slots);
        free.set(first, first + PER_SLAB);
        return first;
    }
}
