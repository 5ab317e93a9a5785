package dev.verbena.core.shm;

/// Takes records from our own ring. Belongs to one thread at a time.
///
/// A record's word is read once and checked, so the peer can change a body under us but not where it lies.
final class RingReader {
    /// Takes one record, whose body is at an offset of the whole memory.
    interface Handler {
        void onRecord(int kind, long body, int length);
    }

    /// The writer learns of room only between reads, and would otherwise stand still while a full ring is read.
    private static final int BYTES_PER_READ = RingLayout.CAPACITY / 4;

    private final long base;
    private long position;
    private long arrived;
    private long consumed;

    RingReader(long base) {
        this.base = base;
    }

    boolean hasRecord() {
        return (int) (RingLayout.acquire(base + RingLayout.offsetOf(position)) >>> 32) == RingLayout.stampOf(position);
    }

    /// Hands over records, up to a limit, and returns how many there were.
    int read(Handler handler, int most) {
        int count = 0;
        for (long end = position + BYTES_PER_READ; count < most && position < end; count++) {
            long offset = RingLayout.offsetOf(position);
            long word = RingLayout.acquire(base + offset);
            if ((int) (word >>> 32) != RingLayout.stampOf(position)) {
                break;
            }
            int kind = (int) word >>> 24;
            int length = (int) word & 0xFF_FFFF;
            int size = kind == RingLayout.WRAP ? (int) (RingLayout.SIZE - offset) : RingLayout.sizeOf(length);
            arrived += kind == RingLayout.MESSAGE ? size : 0;
            if (size > RingLayout.SIZE - offset || arrived - consumed > RingLayout.CAPACITY) {
                throw RingLayout.damage("a record of " + length + " bytes is more than there is room for");
            }
            position += size;
            if (kind != RingLayout.WRAP) {
                handler.onRecord(kind, offset + RingLayout.HEADER, length);
            }
        }
        return count;
    }

    /// Says that the user is done with a message.
    void consumed(int length) {
        consumed += RingLayout.sizeOf(length);
    }

    /// Tells the writer how far we are. A writer that has no room spins on these words, so this is done seldom.
    void publish() {
        RingLayout.release(base + RingLayout.READ, position);
        RingLayout.release(base + RingLayout.CONSUMED, consumed);
    }
}
