package dev.verbena.core.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.BitSet;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// A region's memory in a [SharedFile], followed by a page that says which of its shares are open. Thread-safe.
///
/// A peer looks there before each copy. Its mapping keeps the pages, so they are never given to anything else.
public final class SharedPages {
    public static final String PURPOSE = "region";
    private static final int TABLE_SIZE = 4096;
    private static final int SLOTS = TABLE_SIZE / Long.BYTES;
    private static final VarHandle WORD = JAVA_LONG.varHandle();

    /// Each costs a descriptor, and those must not run out for sockets. Further regions take the slower route.
    private static final Semaphore BUDGET = new Semaphore(Integer.getInteger("verbena.shm.regions", 1024));

    private final SharedFile file;
    private final BitSet used = new BitSet();

    private SharedPages(SharedFile file) {
        this.file = file;
    }

    /// Returns null if such memory cannot be had.
    static @Nullable SharedPages allocate(long size) {
        if (size > Long.MAX_VALUE / 2 || !BUDGET.tryAcquire()) {
            return null;
        }
        try {
            return new SharedPages(new SharedFile(PURPOSE, Math.ceilDiv(size, TABLE_SIZE) * TABLE_SIZE + TABLE_SIZE));
        } catch (IOException refused) {
            BUDGET.release();
            return null;
        }
    }

    /// Returns the part of a whole mapping that is the region's, or nothing if it has no such layout.
    public static MemorySegment dataOf(MemorySegment mapping) {
        return mapping.asSlice(0, mapping.byteSize() % TABLE_SIZE == 0 ? mapping.byteSize() - TABLE_SIZE : 0);
    }

    /// Returns whether a share is still open, given a mapping that [has data][#dataOf].
    public static boolean isOpen(MemorySegment mapping, int slot, long secret) {
        return (long) WORD.getAcquire(mapping, placeOf(mapping, slot)) == secret;
    }

    public SharedFile.Ticket ticket() {
        return file.ticket;
    }

    /// Announces a share, and returns its slot, or -1 if the table is full.
    public synchronized int open(long secret) {
        int slot = used.nextClearBit(0);
        if (slot == SLOTS) {
            return -1;
        }
        used.set(slot);
        WORD.setVolatile(segment(), placeOf(segment(), slot), secret);
        return slot;
    }

    public synchronized void close(int slot) {
        used.clear(slot);
        WORD.setVolatile(segment(), placeOf(segment(), slot), 0L);
    }

    MemorySegment segment() {
        return file.pages.segment();
    }

    void free() {
        withdraw();
        file.pages.free();
    }

    void retire() {
        withdraw();
        file.pages.retire();
    }

    private void withdraw() {
        file.withdraw();
        BUDGET.release();
    }

    private static long placeOf(MemorySegment mapping, int slot) {
        return mapping.byteSize() - TABLE_SIZE + (long) (slot & (SLOTS - 1)) * Long.BYTES;
    }
}
