package dev.verbena.core.endpoint;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import dev.verbena.Message;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.spi.LittleEndian;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Hands a session's messages to its handler, and keeps those that come while it cannot take them.
///
/// Keeping a copy, not the link's buffer, lets the link go on. The link's credits bound the copies.
public final class Inbox {
    /// The one [Message] object of an endpoint.
    public static final class Delivery implements Message {
        private @Nullable MemorySegment buffer;
        private long start;
        private int length;

        @Override
        public int length() {
            var _ = buffer();
            return length;
        }

        @Override
        public byte getByte(int offset) {
            return buffer().get(JAVA_BYTE, at(offset, Byte.BYTES));
        }

        @Override
        public int getInt(int offset) {
            return buffer().get(LittleEndian.INT, at(offset, Integer.BYTES));
        }

        @Override
        public long getLong(int offset) {
            return buffer().get(LittleEndian.LONG, at(offset, Long.BYTES));
        }

        @Override
        public void copyTo(int offset, MemorySegment target, long targetOffset, int count) {
            MemorySegment.copy(buffer(), at(offset, count), target, targetOffset, count);
        }

        @Override
        public byte[] toByteArray() {
            return segment().toArray(JAVA_BYTE);
        }

        @Override
        public MemorySegment segment() {
            return buffer().asSlice(start, length);
        }

        private long at(int offset, int count) {
            return start + Objects.checkFromIndexSize(offset, count, length);
        }

        private MemorySegment buffer() {
            if (buffer == null) {
                throw new IllegalStateException("a message is valid only during its handler; copy what you keep");
            }
            return buffer;
        }
    }

    private static final int FIRST_CAPACITY = 4096;

    private final Session session;
    private final EndpointCounters counters;
    private final Delivery delivery = new Delivery();
    private boolean paused;

    /// Each kept message is its length and then its bytes, from `first` up to `end`.
    private MemorySegment kept = MemorySegment.ofArray(new byte[0]);

    private MemorySegment keptReadOnly = kept;
    private int first;
    private int end;

    Inbox(Session session) {
        this.session = session;
        counters = session.counters;
    }

    boolean isEmpty() {
        return first == end;
    }

    void setPaused(boolean paused) {
        this.paused = paused;
    }

    void receive(MemorySegment buffer, long offset, int length) {
        counters.messagesReceived++;
        counters.bytesReceived += length;
        if (first == end && mayDeliver()) {
            deliver(buffer, offset, length);
        } else {
            keep(buffer, offset, length);
        }
    }

    /// Delivers kept messages for as long as the handler takes them.
    void drain() {
        while (first < end && mayDeliver()) {
            int length = kept.get(JAVA_INT_UNALIGNED, first);
            long body = (long) first + Integer.BYTES;
            first += Integer.BYTES + length;
            deliver(keptReadOnly, body, length);
        }
    }

    private boolean mayDeliver() {
        return !paused && session.isDelivering();
    }

    private void deliver(MemorySegment buffer, long offset, int length) {
        delivery.buffer = buffer;
        delivery.start = offset;
        delivery.length = length;
        session.callbacks.message(delivery);
        delivery.buffer = null;
        session.consumed(length);
    }

    private void keep(MemorySegment buffer, long offset, int length) {
        int needed = Integer.BYTES + length;
        if (end + needed > kept.byteSize()) {
            int live = end - first;
            MemorySegment old = kept;
            if (2L * (live + needed) > kept.byteSize()) {
                kept = MemorySegment.ofArray(new byte[Math.max(FIRST_CAPACITY, 2 * (live + needed))]);
                keptReadOnly = kept.asReadOnly();
            }
            MemorySegment.copy(old, first, kept, 0, live);
            first = 0;
            end = live;
        }
        kept.set(JAVA_INT_UNALIGNED, end, length);
        MemorySegment.copy(buffer, offset, kept, (long) end + Integer.BYTES, length);
        end += needed;
    }
}
