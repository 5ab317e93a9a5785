package dev.verbena.core.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.TransportException;
import dev.verbena.ffi.RawMemory;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordWriter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(booleans = {true, false})
class RingTest {
    @AutoClose
    private final Arena arena = Arena.ofConfined();

    private final MemorySegment memory = arena.allocate(RingLayout.RING + RingLayout.WIDE, 4096);
    private final RecordFormat format;
    private final int ringSize;
    private final Queue<byte[]> arrived = new ArrayDeque<>();
    private RingWriter writer;
    private RingReader reader;
    private ReceiveWindow window;
    private boolean consuming = true;

    /// Takes one message at a time, and keeps other records' bodies as if they were messages.
    private final RingReader.Handler handler = new RingReader.Handler() {
        @Override
        public long onMessages(ReceiveWindow credit, long from, long to, long header) {
            window = credit;
            long length = RawMemory.getLong(from) ^ header;
            assertThat(to).isLessThanOrEqualTo(memory.address() + RingLayout.RING + ringSize);
            if (length >>> 24 != 0 || format.sizeOf((int) length) > Math.min(to - from, credit.unspent())) {
                return from;
            }
            onRecord(RingLayout.MESSAGE, from - memory.address() + RingLayout.HEADER, (int) length);
            credit.arrived(format.sizeOf((int) length));
            credit.consumed(consuming ? format.sizeOf((int) length) : 0);
            return from + format.sizeOf((int) length);
        }

        @Override
        public void onRecord(int kind, long body, int length) {
            arrived.add(memory.asSlice(body, length).toArray(JAVA_BYTE));
        }
    };

    RingTest(boolean packed) {
        format = packed ? RingLayout.PACKED : RingLayout.LINED;
        ringSize = packed ? RingLayout.WIDE : RingLayout.CAPACITY;
        reset();
    }

    private void reset() {
        memory.asSlice(0, RingLayout.RING + RingLayout.CAPACITY).fill((byte) 0);
        writer = new RingWriter(memory.address(), ringSize, format, () -> {});
        reader = new RingReader(memory.address(), ringSize, format);
    }

    private boolean send(byte[] message) {
        RecordWriter out = writer.messages;
        if (!out.fits(message.length)
                && !writer.lend(format.sizeOf(message.length), arrived.isEmpty() && message.length % 2 == 0)) {
            return false;
        }
        RawMemory.setBytes(out.position() + RingLayout.HEADER, message);
        out.commit(message.length);
        return true;
    }

    private boolean request(byte[] body) {
        long at = writer.reserve(body.length);
        if (at != 0) {
            RawMemory.setBytes(at, body);
            writer.commit(RingLayout.REQUEST, body.length);
        }
        return at != 0;
    }

    private int read(int most) {
        int before = arrived.size();
        for (int i = 0; i < most && reader.hasRecord(); i++) {
            reader.read(handler);
        }
        reader.publish();
        return arrived.size() - before;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void recordsOfAnySizeArriveWholeAndInOrderOverManyLaps(int seed) {
        Random random = new Random(seed);
        Queue<byte[]> sent = new ArrayDeque<>();
        for (int step = 0; step <= 4000; step++) {
            if (random.nextInt(400) == 0) {
                writer.widen();
            } else if (random.nextInt(400) == 0 && writer.narrow()) {
                // As the kernel would, once the pages are given back.
                memory.asSlice(RingLayout.RING + RingLayout.CAPACITY).fill((byte) 0);
            }
            byte[] message = new byte[random.nextInt(1 + (1 << random.nextInt(17)))];
            random.nextBytes(message);
            if (random.nextInt(5) == 0 ? request(message) : send(message)) {
                sent.add(message);
            } else {
                assertThat(!sent.isEmpty() || reader.hasRecord())
                        .as("a ring that refused has records")
                        .isTrue();
            }
            read(step == 4000 ? Integer.MAX_VALUE : random.nextInt(40) == 0 ? random.nextInt(80) : 0);
            while (!arrived.isEmpty()) {
                assertThat(Arrays.mismatch(arrived.remove(), sent.remove())).isEqualTo(-1);
            }
        }
        assertThat(sent).isEmpty();
    }

    @Test
    void anOldBodyThatImitatesTheNextLapsRecordsIsNotTakenForThem() {
        byte[] imitation = new byte[4096 - RingLayout.HEADER];
        for (int at = format.unit(); at < 4096; at += format.unit()) {
            long word = RingLayout.headerOf(format, ringSize + at, RingLayout.MESSAGE);
            MemorySegment.ofArray(imitation).set(LittleEndian.LONG, at - RingLayout.HEADER, word);
        }
        send(imitation);
        read(1);
        for (int i = 0; i < RingLayout.CAPACITY / format.sizeOf(1); i++) {
            assertThat(i % 3 == 0 ? request(new byte[1]) : send(new byte[1])).isTrue();
            assertThat(read(Integer.MAX_VALUE)).isOne();
        }
    }

    @Test
    void messagesThatWereReadButNotConsumedHoldBackOnlyMessages() {
        consuming = false;
        int held = 0;
        for (; send(new byte[1000]); held++) {
            read(2);
        }

        assertThat(held).isEqualTo(RingLayout.CAPACITY / format.sizeOf(1000));
        assertThat(writer.reserve(1000)).isNotZero();
        window.consumed(held * format.sizeOf(1000));
        reader.publish();
        assertThat(writer.hasGainedRoom()).isTrue();
        assertThat(send(new byte[1000])).isTrue();
    }

    @Test
    void aScribbledWordNeverLeadsTheReaderOutsideTheRing() {
        Random random = new Random(4);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            reset();
            int length = random.nextInt(RingLayout.CAPACITY - 256);
            request(new byte[length]);
            read(1);
            long next = format.sizeOf(length);
            long word = RingLayout.headerOf(format, next, random.nextInt(8)) | random.nextInt(1 << random.nextInt(25));
            memory.set(JAVA_LONG, RingLayout.offsetOf(next, ringSize), word);
            try {
                read(1);
            } catch (TransportException damage) {
                refused++;
            }
            arrived.clear();
        }
        assertThat(refused).isPositive();
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, RingLayout.CAPACITY + 1, Long.MAX_VALUE})
    void aReaderCannotClaimWhatWasNotWritten(long claim) {
        send(new byte[8]);
        for (int word : new int[] {RingLayout.READ, RingLayout.CONSUMED}) {
            memory.set(JAVA_LONG, word, claim);
            assertThatThrownBy(writer::hasGainedRoom).hasMessageContaining("the peer damaged the shared memory");
            memory.set(JAVA_LONG, word, 0);
        }
    }
}
