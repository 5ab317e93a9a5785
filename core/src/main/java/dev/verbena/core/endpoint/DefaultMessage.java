package dev.verbena.core.endpoint;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.Message;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/// An endpoint's one message, which shows each record in turn.
///
/// The handler's thread reads by address, since the buffer cannot go while it is in the handler. Any other goes
/// through the segment's checks.
public final class DefaultMessage implements Message {
    static final int NONE = -1;

    private MemorySegment buffer = MemorySegment.NULL;
    private long thread;
    private long address;
    private int length = NONE;

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    void enter(MemorySegment records) {
        if (buffer != records) {
            buffer = records;
        }
        thread = Thread.currentThread().threadId();
    }

    void show(long body, int size) {
        address = body;
        length = size;
    }

    /// Returns the address after the record that it shows, or that of the first record if it has shown none.
    long recordEnd(RecordFormat format) {
        return address - RecordFormat.HEADER_SIZE + (length == NONE ? 0 : format.sizeOf(length));
    }

    void leave() {
        length = NONE;
        thread = 0;
    }

    @Override
    public int length() {
        int size = length;
        if (size == NONE) {
            throw new IllegalStateException("a message is valid only during its handler; copy what you keep");
        }
        return size;
    }

    @Override
    public byte getByte(int offset) {
        return isDirect(offset, Byte.BYTES)
                ? RecordMemory.getByte(buffer, address + offset)
                : segment().get(JAVA_BYTE, offset);
    }

    @Override
    public int getInt(int offset) {
        return isDirect(offset, Integer.BYTES)
                ? RecordMemory.getInt(buffer, address + offset)
                : segment().get(LittleEndian.INT, offset);
    }

    @Override
    public long getLong(int offset) {
        return isDirect(offset, Long.BYTES)
                ? RecordMemory.getLong(buffer, address + offset)
                : segment().get(LittleEndian.LONG, offset);
    }

    @Override
    public void copyTo(int offset, MemorySegment target, long targetOffset, int count) {
        long from = start() + Objects.checkFromIndexSize(offset, count, length());
        MemorySegment.copy(buffer, from, target, targetOffset, count);
    }

    @Override
    public byte[] toByteArray() {
        return segment().toArray(JAVA_BYTE);
    }

    @Override
    public MemorySegment segment() {
        return buffer.asSlice(start(), length());
    }

    private long start() {
        return address - buffer.address();
    }

    private boolean isDirect(int offset, int count) {
        return thread == Thread.currentThread().threadId() && offset >= 0 && offset <= length - count;
    }
}
