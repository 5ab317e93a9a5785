package dev.verbena.core.shm;

import dev.verbena.Access;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.SharedPages;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Memory;
import java.util.concurrent.atomic.AtomicBoolean;

/// The ranges that `shm` peers may reach. Thread-safe.
///
/// The owner serves every range on request. One in memory that Verbena allocated can also be mapped.
final class ShmDevice implements Device {
    private static final class Exported implements Export {
        private final Export served;
        private final SharedPages pages;
        private final int slot;
        private final byte[] descriptor;
        private final AtomicBoolean open = new AtomicBoolean(true);

        Exported(Export served, SharedPages pages, int slot, byte[] descriptor) {
            this.served = served;
            this.pages = pages;
            this.slot = slot;
            this.descriptor = descriptor;
        }

        @Override
        public byte[] descriptor() {
            return descriptor;
        }

        @Override
        public void close() {
            if (open.getAndSet(false)) {
                pages.close(slot);
            }
            served.close();
        }
    }

    final RangeTable ranges = new RangeTable();

    @Override
    public String name() {
        return "";
    }

    /// A copy that is under way can land after a share closes, but only in pages that nothing else will get.
    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public Registration register(Memory memory) {
        return ranges.register(memory);
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        Export served = ranges.export(memory, offset, length, access);
        SharedPages pages = ((LocalRegion) memory).shared();
        Decoder name = new Decoder(served.descriptor());
        Encoder descriptor = new Encoder().int32(name.int32());
        long secret = name.int64();
        int slot = pages == null ? -1 : pages.open(secret);
        if (pages == null || slot < 0) {
            return served;
        }
        pages.ticket()
                .encode(descriptor.int64(secret))
                .int16(slot)
                .int64(offset)
                .int64(length)
                .int8(access == Access.READ_WRITE ? 1 : 0);
        return new Exported(served, pages, slot, descriptor.toBytes());
    }
}
