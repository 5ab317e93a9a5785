package dev.verbena.core.memory;

import dev.verbena.Access;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A share of a GPU's memory, as its owner copies it for peers that cannot reach it. Thread-safe.
///
/// Closing waits for the copies that are under way, so none lands afterwards.
public final class GpuShare {
    /// The processor has no atomic instructions for a GPU's memory, so an atomic reads, changes and writes its word
    /// under this lock. There is one lock for all shares, because shares may overlap.
    private static final Object ATOMICS = new Object();

    /// The result of an atomic that was allowed.
    public record Found(long value) {}

    public final GpuRange range;
    private final long start;

    /// The share's address and length, for checking bounds. Nothing is read or written through it.
    private final MemorySegment bounds;

    private final boolean writable;
    private final List<GpuRange.Copy> copies = new ArrayList<>();
    private boolean closed;

    GpuShare(GpuRange range, long start, long length, Access access) {
        this.range = range;
        this.start = start;
        bounds = RawMemory.ALL.asSlice(range.address() + start, length);
        writable = access == Access.READ_WRITE;
    }

    /// Returns a [Verdict].
    public int check(Transfer.Kind kind, long offset, long length) {
        return Verdict.on(bounds, writable, offset, length, kind != Transfer.Kind.READ, kind.isAtomic());
    }

    /// Starts a copy that was allowed, or returns null if the share is closed.
    public synchronized GpuRange.@Nullable Copy start(boolean write, long offset, long hostAddress, long length) {
        if (closed) {
            return null;
        }
        copies.add(
                write
                        ? range.startWrite(start + offset, hostAddress, length)
                        : range.startRead(start + offset, hostAddress, length));
        return copies.getLast();
    }

    /// Ends a copy if it is done, and returns a [Verdict], or -1 if it goes on. If this throws, it has ended too.
    public synchronized int finish(GpuRange.Copy copy, boolean wait) {
        if (closed) {
            return Verdict.NO_SUCH_SHARE;
        }
        boolean ended = true;
        try {
            if (wait) {
                copy.await();
            }
            ended = wait || copy.isDone();
            return ended ? Verdict.OK : -1;
        } finally {
            if (ended) {
                copies.remove(copy);
                copy.release();
            }
        }
    }

    /// Carries out an atomic that was allowed, through a pinned word. Returns null if the share is closed.
    public @Nullable Found applyAtomic(MemorySegment word, long offset, boolean add, long operand, long expected) {
        synchronized (ATOMICS) {
            if (!copyWord(false, offset, word)) {
                return null;
            }
            Found found = new Found(Verdict.applyAtomic(word, 0, add, operand, expected));
            return (!add && found.value() != expected) || copyWord(true, offset, word) ? found : null;
        }
    }

    synchronized void close() {
        while (!copies.isEmpty()) {
            try {
                var _ = finish(copies.getLast(), true);
            } catch (RuntimeException e) {
                Failures.LOG.log(System.Logger.Level.DEBUG, "a copy failed while its share closed", e);
            }
        }
        closed = true;
    }

    private boolean copyWord(boolean write, long offset, MemorySegment word) {
        GpuRange.Copy copy = start(write, offset, word.address(), Long.BYTES);
        return copy != null && finish(copy, true) == Verdict.OK;
    }
}
