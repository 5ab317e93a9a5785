package dev.verbena.core.shm;

import dev.verbena.ffi.RawMemory;

/// Writes records into a peer's ring. Belongs to one thread at a time.
///
/// Every address comes from our own position, so nothing that the peer writes can lead us outside the ring.
final class RingWriter {
    private final long base;
    private long position;

    /// The position up to which the ring is free, and the total size up to which messages may be sent.
    private long limit = RingLayout.CAPACITY;

    private long allowed = RingLayout.CAPACITY;
    private long sent;

    RingWriter(long base) {
        this.base = base;
    }

    /// Returns the address for a record's body, or 0 if there is no room. Nothing is sent until [#commit].
    long reserve(int length) {
        int size = RingLayout.sizeOf(length);
        int toEnd = RingLayout.CAPACITY - (int) (position & (RingLayout.CAPACITY - 1));
        int skipped = size > toEnd ? toEnd : 0;
        // The line after the record must be free too, since `commit` may write to it.
        long end = position + skipped + size + RingLayout.LINE;
        if (end > limit && end > refreshLimit()) {
            return 0;
        }
        if (skipped > 0) {
            publish(RingLayout.WRAP, 0, skipped);
        }
        return base + RingLayout.offsetOf(position) + RingLayout.HEADER;
    }

    /// Like [#reserve], but also 0 while the peer's user has too many messages still to take.
    long reserveMessage(int length) {
        long total = sent + RingLayout.sizeOf(length);
        return total > allowed && total > refreshAllowed() ? 0 : reserve(length);
    }

    void commit(int kind, int length) {
        publish(kind, length, RingLayout.sizeOf(length));
    }

    void commitMessage(int length) {
        int size = RingLayout.sizeOf(length);
        sent += size;
        publish(RingLayout.MESSAGE, length, size);
    }

    /// Returns whether the reader has moved on since this last ran out of room.
    boolean hasGainedRoom() {
        long oldLimit = limit;
        long oldAllowed = allowed;
        return refreshLimit() + refreshAllowed() != oldLimit + oldAllowed;
    }

    private void publish(int kind, int length, int size) {
        long at = position;
        long next = at + size;
        // An old body's bytes could pass for the next record's word. Looking first spares the line a write.
        long nextWord = RawMemory.bounded(base + RingLayout.offsetOf(next));
        if ((int) (RawMemory.getLong(nextWord) >>> 32) == RingLayout.stampOf(next)) {
            RawMemory.setLong(nextWord, (long) ~RingLayout.stampOf(next) << 32);
        }
        position = next;
        RingLayout.release(base + RingLayout.offsetOf(at), (long) RingLayout.stampOf(at) << 32 | kind << 24 | length);
    }

    private long refreshLimit() {
        limit = checked(RingLayout.acquire(base + RingLayout.READ), limit, position) + RingLayout.CAPACITY;
        return limit;
    }

    private long refreshAllowed() {
        allowed = checked(RingLayout.acquire(base + RingLayout.CONSUMED), allowed, sent) + RingLayout.CAPACITY;
        return allowed;
    }

    private static long checked(long count, long oldLimit, long most) {
        if (count < oldLimit - RingLayout.CAPACITY || count > most) {
            throw RingLayout.damage("it claims to have read " + count + " of " + most + " bytes");
        }
        return count;
    }
}
