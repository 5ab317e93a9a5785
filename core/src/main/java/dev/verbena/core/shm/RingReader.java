package dev.verbena.core.shm;

import dev.verbena.spi.MessageLink;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;

/// Takes records from our own ring. Belongs to one thread at a time.
///
/// A record's word is checked as it was read, so the peer can change a body under us but not where it lies.
final class RingReader {
    /// Takes records, whose places are in the whole memory.
    interface Handler {
        /// As [dev.verbena.spi.LinkOwner#received].
        long onMessages(ReceiveWindow window, long from, long to, long header);

        /// Takes any other record, whose body is at an offset.
        void onRecord(int kind, long body, int length);
    }

    /// The writer learns of room only between reads, and would otherwise stand still while a full ring is read.
    private static final int BYTES_PER_READ = RingLayout.LINED.sizeOf(MessageLink.MAX_MESSAGE_SIZE);

    /// How far the reader advances before it publishes its position. A writer that has no room spins on those words, so
    /// they are written seldom. The room that is held back is too little to keep any record out.
    private static final int BYTES_PER_PUBLICATION = RingLayout.CAPACITY / 8;

    private final long base;
    private final int ringSize;
    private final RecordFormat format;
    private final ReceiveWindow window;
    private long position;
    private long published;
    private long consumed;

    /// Where the next record starts, and its header if it is a message.
    private long address;

    private long header;

    RingReader(long base, int ringSize, RecordFormat format) {
        this.ringSize = ringSize;
        this.base = base;
        this.format = format;
        window = new ReceiveWindow(format, RingLayout.CAPACITY);
        skip(0);
    }

    boolean hasRecord() {
        return (RingLayout.acquire(address) ^ header) >>> 32 == 0;
    }

    /// Hands over the next record, which [#hasRecord] has seen, and with a message those that follow it. Returns the
    /// bytes of messages.
    int read(Handler handler) {
        long word = RingLayout.acquire(address);
        int kind = (int) word >>> 24;
        int length = (int) word & 0xFF_FFFF;
        long from = address;
        long toEnd = base + RingLayout.RING + ringSize - from;
        long size = switch (kind) {
            case RingLayout.MESSAGE ->
                handler.onMessages(window, from, from + Math.min(toEnd, BYTES_PER_READ), header) - from;
            case RingLayout.WRAP -> toEnd;
            default -> format.sizeOf(length);
        };
        if (size == 0 || size > toEnd) {
            throw RingLayout.damage("a record of " + length + " bytes is more than there is room for");
        }
        skip(size);
        if (kind == RingLayout.WRAP) {
            // The writer frees a wide ring's pages only once it knows that we have left them.
            published = position - BYTES_PER_PUBLICATION;
        } else if (kind != RingLayout.MESSAGE) {
            handler.onRecord(kind, from - base + RingLayout.HEADER, length);
        }
        return kind == RingLayout.MESSAGE ? (int) size : 0;
    }

    /// Tells the writer how far we are if that has changed enough, and returns whether it did.
    boolean publish() {
        if (position - published < BYTES_PER_PUBLICATION && window.owed() < BYTES_PER_PUBLICATION) {
            return false;
        }
        published = position;
        consumed += window.owed();
        window.paid();
        RingLayout.release(base + RingLayout.READ, position);
        RingLayout.release(base + RingLayout.CONSUMED, consumed);
        return true;
    }

    private void skip(long size) {
        position += size;
        address = base + RingLayout.offsetOf(position, ringSize);
        header = RingLayout.headerOf(format, position, RingLayout.MESSAGE);
    }
}
