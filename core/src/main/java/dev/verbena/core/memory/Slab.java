package dev.verbena.core.memory;

import static dev.verbena.ffi.libc.Libc.MADV_DONTNEED;
import static dev.verbena.ffi.libc.Libc.MADV_HUGEPAGE;
import static dev.verbena.ffi.libc.Libc.MADV_REMOVE;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// One mapping, which the [Allocator] gives out in runs of units under its lock. What is free reads as zeros.
public final class Slab {
    public static final String PURPOSE = "slab";

    static final long HUGE_PAGE = 2 << 20;

    private static final MethodHandle MADVISE = Libc.madvise.handle();

    final long unit;

    private final @Nullable SharedFile file;
    private final Pages pages;
    private final int units;
    private final BitSet used = new BitSet();

    /// Makes memory that `shm` peers can map if that is wanted and can be had, and otherwise ordinary memory.
    Slab(long unit, int units, boolean shareable) throws IOException {
        this.unit = unit;
        this.units = units;
        file = shareable ? tryShared(unit * units) : null;
        pages = file != null ? file.pages : new Pages(unit * units);
        if (unit == HUGE_PAGE) {
            var _ = advise(0, unit * units, MADV_HUGEPAGE);
        }
    }

    /// Returns null unless other processes can map it.
    public SharedFile.@Nullable Ticket ticket() {
        return file == null ? null : file.ticket;
    }

    public MemorySegment segment() {
        return pages.segment();
    }

    int units() {
        return units;
    }

    boolean isEmpty() {
        return used.isEmpty();
    }

    /// Returns the offset of a free run, or -1.
    long take(int count) {
        for (int first = used.nextClearBit(0); first <= units - count; ) {
            int end = used.nextSetBit(first);
            if (end < 0 || end - first >= count) {
                used.set(first, first + count);
                return first * unit;
            }
            first = used.nextClearBit(end);
        }
        return -1;
    }

    void give(long offset, int count) {
        used.clear((int) (offset / unit), (int) (offset / unit) + count);
    }

    void reserve(long offset, long length) throws IOException {
        if (file != null) {
            file.reserve(offset, length);
        }
    }

    /// Gives pages back to the system, whoever has them mapped. No device may have them registered.
    void discard(long offset, long length) {
        // The kernel refuses in a process that has locked all its memory.
        if (!advise(offset, length, file != null ? MADV_REMOVE : MADV_DONTNEED)) {
            segment().asSlice(offset, length).fill((byte) 0);
        }
    }

    /// Lets no more peers open it.
    void withdraw() {
        if (file != null) {
            file.withdraw();
        }
    }

    void free() {
        withdraw();
        pages.free();
    }

    private boolean advise(long offset, long length, int advice) {
        try {
            return (int) MADVISE.invokeExact(segment().address() + offset, length, advice) == 0;
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private static @Nullable SharedFile tryShared(long size) {
        try {
            return new SharedFile(PURPOSE, size, true);
        } catch (IOException refused) {
            return null;
        }
    }
}
