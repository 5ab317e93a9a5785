package dev.verbena.core.memory;

import dev.verbena.BufferPool;
import dev.verbena.Region;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/// The pool. Each buffer has one word, whose high half is the number of its lease and whose low half counts its
/// operations. The number is odd while the buffer is leased. Free buffers lie on several stacks, so that threads seldom
/// contend.
public final class DefaultBufferPool implements BufferPool {
    /// Longs from one buffer's or stack's words to the next, which keeps each on a cache line of its own.
    private static final int SPACING = 8;

    private static final int MOST_BUFFERS = 1 << 24;
    private static final int NEXT = 1;
    private static final long LOW = 0xFFFF_FFFFL;
    private static final long ONE_LEASE = 1L << 32;

    private final LocalRegion region;
    private final int bufferSize;
    private final long stride;
    private final int count;
    private final int stacks;
    private final AtomicLongArray words;

    /// One word for each stack. The low half is the index of its top buffer plus one. The high half counts changes, so
    /// that a compare-and-set with a stale value fails (the ABA problem).
    private final AtomicLongArray tops;

    private final @Nullable MemorySegment[] segments;

    public DefaultBufferPool(int bufferSize, int count, LongFunction<LocalRegion> allocator) {
        if (bufferSize < 1 || count < 1 || count > MOST_BUFFERS) {
            throw new IllegalArgumentException(
                    "a pool needs a positive buffer size, and from 1 to " + MOST_BUFFERS + " buffers");
        }
        this.bufferSize = bufferSize;
        this.count = count;
        stride = Math.ceilDiv(bufferSize, 64) * 64L;
        stacks = Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors());
        words = new AtomicLongArray(SPACING * count);
        tops = new AtomicLongArray(SPACING * (stacks + 1));
        segments = new MemorySegment[count];
        // Pools start at different numbers, so that one pool's buffer is all but sure to be refused by another.
        long first = ThreadLocalRandom.current().nextLong(1 << 29) << 33;
        for (int index = count - 1; index >= 0; index--) {
            words.setPlain(SPACING * index, first);
            push((int) ((long) index * stacks / count), index);
        }
        region = allocator.apply(stride * count);
        region.belongTo(this);
    }

    @Override
    public Region region() {
        return region;
    }

    @Override
    public int bufferSize() {
        return bufferSize;
    }

    @Override
    public long lease() {
        if (!region.lifetime().isOpen()) {
            throw new IllegalStateException("the pool is closed");
        }
        // A buffer may move to a stack that was just looked at, so all must be seen empty twice with no change.
        for (long before = -1; ; ) {
            long changes = 0;
            for (int i = 0, home = homeStack(); i < stacks; i++) {
                int place = placeOf(home + i);
                long top = tops.get(place);
                for (; (int) top != 0; top = tops.get(place)) {
                    int index = (int) top - 1;
                    if (tops.compareAndSet(
                            place, top, (top & ~LOW) + ONE_LEASE + words.getOpaque(SPACING * index + NEXT))) {
                        long leased = (words.getPlain(SPACING * index) + ONE_LEASE) & Long.MAX_VALUE;
                        words.setRelease(SPACING * index, leased);
                        return leased | index;
                    }
                }
                changes += top >>> 32;
            }
            if (changes == before) {
                return NONE;
            }
            before = changes;
        }
    }

    @Override
    public long offset(long buffer) {
        return stride * indexOf(buffer);
    }

    @Override
    public MemorySegment segment(long buffer) {
        int index = indexOf(buffer);
        MemorySegment known = segments[index];
        if (known == null) {
            known = region.segment().asSlice(stride * index, bufferSize);
            segments[index] = known;
        }
        return known;
    }

    @Override
    public void release(long buffer) {
        int index = indexOf(buffer);
        long leased = buffer & ~LOW;
        if (!words.compareAndSet(SPACING * index, leased, leased + ONE_LEASE)) {
            var _ = indexOf(buffer);
            throw new IllegalStateException("an operation still has the buffer; release it in onCompletion or later");
        }
        push(homeStack(), index);
    }

    @Override
    public void close() {
        region.close();
    }

    /// Counts an operation on each buffer of a range, or returns false if one is not leased.
    boolean lend(long offset, long length) {
        for (long at = offset - offset % stride; length > 0 && at < offset + length; at += stride) {
            if (!addLoan(SPACING * (int) (at / stride))) {
                endLoan(offset, at - offset);
                return false;
            }
        }
        return true;
    }

    void endLoan(long offset, long length) {
        for (long at = offset - offset % stride; length > 0 && at < offset + length; at += stride) {
            words.decrementAndGet(SPACING * (int) (at / stride));
        }
    }

    private boolean addLoan(int place) {
        for (long word = words.get(place); (word & ONE_LEASE) != 0; word = words.get(place)) {
            if (words.compareAndSet(place, word, word + 1)) {
                return true;
            }
        }
        return false;
    }

    private int indexOf(long buffer) {
        int index = (int) buffer;
        if (index < 0
                || index >= count
                || (buffer & ONE_LEASE) == 0
                || (words.getAcquire(SPACING * index) ^ buffer) >>> 32 != 0) {
            throw new IllegalStateException(
                    buffer == NONE
                            ? "the pool had no buffer to lease; check for NONE, and wait for a release"
                            : "the buffer is not leased: it was released already, or is another pool's");
        }
        return index;
    }

    private void push(int stack, int index) {
        int place = placeOf(stack);
        long top;
        do {
            top = tops.get(place);
            words.setOpaque(SPACING * index + NEXT, top & LOW);
        } while (!tops.compareAndSet(place, top, (top & ~LOW) + ONE_LEASE + index + 1));
    }

    private int homeStack() {
        return (int) Thread.currentThread().threadId();
    }

    /// Returns the index of a stack's word. It skips the array's first cache line, because that holds the array's
    /// length, which every thread reads.
    private int placeOf(int stack) {
        return SPACING * (1 + (stack & (stacks - 1)));
    }
}
