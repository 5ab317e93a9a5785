package dev.verbena.core.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.TransportException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
    @AutoClose
    private final Arena arena = Arena.ofConfined();

    private final MemorySegment memory = arena.allocate(RingLayout.SIZE, 4096);
    private RingWriter writer = new RingWriter(memory.address());
    private RingReader reader = new RingReader(memory.address());

    private boolean send(byte[] message) {
        long body = writer.reserveMessage(message.length);
        if (body != 0) {
            MemorySegment.copy(message, 0, memory, JAVA_BYTE, body - memory.address(), message.length);
            writer.commitMessage(message.length);
        }
        return body != 0;
    }

    private int takeAll() {
        return read((_, _, length) -> reader.consumed(length), Integer.MAX_VALUE);
    }

    private int read(RingReader.Handler handler, int most) {
        int count = reader.read(handler, most);
        reader.publish();
        return count;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void messagesOfAnySizeArriveWholeAndInOrderOverManyLaps(int seed) {
        Random random = new Random(seed);
        Queue<byte[]> sent = new ArrayDeque<>();
        RingReader.Handler check = (_, body, length) -> {
            assertThat(Arrays.mismatch(memory.asSlice(body, length).toArray(JAVA_BYTE), sent.remove()))
                    .isEqualTo(-1);
            reader.consumed(length);
        };
        for (int step = 0; step < 4000; step++) {
            byte[] message = new byte[random.nextInt(1 + (1 << random.nextInt(17)))];
            random.nextBytes(message);
            if (send(message)) {
                sent.add(message);
            } else {
                assertThat(sent).as("what fills a ring that refused").isNotEmpty();
            }
            read(check, random.nextInt(40) == 0 ? random.nextInt(80) : 0);
        }
        while (reader.hasRecord()) {
            read(check, Integer.MAX_VALUE);
        }
        assertThat(sent).isEmpty();
    }

    @Test
    void anOldBodyThatImitatesTheNextLapsRecordsIsNotTakenForThem() {
        byte[] imitation = new byte[4096 - RingLayout.HEADER];
        for (int line = RingLayout.LINE; line < 4096; line += RingLayout.LINE) {
            long word = (long) RingLayout.stampOf(RingLayout.CAPACITY + line) << 32 | RingLayout.MESSAGE << 24;
            MemorySegment.ofArray(imitation).set(JAVA_LONG.withByteAlignment(1), line - RingLayout.HEADER, word);
        }
        send(imitation);
        takeAll();
        for (int i = 0; i < RingLayout.CAPACITY / RingLayout.LINE; i++) {
            assertThat(send(new byte[1])).isTrue();
            assertThat(takeAll()).isOne();
        }
    }

    @Test
    void messagesThatWereReadButNotConsumedHoldBackOnlyMessages() {
        int held = 0;
        for (; send(new byte[1000]); held++) {
            read((_, _, _) -> {}, 1);
        }
        assertThat(held).isEqualTo(RingLayout.CAPACITY / RingLayout.sizeOf(1000));
        assertThat(writer.reserve(1000)).isNotZero();
        reader.consumed(1000);
        reader.publish();
        assertThat(writer.hasGainedRoom()).isTrue();
        assertThat(send(new byte[1000])).isTrue();
    }

    @Test
    void aScribbledWordNeverLeadsTheReaderOutsideTheRing() {
        Random random = new Random(4);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            memory.fill((byte) 0);
            writer = new RingWriter(memory.address());
            reader = new RingReader(memory.address());
            int length = random.nextInt(RingLayout.CAPACITY - 2 * RingLayout.LINE);
            send(new byte[length]);
            takeAll();
            long next = RingLayout.sizeOf(length);
            memory.set(
                    JAVA_LONG,
                    RingLayout.offsetOf(next),
                    (long) RingLayout.stampOf(next) << 32
                            | random.nextInt(8) << 24
                            | random.nextInt(1 << random.nextInt(25)));
            try {
                reader.read(
                        (_, body, size) ->
                                assertThat(body + size).isBetween((long) RingLayout.RING, (long) RingLayout.SIZE),
                        1);
            } catch (TransportException damage) {
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, RingLayout.CAPACITY + 1, Long.MAX_VALUE})
    void aReaderCannotClaimWhatWasNotWritten(long claim) {
        send(new byte[8]);
        memory.set(JAVA_LONG, RingLayout.READ, claim);
        assertThatThrownBy(writer::hasGainedRoom).hasMessageContaining("the peer damaged the shared memory");
    }
}
