package dev.verbena.spi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.RawMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/// Where an endpoint writes its messages: a window on a link's buffer. Belongs to the worker's thread.
///
/// The link opens and closes the window, and grants credit. One bound stands for the buffer's end, its free room
/// and the credit, so a send that fits never calls the link.
public final class RecordWriter {
    private static final VarHandle WORD = JAVA_LONG.varHandle().withInvokeExactBehavior();

    // The format's numbers are copied, to spare each send a load that the others wait for.
    private final int unit;
    private final int lengthShift;
    private final long stampScale;
    private final long alert;

    private MemorySegment buffer = MemorySegment.NULL;
    private long start;
    private long position;
    private long limit;

    /// The header, less its length, that a record at address 0 would have.
    private long headerBase;

    /// What was left when the window opened.
    private long credit;

    private long messages;
    private long bytes;

    /// Makes a writer with a closed window.
    ///
    /// @param alert for a stamped format, the address of a word whose lowest bit says that the reader sleeps
    public RecordWriter(RecordFormat format, long credit, long alert) {
        unit = format.unit();
        lengthShift = format.lengthShift();
        stampScale = format.stampScale();
        this.credit = credit;
        this.alert = alert;
    }

    public long credit() {
        return credit - (position - start);
    }

    public void grant(long more) {
        credit += more;
    }

    /// Opens the closed window, on as much of a range as there is credit for. With a stamped format the word after
    /// the range must be free too.
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    public void open(MemorySegment memory, long address, long length, long firstHeader) {
        if (buffer != memory) {
            buffer = memory;
        }
        start = address;
        position = address;
        limit = address + Math.min(length, credit);
        headerBase = firstHeader - address * stampScale;
    }

    /// Closes the window, and returns how many bytes were written since it was opened or last closed.
    public int close() {
        int written = (int) (position - start);
        credit -= written;
        start = position;
        limit = 0;
        return written;
    }

    public boolean fits(int length) {
        return position + sizeOf(length) <= limit;
    }

    public MemorySegment buffer() {
        return buffer;
    }

    /// Returns the address of the next record.
    public long position() {
        return position;
    }

    /// Makes the window look full until [#restoreLimit], or until the link opens it again. Returns the old limit.
    public long takeLimit() {
        long old = limit;
        limit = 0;
        return old;
    }

    public void restoreLimit(long old) {
        limit = old;
    }

    public int sizeOf(int length) {
        return (RecordFormat.HEADER_SIZE - 1 + length + unit) & -unit;
    }

    /// Returns the header of a message at or after the position.
    public long headerAt(long address, int length) {
        return headerBase + address * stampScale + ((long) length << lengthShift);
    }

    /// Adds the message whose bytes follow the position's header, and returns whether the link must flush at once.
    public boolean commit(int length) {
        return commit(length, sizeOf(length), 1, length);
    }

    /// Adds a run of records that is whole but for its first header. The reader sees all of it or none.
    public boolean commit(int firstLength, long size, int count, long totalLength) {
        long at = position;
        long word = headerAt(at, firstLength);
        if (stampScale == 0) {
            RecordMemory.putLong(buffer, at, word);
        } else {
            publish(at, word, at + size, word + size * stampScale);
        }
        position = at + size;

        messages += count;
        bytes += totalLength;
        return stampScale != 0 && (RawMemory.getLong(RawMemory.bounded(alert)) & 1) != 0;
    }

    /// Counts a message that was sent without being written to the window, and deducts its credit.
    public void charge(int length) {
        credit -= sizeOf(length);
        messages++;
        bytes += length;
    }

    /// Shows a stamped record to a reader that is watching its header. A stamp is a header's high half.
    public static void publish(long address, long word, long next, long nextHeader) {
        // Old bytes where the next header will go could happen to look like that header, and must then be overwritten.
        // Checking first avoids a write to that cache line in the usual case.
        if ((RawMemory.getLong(RawMemory.bounded(next)) ^ nextHeader) >>> 32 == 0) {
            RawMemory.setLong(RawMemory.bounded(next), ~nextHeader);
        }
        WORD.setRelease(RawMemory.ALL, RawMemory.bounded(address) & -Long.BYTES, word);
    }

    public long messages() {
        return messages;
    }

    public long bytes() {
        return bytes;
    }
}
