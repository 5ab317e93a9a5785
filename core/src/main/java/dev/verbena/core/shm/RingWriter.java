package dev.verbena.core.shm;

import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordWriter;

/// Writes records into a peer's ring, and lends stretches of it to the endpoint. Belongs to one thread at a time.
///
/// Every address comes from our own position, so nothing that the peer writes can lead us outside the ring.
final class RingWriter {
    /// A claim hides its messages until it is committed, so a longer window would keep the reader waiting.
    private static final int WINDOW = 16 << 10;

    private static final int SMALL = 64;
    private static final int LINE = 64;

    final RecordWriter messages;

    private final long base;
    private final int ringSize;
    private final RecordFormat format;
    private final Runnable atEndOfLap;

    /// How much of the ring a lap uses before it wraps.
    private int span = RingLayout.CAPACITY;

    /// How far the ring has been written, not counting the messages in the endpoint's open window.
    private long position;

    /// The reader's two words, as they were last seen.
    private long read;

    private long consumed;

    /// Whether either of the reader's words has changed since [#hasGainedRoom] last reported a change. It is remembered
    /// because a send may be the first to see the change.
    private boolean moved;

    /// Takes what to run before a short lap wraps, which may call [#widen].
    RingWriter(long base, int ringSize, RecordFormat format, Runnable atEndOfLap) {
        this.ringSize = ringSize;
        this.atEndOfLap = atEndOfLap;
        this.base = base;
        this.format = format;
        messages = new RecordWriter(format, RingLayout.CAPACITY, base + RingLayout.WANTS);
    }

    /// Opens the endpoint's window, unless the ring is full or the peer's user has too many messages still to take.
    ///
    /// @param streaming whether the window is likely to be filled at once
    boolean lend(int size, boolean streaming) {
        reclaim();
        if ((messages.credit() < size && refreshCredit() < size) || !makeRoom(size)) {
            return false;
        }
        long free = Math.min(toEnd(), read + ringSize - position) - format.unit();
        long start = base + RingLayout.offsetOf(position, ringSize);
        long length = Math.clamp(WINDOW, size, free);
        if (streaming && size <= SMALL) {
            takeLines(start, length);
        }
        messages.open(RawMemory.ALL, start, length, RingLayout.headerOf(format, position, RingLayout.MESSAGE));
        return true;
    }

    /// Closes the endpoint's window.
    void reclaim() {
        position += messages.close();
    }

    /// Returns the address for another record's body, or 0 if there is no room. Nothing is sent until [#commit].
    long reserve(int length) {
        reclaim();
        return makeRoom(format.sizeOf(length)) ? base + RingLayout.offsetOf(position, ringSize) + RingLayout.HEADER : 0;
    }

    void commit(int kind, int length) {
        publish(kind, length, format.sizeOf(length));
    }

    long position() {
        return position;
    }

    void widen() {
        span = ringSize;
    }

    /// Goes back to short laps, and returns whether the reader has left the rest of the ring. Call it until it has.
    boolean narrow() {
        reclaim();
        span = RingLayout.CAPACITY;
        if (toEnd() <= 0 && !wrap(0, true)) {
            return false;
        }
        return refreshRead() >= position - offset();
    }

    /// Returns whether the reader has moved on since the last call.
    boolean hasGainedRoom() {
        reclaim();
        refreshRead();
        refreshCredit();
        boolean gained = moved;
        moved = false;
        return gained;
    }

    /// The word after a record must be free too, since publishing may write to it. So no record ends with the ring.
    private boolean makeRoom(int size) {
        if (size >= toEnd() && span < ringSize) {
            atEndOfLap.run();
        }
        return wrap(size, size >= toEnd());
    }

    /// Returns whether a record has room, at the start of the next lap if that is wanted.
    private boolean wrap(int size, boolean wanted) {
        int skipped = wanted ? ringSize - offset() : 0;
        long needed = position + skipped + size + format.unit() - ringSize;
        if (needed > read && needed > refreshRead()) {
            return false;
        }
        if (skipped > 0) {
            publish(RingLayout.WRAP, 0, skipped);
        }
        return true;
    }

    /// A small send makes so many other stores that the core waits for only a line or two of the ring at a time. A
    /// store to each line, back to back, fetches them all together.
    private void takeLines(long start, long length) {

        for (long line = (start + LINE) & -LINE; line < start + length; line += LINE) {
            RawMemory.setLong(RawMemory.bounded(line), 0);
        }
    }

    private int toEnd() {
        return span - offset();
    }

    private int offset() {
        return (int) position & (ringSize - 1);
    }

    private void publish(int kind, int length, int size) {
        long next = position + size;
        RecordWriter.publish(
                base + RingLayout.offsetOf(position, ringSize),
                RingLayout.headerOf(format, position, kind) | length,
                base + RingLayout.offsetOf(next, ringSize),
                RingLayout.headerOf(format, next, kind));
        position = next;
    }

    private long refreshRead() {
        long now = checked(RingLayout.acquire(base + RingLayout.READ), read, position);
        moved |= now != read;
        read = now;
        return read;
    }

    private long refreshCredit() {
        long sent = consumed + RingLayout.CAPACITY - messages.credit();
        long now = checked(RingLayout.acquire(base + RingLayout.CONSUMED), consumed, sent);
        moved |= now != consumed;
        messages.grant(now - consumed);
        consumed = now;
        return messages.credit();
    }

    private static long checked(long count, long least, long most) {
        if (count < least || count > most) {
            throw RingLayout.damage("it claims to have read " + count + " of " + most + " bytes");
        }
        return count;
    }
}
