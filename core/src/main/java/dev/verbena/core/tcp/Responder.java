package dev.verbena.core.tcp;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.Verdict;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.wire.Payload;
import dev.verbena.spi.LittleEndian;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Carries out a peer's reads, writes and atomics, checking each against the range that it names.
final class Responder {

    /// A request that has no result yet. The share may close at any moment, even half-way through it.
    private final class Answer implements Payload {
        RangeTable.@Nullable Range range;
        int status;
        long value;
        long offset;
        /// How many bytes a read still has to hand to the writer.
        int dataDue;

        boolean streaming;

        @Override
        public @Nullable MemorySegment pin() {
            if (status != Verdict.OK) {
                return null;
            }
            if (range != null && range.pin()) {
                return range.memory;
            }
            status = Verdict.NO_SUCH_SHARE;
            return null;
        }

        @Override
        public void unpin() {
            requireNonNull(range).unpin();
        }

        @Override
        public void finished() {
            streaming = false;
            owner.needsFlush();
        }
    }

    private final StreamOwner owner;
    private final RangeTable device;
    private final FrameWriter writer;
    private final Answer[] ring = new Answer[DataFrames.MAX_REQUESTS];
    private int oldest;
    private int next;

    Responder(StreamOwner owner, RangeTable device) {
        this.owner = owner;
        this.device = device;
        writer = owner.writer();
        Arrays.setAll(ring, _ -> new Answer());
    }

    void onRequest(int type, int slot, MemorySegment buffer, long body) {
        long operand = buffer.get(LittleEndian.LONG, body + DataFrames.OPERAND);
        boolean atomic = type != DataFrames.READ && type != DataFrames.WRITE;
        long length = atomic ? Long.BYTES : operand;
        if (next - oldest == ring.length || length < 1 || length > DataFrames.MAX_PIECE) {
            throw Frames.violation("too many requests, or one of " + length + " bytes");
        }
        Answer answer = at(next++);
        answer.range = device.find(slot, buffer.get(LittleEndian.LONG, body + DataFrames.SECRET));
        answer.offset = buffer.get(LittleEndian.LONG, body + DataFrames.OFFSET);
        answer.status = Verdict.on(answer.range, answer.offset, length, type != DataFrames.READ, atomic);
        answer.value = 0;
        answer.dataDue = type == DataFrames.READ && answer.status == Verdict.OK ? (int) length : 0;
        answer.streaming = type == DataFrames.WRITE;
        if (answer.streaming) {
            owner.reader().expect(answer, answer.offset, (int) length);
            return;
        }
        if (atomic) {
            applyAtomic(answer, type, operand, buffer.get(LittleEndian.LONG, body + DataFrames.EXPECTED));
        }
        owner.needsFlush();
    }

    /// Writes the answers that are ready, as far as there is room.
    void answer() {
        for (; oldest != next; oldest++) {
            Answer answer = at(oldest);
            if (answer.dataDue > 0 && writer.reserve(0, answer.dataDue) >= 0) {
                int length = answer.dataDue;
                answer.dataDue = 0;
                answer.streaming = true;
                writer.commit(DataFrames.DATA, length, 0);
                writer.attach(answer, answer.offset, length);
            }
            long body = writer.reserve(Long.BYTES);
            if (answer.dataDue > 0 || answer.streaming || body < 0) {
                return;
            }
            writer.bytes().set(LittleEndian.LONG, body, answer.value);
            writer.commit(DataFrames.RESULT, answer.status, Long.BYTES);
            answer.range = null;
        }
    }

    private static void applyAtomic(Answer answer, int type, long operand, long expected) {
        MemorySegment memory = answer.pin();
        if (memory == null) {
            return;
        }
        try {
            answer.value =
                    Verdict.applyAtomic(memory, answer.offset, type == DataFrames.FETCH_AND_ADD, operand, expected);
        } finally {
            answer.unpin();
        }
    }

    private Answer at(int index) {
        return ring[index & (ring.length - 1)];
    }
}
