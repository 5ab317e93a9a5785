package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.Claim;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordMemory;
import dev.verbena.spi.RecordWriter;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// An endpoint's one claim. It writes beyond the writer's position, where the peer looks only after the commit.
public final class DefaultClaim implements Claim {
    private static final long NO_MESSAGE = -1;

    private final DefaultEndpoint endpoint;
    private final Outbox outbox;
    private final RecordWriter writer;
    private @Nullable Turn turn;

    /// The id of the thread that has it open, or 0. No other thread can read its own id here, however stale its view.
    private long owner;

    private long limit;
    private boolean fitted;

    /// The addresses of the current message's record, of its next byte, and of the end of its capacity.
    private long record;

    private long cursor;
    private long end;

    private int capacity;
    private int firstLength;
    private int count;
    private int bytes;

    DefaultClaim(DefaultEndpoint endpoint, Outbox outbox, RecordWriter writer) {
        this.endpoint = endpoint;
        this.outbox = outbox;
        this.writer = writer;
    }

    @SuppressWarnings("ReferenceEquality")
    void open(Turn held, int capacity, boolean windowWasOpen) {
        long thread = Thread.currentThread().threadId();
        limit = writer.takeLimit();
        record = writer.position();
        begin(capacity);
        if (turn != held) {
            turn = held;
        }
        fitted = windowWasOpen;
        count = 0;
        bytes = 0;
        owner = thread;
        endpoint.worker.openClaims++;
    }

    boolean isOpen() {
        return owner != 0;
    }

    @Override
    public Claim putByte(byte value) {
        RecordMemory.putByte(writer.buffer(), room(Byte.BYTES), value);
        cursor += Byte.BYTES;
        return this;
    }

    @Override
    public Claim putInt(int value) {
        RecordMemory.putInt(writer.buffer(), room(Integer.BYTES), value);
        cursor += Integer.BYTES;
        return this;
    }

    @Override
    public Claim putLong(long value) {
        RecordMemory.putLong(writer.buffer(), room(Long.BYTES), value);
        cursor += Long.BYTES;
        return this;
    }

    @Override
    public Claim put(byte[] source, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, source.length);
        RecordMemory.put(writer.buffer(), room(length), source, offset, length);
        cursor += length;
        return this;
    }

    @Override
    public Claim put(MemorySegment source, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        RecordMemory.put(writer.buffer(), room(length), source, offset, length);
        cursor += length;
        return this;
    }

    @Override
    public boolean next(int capacity) {
        requireOpen();
        long size = writer.sizeOf(Outbox.checkCapacity(capacity));
        endMessage();
        if (record + size > limit) {
            return false;
        }
        begin(capacity);
        return true;
    }

    @Override
    public void commit() {
        requireOpen();
        boolean peerSleeps;
        try {
            endpoint.requireAccepting();
            endMessage();
            peerSleeps = writer.commit(firstLength, record - writer.position(), count, bytes);
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
        Turn held = release();
        try {
            outbox.committed(peerSleeps, fitted);
        } finally {
            held.exit();
        }
    }

    @Override
    public void close() {
        if (owner == Thread.currentThread().threadId()) {
            // If this claim opened the window, leave no room in it. The next message then takes the slow path as the
            // first of its window, and is sent at once.
            limit = fitted ? limit : 0;
            release().exit();
        }
    }

    private Turn release() {
        Turn held = requireNonNull(turn);
        writer.restoreLimit(endpoint.isOpen() ? limit : 0);
        owner = 0;
        endpoint.worker.openClaims--;
        return held;
    }

    private void begin(int room) {
        capacity = room;
        cursor = record + RecordFormat.HEADER_SIZE;
        end = cursor + room;
    }

    private void endMessage() {
        if (end == NO_MESSAGE) {
            return;
        }
        // Most messages fill their capacity, and then the next record need not wait for this one's cursor.
        int length = cursor == end ? capacity : (int) (cursor - record) - RecordFormat.HEADER_SIZE;
        int size = writer.sizeOf(length);
        if (count == 0) {
            firstLength = length;
        } else {
            RecordMemory.putLong(writer.buffer(), record, writer.headerAt(record, length));
        }
        record += size;
        count++;
        bytes += length;
        end = NO_MESSAGE;
    }

    private long room(int length) {
        requireOpen();
        if (cursor + length > end) {
            throw overflow(length);
        }
        return cursor;
    }

    private void requireOpen() {
        if (owner != Thread.currentThread().threadId()) {
            throw new IllegalStateException("the claim has ended, or is another thread's; claim again");
        }
    }

    private RuntimeException overflow(int length) {
        return end == NO_MESSAGE
                ? new IllegalStateException("next found no room for another message; commit, and claim again")
                : new IndexOutOfBoundsException(
                        length + " bytes do not fit the " + (end - cursor) + " that are left; claim a larger capacity");
    }
}
