package dev.verbena.core.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.wire.BufferPool.Buffer;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.RecordWriter;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/// Gathers frames for a socket. Belongs to the worker's thread.
///
/// A write error only silences the writer. The reader ends the connection, because it may first find
/// the peer's own account of what went wrong.
public final class FrameWriter {
    /// Payloads up to this size are copied, which is cheaper than a system call of their own.
    private static final int COPY_LIMIT = 16 << 10;

    private static final int MOST_WAITING_FRAMES = 1 << 17;
    private static final MemorySegment ZEROS = Arena.ofAuto().allocate(COPY_LIMIT);

    private record Waiting(int type, int argument, MemorySegment body) {}

    private final TcpSocket socket;
    private final BufferPool pool;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();

    private @Nullable Buffer buffer;

    /// The writer whose window is open on the end of the buffer. Its window is closed when anything else needs the
    /// buffer.
    private @Nullable RecordWriter borrower;

    private int sent;
    private int end;
    private boolean blocked;
    private boolean refused;
    private boolean sealed;
    private @Nullable IOException failure;

    /// The one payload in progress, which belongs at `payloadAt` in the buffer.
    private @Nullable Payload payload;

    private int payloadAt;
    private long payloadOffset;
    private int payloadLeft;

    /// Starts with the preamble, unless another writer has sent it.
    public FrameWriter(TcpSocket socket, BufferPool pool, boolean sendPreamble) {
        this.socket = socket;
        this.pool = pool;
        if (sendPreamble) {
            MemorySegment out = bytes();
            MemorySegment.copy(Frames.MAGIC, 0, out, JAVA_BYTE, 0, Frames.MAGIC.length);
            out.set(JAVA_BYTE, Frames.MAGIC.length, (byte) Frames.VERSION);
            end = Frames.HEADER_SIZE;
        }
    }

    /// Queues a frame that must not be refused. It leaves the buffer alone, since a claim may be open there.
    public void control(int type, int argument, Encoder body) {
        if (waiting.size() == MOST_WAITING_FRAMES) {
            throw Frames.violation("it keeps asking without reading the answers");
        }
        if (!sealed) {
            waiting.add(new Waiting(type, argument, MemorySegment.ofArray(body.toBytes())));
        }
    }

    /// Refuses all later frames. Unread bytes would turn the peer's close into a reset.
    public void seal() {
        sealed = true;
    }

    /// Returns where a frame's body goes in [#bytes], or -1 if there is no room.
    public long reserve(int length) {
        return reserve(length, 0);
    }

    /// Like [#reserve(int)], for a frame that [#attach] follows.
    public long reserve(int length, int payloadLength) {
        reclaim();
        moveWaitingFrames();
        boolean room = payloadLength <= COPY_LIMIT ? fits(length + payloadLength) : fits(length) && payload == null;
        if (room && !sealed && waiting.isEmpty()) {
            return (long) end + Frames.HEADER_SIZE;
        }
        refused = true;
        return -1;
    }

    /// Opens a writer's window on the end of the buffer, unless a frame of the given size has no room there.
    ///
    /// @param most how long the window should be, if that is more than the frame
    public boolean lend(RecordWriter records, int size, int most, int type) {
        if (reserve(size - Frames.HEADER_SIZE) < 0) {
            return false;
        }
        MemorySegment out = bytes();
        borrower = records;
        records.open(out, out.address() + end, Math.clamp(most, size, BufferPool.BUFFER_SIZE - end), type);
        return true;
    }

    /// Returns whether the buffer has drained since a frame was refused. It returns true only once for each refusal.
    public boolean hasRoomAgain() {
        boolean again = refused && end == 0;
        refused &= !again;
        return again;
    }

    public MemorySegment bytes() {
        if (buffer == null) {
            buffer = pool.take();
        }
        return buffer.bytes();
    }

    /// Adds the frame whose body was just written.
    public void commit(int type, int argument, int length) {
        MemorySegment out = bytes();
        out.set(LittleEndian.INT, end, type | length << 8);
        out.set(LittleEndian.INT, end + 4L, argument);
        end += Frames.HEADER_SIZE + length;
    }

    /// Adds a payload after the frame just committed.
    public void attach(Payload source, long offset, int length) {
        if (length > COPY_LIMIT) {
            payload = source;
            payloadAt = end;
            payloadOffset = offset;
            payloadLeft = length;
            return;
        }
        if (!source.copyTo(offset, bytes(), end, length)) {
            MemorySegment.copy(ZEROS, 0, bytes(), end, length);
        }
        end += length;
        source.finished();
    }

    /// Returns whether the socket is full, in which case the poller will report when it no longer is.
    public boolean isBlocked() {
        return blocked;
    }

    public boolean isEmpty() {
        reclaim();
        return end == 0 && waiting.isEmpty();
    }

    /// Returns the error that silenced the writer, if any.
    public @Nullable IOException failure() {
        return failure;
    }

    /// Writes what the socket takes.
    public void flush() {
        reclaim();
        moveWaitingFrames();
        try {
            while (end > 0 && failure == null && writeBuffer()) {
                releaseBuffer();
                moveWaitingFrames();
            }
        } catch (IOException e) {
            failure = e;
            sealed = true;
        }
        boolean full = end > 0 && failure == null;
        if (full != blocked) {
            blocked = full;
            socket.wantWrite(full);
        }
    }

    /// Returns whether [#flushWithTail] would probably find room in the socket.
    public boolean takesTail() {
        return !blocked && payload == null && failure == null;
    }

    /// Flushes when the last frame's body is still in the user's memory. Only what the socket leaves is copied.
    public void flushWithTail(MemorySegment source, long offset, int length) {
        reclaim();
        int tail = end - length;
        int taken = 0;
        IOException doubted = null;
        try {
            if (writeUpTo(tail, true)) {
                taken = socket.writeBorrowed(source, offset, length);
                sent += taken;
            }
        } catch (IOException e) {
            doubted = e;
        }
        if (taken < length) {
            MemorySegment.copy(source, offset + taken, bytes(), (long) tail + taken, length - taken);
        }
        flush();
        // A socket reports its real error only once, so the first write's error is the one to keep. That errno may be
        // wrong, so it is believed only if the second write has failed too.
        if (failure != null && doubted != null) {
            failure = doubted;
        }
    }

    /// Writes frames from the user's memory in one system call, unless anything waits before them. Returns how many
    /// have begun to leave. Only the rest of the last of those is copied.
    public int writeFrames(MemorySegment[] bodies, int count, int type, int lastType) {
        if (!isEmpty() || sealed) {
            return 0;
        }
        MemorySegment[] parts = new MemorySegment[2 * count];
        for (int i = 0; i < count; i++) {
            parts[2 * i] = bytes().asSlice((long) i * Frames.HEADER_SIZE, Frames.HEADER_SIZE);
            parts[2 * i].set(LittleEndian.LONG, 0, (i < count - 1 ? type : lastType) | bodies[i].byteSize() << 8);
            parts[2 * i + 1] = bodies[i];
        }
        int begun = 0;
        try {
            long left = socket.write(parts);
            for (; left > 0; begun++) {
                left -= Frames.HEADER_SIZE + bodies[begun].byteSize();
            }
            if (left < 0) {
                keepRest(parts[2 * begun - 2], bodies[begun - 1], (int) -left);
            }
        } catch (IOException e) {
            failure = e;
            sealed = true;
        }
        if (end == 0) {
            releaseBuffer();
        }
        flush();
        return begun;
    }

    public void close() {
        reclaim();
        sealed = true;
        payload = null;
        waiting.clear();
        releaseBuffer();
    }

    /// Makes the last bytes of a frame the buffer's content.
    private void keepRest(MemorySegment header, MemorySegment body, int length) {
        MemorySegment.copy(header, 0, bytes(), 0, Frames.HEADER_SIZE);
        long ofBody = Math.min(length, body.byteSize());
        int frame = Frames.HEADER_SIZE + (int) body.byteSize();
        MemorySegment.copy(body, body.byteSize() - ofBody, bytes(), frame - ofBody, ofBody);
        end = frame;
        sent = frame - length;
    }

    private void reclaim() {
        if (borrower != null) {
            end += borrower.close();
            borrower = null;
            if (end == 0) {
                releaseBuffer();
            }
        }
    }

    private boolean writeBuffer() throws IOException {
        if (payload != null && !(writeUpTo(payloadAt, true) && writePayload(payload))) {
            return false;
        }
        return writeUpTo(end, false);
    }

    private boolean writeUpTo(int limit, boolean more) throws IOException {
        if (sent < limit) {
            sent += socket.write(bytes(), sent, limit - sent, more);
        }
        return sent == limit;
    }

    private boolean writePayload(Payload source) throws IOException {
        while (payloadLeft > 0) {
            MemorySegment memory = source.pin();
            int wanted = memory == null ? Math.min(payloadLeft, COPY_LIMIT) : payloadLeft;
            int count;
            try {
                count = socket.write(
                        memory == null ? ZEROS : memory, memory == null ? 0 : payloadOffset, wanted, false);
            } catch (IOException e) {
                if (memory != null && source.giveUp()) {
                    continue;
                }
                throw e;
            } finally {
                if (memory != null) {
                    source.unpin();
                }
            }
            payloadOffset += count;
            payloadLeft -= count;
            if (count < wanted) {
                return false;
            }
        }
        payload = null;
        source.finished();
        return true;
    }

    private void moveWaitingFrames() {
        while (!waiting.isEmpty() && fits((int) waiting.element().body().byteSize())) {
            Waiting next = waiting.element();
            int length = (int) next.body().byteSize();
            MemorySegment.copy(next.body(), 0, bytes(), (long) end + Frames.HEADER_SIZE, length);
            commit(next.type(), next.argument(), length);
            waiting.remove();
        }
    }

    private boolean fits(int length) {
        return end + Frames.HEADER_SIZE + length <= BufferPool.BUFFER_SIZE;
    }

    private void releaseBuffer() {
        if (buffer != null) {
            pool.give(buffer);
            buffer = null;
        }
        sent = 0;
        end = 0;
    }
}
