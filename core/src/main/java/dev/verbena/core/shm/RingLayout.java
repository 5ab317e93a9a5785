package dev.verbena.core.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.TransportException;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.RecordFormat;
import java.lang.invoke.VarHandle;

/// One direction's shared memory: a page of words, each on lines of its own, and then a ring of records.
///
/// A record starts with one word: its stamp, its kind and its length. The stamp follows from its position, so the
/// reader waits on that word alone.
final class RingLayout {
    static final String PURPOSE = "ring";
    static final int HEADER = RecordFormat.HEADER_SIZE;

    /// Small messages share cache lines, whose journey between the cores is most of their cost.
    static final RecordFormat PACKED = formatOf(8);

    /// The first release starts each record on a line.
    static final RecordFormat LINED = formatOf(64);

    /// The credit, which is how much a paused reader may have to keep, and the part of a ring that most links use.
    static final int CAPACITY = 256 << 10;

    /// A ring's size since the second release. Only a [fast stream][WideRings] goes beyond the capacity.
    static final int WIDE = 4 << 20;

    static final int RING = 4096;

    /// The offsets of the two words that the reader writes: its position, and the total size of the messages that its
    /// user is done with.
    static final int READ = 0;

    static final int CONSUMED = 8;

    /// The [SleepFlag].
    static final int WANTS = 128;

    /// The two words of the [CopyWatch].
    static final int COPYING = 256;

    static final int ENDED = 384;

    static final int MESSAGE = 1;
    static final int GREETING = 2;
    static final int REQUEST = 3;
    static final int REPLY = 4;

    /// Says that the next record is at the ring's start.
    static final int WRAP = 5;

    private static final VarHandle WORD = JAVA_LONG.varHandle().withInvokeExactBehavior();

    private RingLayout() {}

    /// Returns where a position lies in the whole memory.
    static long offsetOf(long position, int ringSize) {
        return RING + (position & (ringSize - 1));
    }

    /// Returns a record's header, less its length. Memory starts as zeros, so the first stamp is 1.
    static long headerOf(RecordFormat format, long position, int kind) {
        return (position + format.unit()) * format.stampScale() | kind << 24;
    }

    private static RecordFormat formatOf(int unit) {
        return new RecordFormat(unit, 0, (1L << 32) / unit);
    }

    static long acquire(long address) {
        return (long) WORD.getAcquire(RawMemory.ALL, RawMemory.bounded(address));
    }

    static void release(long address, long value) {
        WORD.setRelease(RawMemory.ALL, RawMemory.bounded(address), value);
    }

    static long getVolatile(long address) {
        return (long) WORD.getVolatile(RawMemory.ALL, RawMemory.bounded(address));
    }

    static long exchange(long address, long value) {
        return (long) WORD.getAndSet(RawMemory.ALL, address, value);
    }

    static void setBits(long address, long bits) {
        var _ = (long) WORD.getAndBitwiseOr(RawMemory.ALL, address, bits);
    }

    static TransportException damage(String what) {
        return new TransportException(TransportException.Kind.PROTOCOL, "the peer damaged the shared memory: " + what);
    }
}
