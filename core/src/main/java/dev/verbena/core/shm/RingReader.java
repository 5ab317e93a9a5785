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
    private static final int BYTES_PER_READ = Layout.CAPACITY / 4;

    private final long base;
    private long position;
    private long arrived;
    private long consumed;

    RingReader(long base) {
        this.base = base;
    }

    boolean hasRecord() {
        return (int) (Layout.acquire(base + Layout.offsetOf(position)) >>> 32) == Layout.stampOf(position);
    }

    /// Hands over records, up to a limit, and returns how many there were.
    int read(Handler handler, int most) {
        int count = 0;
        for (long end = position + BYTES_PER_READ; count < most && position < end; count++) {
            long offset = Layout.offsetOf(position);
            long word = Layout.acquire(base + offset);
            if ((int) (word >>> 32) != Layout.stampOf(position)) {
                break;
            }
            int kind = (int) word >>> 24;
            int length = (int) word & 0xFF_FFFF;
            int size = kind == Layout.WRAP ? (int) (Layout.SIZE - offset) : Layout.sizeOf(length);
            arrived += kind == Layout.MESSAGE ? size : 0;
            if (size > Layout.SIZE - offset || arrived - consumed > Layout.CAPACITY) {
                throw Layout.damage("a record of " + length + " bytes is more than there is room for");
            }
            position += size;
            if (kind != Layout.WRAP) {
                handler.onRecord(kind, offset + Layout.HEADER, length);
            }
        }
        return count;
    }

    /// Says that the user is done with a message.
    void consumed(int length) {
        consumed += Layout.sizeOf(length);
    }

    /// Tells the writer how far we are. A writer that has no room spins on these words, so this is done seldom.
    void publish() {
        Layout.release(base + Layout.READ, position);
        Layout.release(base + Layout.CONSUMED, consumed);
    }
}
