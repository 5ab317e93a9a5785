package dev.verbena.ffi;

import dev.verbena.ffi.libc.Libc;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/// The zeroed native memory of one object, which frees it all when it is destroyed. Thread-safe.
///
/// An automatic arena would wait for the garbage collector, and closing a shared one interrupts every thread. The
/// price is that these segments do not notice [#free]: the owner must rule out any later use, and never give one
/// to a user.
public final class NativeBlocks implements SegmentAllocator {
    private static final AtomicLong LIVE = new AtomicLong();

    private final Set<Block> blocks = new HashSet<>();
    private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();
    private boolean freed;

    private static final class Block extends PhantomReference<Object> {
        private final long address;

        Block(Object holder, ReferenceQueue<Object> queue, long address) {
            super(holder, queue);
            this.address = address;
            LIVE.incrementAndGet();
        }

        void free() {
            Libc.free.call(address);
            LIVE.decrementAndGet();
        }
    }

    /// Returns how many blocks the process holds. It is for tests, since the JVM's own counters do not see them.
    public static long liveBlocks() {
        return LIVE.get();
    }

    @Override
    public MemorySegment allocate(long size, long alignment) {
        return allocateFor(this, size, alignment);
    }

    /// Allocates a block that may also go earlier, once its holder is unreachable. It is for objects that users
    /// make any number of and never close.
    public synchronized MemorySegment allocateFor(Object holder, long size, long alignment) {
        if (freed) {
            throw new IllegalStateException("the owner of this memory is closed");
        }
        for (Reference<?> gone = dropped.poll(); gone instanceof Block block; gone = dropped.poll()) {
            blocks.remove(block);
            block.free();
        }
        long address = Libc.calloc.call(Math.addExact(size, alignment), 1);
        if (address == 0) {
            throw new OutOfMemoryError("calloc could not allocate " + size + " bytes");
        }
        blocks.add(new Block(holder, dropped, address));
        return RawMemory.ALL.asSlice((address + alignment - 1) & -alignment, size);
    }

    /// Frees every block. Later calls do nothing.
    public synchronized void free() {
        freed = true;
        blocks.forEach(Block::free);
        blocks.clear();
    }
}
