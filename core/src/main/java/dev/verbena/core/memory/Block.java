package dev.verbena.core.memory;

import dev.verbena.spi.Device;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryAccount;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// A unit of a slab that holds small regions of one size. It is registered as a whole, so that a device's
/// registrations grow with bytes and not with regions. Thread-safe.
final class Block implements Memory {
    static final int SIZE = 256 << 10;

    final Slab slab;
    final long offset;
    final int slotSize;

    /// Guarded by the allocator.
    final BitSet used = new BitSet();

    private final MemorySegment segment;
    private final Registrations registrations;

    Block(Slab slab, long offset, int slotSize, MemoryAccount account) {
        this.slab = slab;
        this.offset = offset;
        this.slotSize = slotSize;
        segment = slab.segment().asSlice(offset, SIZE);
        registrations = new Registrations(this, account);
    }

    boolean isFull() {
        return used.cardinality() == SIZE / slotSize;
    }

    /// Zeroes a slot. Under a registration its pages must stay, or the device would go on using the old ones.
    void wipe(int slot) {
        synchronized (registrations) {
            if (registrations.isEmpty()) {
                slab.discard(offset + (long) slot * slotSize, slotSize);
            } else {
                segment.asSlice((long) slot * slotSize, slotSize).fill((byte) 0);
            }
        }
    }

    @Override
    public long size() {
        return SIZE;
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    @Override
    public @Nullable GpuRange gpu() {
        return null;
    }

    @Override
    public Device.Registration registration(Device device) {
        return registrations.with(device);
    }

    @Override
    public void neverReuse() {
        throw new UnsupportedOperationException("only a region can be retired");
    }

    /// Ends its registrations.
    @Override
    public void close() {
        registrations.close();
    }
}
