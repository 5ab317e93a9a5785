package dev.verbena.core.endpoint;

import dev.verbena.core.wire.BufferPool;
import dev.verbena.spi.LittleEndian;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/// The messages that came while an endpoint could not take them. The link's credit bounds them.
///
/// They are copied, so that the link can go on. The copies lie in the worker's buffers, outside the heap, and each
/// buffer goes back as soon as it is empty.
final class Backlog {
    private static final int END_OF_BUFFER = -1;

    private final BufferPool pool;
    private final ArrayDeque<BufferPool.Buffer> buffers = new ArrayDeque<>(0);

    /// Each message is its length and then its bytes, from `first` in the first buffer up to `end` in the last.
    private long first;

    private long end;
    private int count;

    Backlog(BufferPool pool) {
        this.pool = pool;
    }

    boolean isEmpty() {
        return count == 0;
    }

    void add(MemorySegment source, long offset, int length) {
        if (buffers.isEmpty() || end + 2 * Integer.BYTES + length > BufferPool.BUFFER_SIZE) {
            if (!buffers.isEmpty()) {
                buffers.getLast().bytes().set(LittleEndian.INT, end, END_OF_BUFFER);
            }
            buffers.add(pool.take());
            end = 0;
        }
        MemorySegment last = buffers.getLast().bytes();
        last.set(LittleEndian.INT, end, length);
        MemorySegment.copy(source, offset, last, end + Integer.BYTES, length);
        end += Integer.BYTES + length;
        count++;
    }

    /// Shows the oldest message. Its bytes stay until the next call of this or of [#clear].
    int peek(DefaultMessage view) {
        if (buffers.getFirst().bytes().get(LittleEndian.INT, first) == END_OF_BUFFER) {
            pool.give(buffers.removeFirst());
            first = 0;
        }
        MemorySegment oldest = buffers.getFirst().readOnly();
        int length = oldest.get(LittleEndian.INT, first);
        view.enter(oldest);
        view.show(oldest.address() + first + Integer.BYTES, length);
        return length;
    }

    /// Takes the message that [#peek] showed.
    void remove(int length) {
        first += Integer.BYTES + length;
        count--;
    }

    void clear() {
        count = 0;
        first = 0;
        while (!buffers.isEmpty()) {
            pool.give(buffers.removeFirst());
        }
    }
}
