package dev.verbena.core.stream;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/// A queue of bytes, in a ring that grows. It is on the heap, because it may be read after its worker has closed.
final class UnreadBytes {
    private static final byte[] NONE = {};
    private static final int SMALLEST = 256;

    /// An empty ring that is larger is held only weakly, so a busy stream reuses it and an idle one loses it.
    private static final int LARGEST_KEPT = 4096;

    private byte[] ring = NONE;
    private @Nullable WeakReference<byte[]> spare;
    private int first;
    private int size;

    int size() {
        return size;
    }

    void add(MemorySegment source, long offset, int length) {
        if (length > ring.length - size) {
            grow(size + length);
        }
        int end = (first + size) & (ring.length - 1);
        int head = Math.min(length, ring.length - end);
        MemorySegment.copy(source, JAVA_BYTE, offset, ring, end, head);
        if (head < length) {
            MemorySegment.copy(source, JAVA_BYTE, offset + head, ring, 0, length - head);
        }
        size += length;
    }

    /// Moves out up to a number of bytes, and returns how many.
    int remove(MemorySegment target, long offset, int most) {
        int length = Math.min(most, size);
        peek(target, offset, length);
        first = (first + length) & (ring.length - 1);
        size -= length;
        if (size == 0) {
            clear();
        }
        return length;
    }

    void clear() {
        first = 0;
        size = 0;
        ring = ring.length > LARGEST_KEPT ? NONE : ring;
    }

    private void peek(MemorySegment target, long offset, int length) {
        int head = Math.min(length, ring.length - first);
        MemorySegment.copy(ring, first, target, JAVA_BYTE, offset, head);
        if (head < length) {
            MemorySegment.copy(ring, 0, target, JAVA_BYTE, offset + head, length - head);
        }
    }

    private void grow(int needed) {
        byte[] larger = spare == null ? null : spare.get();
        if (larger == null || larger.length < needed) {
            larger = new byte[Math.max(SMALLEST, Integer.highestOneBit(needed - 1) << 1)];
            spare = new WeakReference<>(larger);
        }
        peek(MemorySegment.ofArray(larger), 0, size);
        ring = larger;
        first = 0;
    }
}
