package dev.verbena.core.memory;

import dev.verbena.Access;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Memory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// The ranges that peers may have this process read and write for them.
/// Thread-safe, and free of locks for those who look them up.
public final class RangeTable implements Device {
    private static final Registration NOTHING_TO_REGISTER = new Registration() {
        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    };

    private final BitSet used = new BitSet();

    /// No slot below this is free.
    private int lowestFree;

    private volatile @Nullable Range[] slots = new Range[16];

    /// An exported range.
    public final class Range implements Export {
        private static final int CLOSED = Integer.MIN_VALUE;

        public final int slot;

        final LocalRegion region;
        final long offset;
        final MemorySegment memory;
        final boolean writable;

        private final long secret = Secrets.next();
        private final AtomicInteger pins = new AtomicInteger();

        private Range(int slot, LocalRegion region, long offset, long length, boolean writable) {
            this.region = region;
            this.offset = offset;
            this.slot = slot;
            // A GPU's range has a slot, and nothing that a request could reach.
            memory =
                    region.gpu() != null ? MemorySegment.NULL : region.segment().asSlice(offset, length);
            this.writable = writable;
        }

        /// Makes [#close] wait until the caller has done one copy or system call. Returns false if closing has already
        /// begun.
        boolean pin() {
            if (pins.incrementAndGet() > 0) {
                return true;
            }
            unpin();
            return false;
        }

        void unpin() {
            pins.decrementAndGet();
        }

        @Override
        public byte[] descriptor() {
            return new Encoder().int32(slot).int64(secret).toBytes();
        }

        @Override
        public void close() {
            if (pins.getAndUpdate(count -> count | CLOSED) >= 0) {
                remove(slot);
            }
            while (pins.get() != CLOSED) {
                LockSupport.parkNanos(1000);
            }
        }
    }

    /// Starts empty.
    public RangeTable() {}

    @Override
    public String name() {
        return "";
    }

    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public Registration register(Memory memory) {
        return NOTHING_TO_REGISTER;
    }

    @Override
    public synchronized Range export(Memory memory, long offset, long length, Access access) {
        int slot = used.nextClearBit(lowestFree);
        lowestFree = slot + 1;
        used.set(slot);
        @Nullable Range[] table = slot < slots.length ? slots : Arrays.copyOf(slots, 2 * slot);
        Range range = new Range(slot, (LocalRegion) memory, offset, length, access == Access.READ_WRITE);
        table[slot] = range;
        slots = table;
        return range;
    }

    @Nullable
    Range find(int slot, long secret) {
        @Nullable Range[] table = slots;
        Range range = slot >= 0 && slot < table.length ? table[slot] : null;
        return range != null && range.secret == secret ? range : null;
    }

    private synchronized void remove(int slot) {
        slots[slot] = null;
        used.clear(slot);
        lowestFree = Math.min(lowestFree, slot);
    }
}
