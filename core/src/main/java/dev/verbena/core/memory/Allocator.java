package dev.verbena.core.memory;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.MemoryAccount;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Cuts regions from large slabs, so that descriptors and mappings grow with bytes and not with regions. Thread-safe.
///
/// A small region takes a power of two of pages in a [Block]. A larger one takes whole units of a slab, and from 2
/// MiB on those are huge pages where the system offers them. What rounding adds is only addresses until it is touched.
public final class Allocator {
    /// Where a region lies.
    ///
    /// @param block null for a region that is registered by itself
    record Allocation(Pages pages, Slab slab, @Nullable Block block) {}

    private static final int UNITS_PER_SLAB = 256;

    private final boolean shareable;
    private final MemoryAccount account;
    private final List<Slab> slabs = new ArrayList<>();
    private final Set<Block> blocks = new HashSet<>();

    /// The blocks that have a free slot, by its size.
    private final Map<Integer, SequencedSet<Block>> partial = new HashMap<>();

    private boolean closed;

    private static final class Page {
        static final long SIZE = Libc.getpagesize.call();
    }

    /// Makes an allocator. `shareable` says whether `shm` peers should be able to map its regions.
    public Allocator(boolean shareable, MemoryAccount account) {
        this.shareable = shareable;
        this.account = account;
    }

    /// Returns how much memory a region of a size counts as.
    static long costOf(long size) {
        long page = NativeAccess.obstacle() == null ? Page.SIZE : 1;
        return size > Long.MAX_VALUE - page ? size : Math.ceilDiv(size, page) * page;
    }

    Allocation allocate(long size) throws IOException {
        if (size > Slab.HUGE_PAGE * Integer.MAX_VALUE) {
            throw new IOException("no system has that much");
        }
        return size <= Block.SIZE / 2 ? allocateSlot(size) : allocateRun(size);
    }

    /// Frees all that is not in use. Every region has been closed, but a retired one keeps its slab's addresses.
    public synchronized void close() {
        closed = true;
        List.copyOf(blocks).forEach(block -> {
            block.close();
            releaseIfEmpty(block);
        });
        slabs.forEach(Slab::withdraw);
        List.copyOf(slabs).forEach(this::freeIfEmpty);
    }

    private synchronized Allocation allocateSlot(long size) throws IOException {
        int slotSize = Integer.highestOneBit(2 * (int) costOf(size) - 1);
        SequencedSet<Block> candidates = partial.computeIfAbsent(slotSize, _ -> new LinkedHashSet<>());
        if (candidates.isEmpty()) {
            Run run = takeRun(Block.SIZE, 1);
            Block added = new Block(run.slab(), run.offset(), slotSize, account);
            blocks.add(added);
            candidates.add(added);
        }
        Block block = candidates.getFirst();
        int slot = block.used.nextClearBit(0);
        long offset = block.offset + (long) slot * slotSize;
        block.slab.reserve(offset, size);
        Pages pages =
                new Pages(block.slab.segment().address() + offset, size, reusable -> freeSlot(block, slot, reusable));
        block.used.set(slot);
        if (block.isFull()) {
            candidates.remove(block);
        }
        return new Allocation(pages, block.slab, block);
    }

    private void freeSlot(Block block, int slot, boolean reusable) {
        block.wipe(slot);
        if (reusable) {
            synchronized (this) {
                block.used.clear(slot);
                requireNonNull(partial.get(block.slotSize)).add(block);
                releaseIfEmpty(block);
            }
        }
    }

    /// The last block of a size stays, or a loop that allocates and closes would register it again each time.
    private void releaseIfEmpty(Block block) {
        SequencedSet<Block> candidates = requireNonNull(partial.get(block.slotSize));
        if (block.used.isEmpty() && (closed || candidates.size() > 1)) {
            candidates.remove(block);
            blocks.remove(block);
            block.close();
            freeRun(new Run(block.slab, block.offset, 1), true);
        }
    }

    private Allocation allocateRun(long size) throws IOException {
        long unit = size < Slab.HUGE_PAGE ? Block.SIZE : Slab.HUGE_PAGE;
        Run run = takeRun(unit, (int) Math.ceilDiv(size, unit));
        try {
            run.slab().reserve(run.offset(), size);
        } catch (IOException refused) {
            freeRun(run, true);
            throw refused;
        }
        long address = run.slab().segment().address() + run.offset();
        return new Allocation(new Pages(address, size, reusable -> freeRun(run, reusable)), run.slab(), null);
    }

    private record Run(Slab slab, long offset, int units) {}

    private synchronized Run takeRun(long unit, int count) throws IOException {
        for (Slab slab : slabs) {
            long offset = slab.unit == unit && slab.units() == UNITS_PER_SLAB ? slab.take(count) : -1;
            if (offset >= 0) {
                return new Run(slab, offset, count);
            }
        }
        Slab slab;
        try {
            slab = new Slab(unit, count > UNITS_PER_SLAB / 2 ? count : UNITS_PER_SLAB, shareable);
        } catch (IOException tooLarge) {
            // Without overcommit, or under `ulimit -v`, even addresses are scarce.
            slab = new Slab(unit, count, shareable);
        }
        slabs.add(slab);
        return new Run(slab, slab.take(count), count);
    }

    private void freeRun(Run run, boolean reusable) {
        run.slab().discard(run.offset(), run.units() * run.slab().unit);
        if (reusable) {
            synchronized (this) {
                run.slab().give(run.offset(), run.units());
                freeIfEmpty(run.slab());
            }
        }
    }

    /// One slab of each kind stays, so that peers need not map a new one for each short-lived region.
    private void freeIfEmpty(Slab slab) {
        if (slab.isEmpty() && (closed || slab.units() != UNITS_PER_SLAB || hasOtherEmpty(slab)) && slabs.remove(slab)) {
            slab.free();
        }
    }

    private boolean hasOtherEmpty(Slab slab) {
        return slabs.stream().anyMatch(other -> !other.equals(slab) && other.unit == slab.unit && other.isEmpty());
    }
}
