package dev.verbena.core.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.MappedFile;
import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.SharedFile;
import dev.verbena.core.memory.Slab;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryAccount;
import dev.verbena.spi.Settings;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// The ranges that `shm` peers may reach. Thread-safe.
///
/// The owner serves host memory on request. One in a slab, a file or a GPU can be reached directly, for as long as
/// its slot of a table that peers map holds the digest of its descriptor.
final class ShmDevice implements Device {
    static final String TABLE_PURPOSE = "shares";
    static final int IN_SLAB = 0;
    static final int IN_FILE = 1;
    static final int IN_GPU = 2;

    private static final int TABLE_SLOTS = 1 << 22;
    private static final long SPIN_NANOS = 50_000;

    final RangeTable ranges = new RangeTable();
    final MemoryAccount account;
    final PeerMappings mappings;
    final Set<CopyWatch> watches = ConcurrentHashMap.newKeySet();

    private final Duration closeTimeout;
    private @Nullable SharedFile table;

    private final class Exported implements Export {
        private final RangeTable.Range served;
        private final Memory memory;
        private final byte[] descriptor;
        private final long digest;
        private final long word;
        private final AtomicBoolean open = new AtomicBoolean(true);

        Exported(RangeTable.Range served, Memory memory, byte[] descriptor, long word) {
            this.served = served;
            this.memory = memory;
            this.descriptor = descriptor;
            this.word = word;
            digest = digestOf(descriptor);
            RingLayout.release(word, digest);
        }

        @Override
        public byte[] descriptor() {
            return descriptor;
        }

        @Override
        public boolean isInUse() {
            for (CopyWatch watch : watches) {
                if (watch.isCopying(digest)) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public void close() {
            if (open.getAndSet(false)) {
                RingLayout.exchange(word, 0);
                served.close();
                if (isInUse() && !awaitCopy()) {
                    memory.neverReuse();
                }
            }
        }

        /// Waits for a peer's copy to end, and returns false at the close timeout. It ignores interrupts, because the
        /// caller goes on to reuse the range.
        private boolean awaitCopy() {
            for (long start = System.nanoTime(); isInUse(); ) {
                long waited = System.nanoTime() - start;
                if (waited >= closeTimeout.toNanos()) {
                    return false;
                }
                LockSupport.parkNanos(waited < SPIN_NANOS ? 0 : Math.min(waited / 8, 1_000_000));
            }
            return true;
        }
    }

    ShmDevice(Settings settings) {
        account = settings.memory();
        closeTimeout = settings.closeTimeout();
        mappings = new PeerMappings(account);
    }

    /// Returns a number, never 0, that any change to a descriptor changes. So a damaged key opens no other memory.
    static long digestOf(byte[] descriptor) {
        long digest = 0;
        for (byte next : descriptor) {
            digest = Long.rotateLeft((digest ^ next) * 0x9E37_79B9_7F4A_7C15L, 29) + 1;
        }
        return digest == 0 ? 1 : digest;
    }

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
        return ranges.register(memory);
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        GpuRange gpu = memory.gpu();
        byte[] handle = gpu == null ? null : PeerGpuMemory.handleOf(gpu);
        RangeTable.Range served = ranges.export(memory, offset, length, access);
        LocalRegion region = (LocalRegion) memory;
        Slab slab = region.slab();
        MappedFile file = region.file();
        SharedFile words = (slab == null && file == null && handle == null) || served.slot >= TABLE_SLOTS
                ? null
                : tableFor(served.slot);
        if (words == null) {
            return served;
        }
        Decoder name = new Decoder(served.descriptor());
        Encoder out = words.ticket.encode(new Encoder().int32(name.int32()).int64(name.int64()));
        out.int64(length).int8(access == Access.READ_WRITE ? 1 : 0);
        if (handle != null) {
            out.int8(IN_GPU).int64(offset).bytes(handle);
        } else if (slab != null) {
            out.int8(IN_SLAB).int64(memory.segment().address() - slab.segment().address() + offset);
            requireNonNull(slab.ticket()).encode(out);
        } else {
            out.int8(IN_FILE).int64(requireNonNull(file).offset + offset);
            out.bytes(file.path.toString().getBytes(UTF_8)).text(file.identity);
        }
        return new Exported(
                served, memory, out.toBytes(), words.pages.segment().address() + (long) served.slot * Long.BYTES);
    }

    /// Every share and link has ended.
    synchronized void close() {
        watches.forEach(CopyWatch::close);
        if (table != null) {
            table.withdraw();
            table.pages.free();
        }
    }

    /// Returns null if shared memory cannot be had now.
    private synchronized @Nullable SharedFile tableFor(int slot) {
        try {
            if (table == null) {
                table = new SharedFile(TABLE_PURPOSE, (long) TABLE_SLOTS * Long.BYTES, true);
            }
            table.reserve((long) slot * Long.BYTES, Long.BYTES);
            return table;
        } catch (IOException refused) {
            return null;
        }
    }
}
