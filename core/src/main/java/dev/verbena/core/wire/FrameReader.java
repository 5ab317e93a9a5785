package dev.verbena.core.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.TransportException;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.wire.BufferPool.Buffer;
import dev.verbena.spi.LittleEndian;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Cuts a socket's bytes into frames. Belongs to the worker's thread.
public final class FrameReader {
    /// Takes frames.
    public interface Receiver {
        /// The body is valid only during the call.
        void onFrame(int type, int argument, MemorySegment buffer, long offset, int length);
    }

    /// A large payload is usually followed by another, whose bytes should not pass through our buffer.
    private static final int PEEK_SIZE = 512;

    private static final int LARGE_PAYLOAD = 32 << 10;
    private static final int MOST_READS_IN_A_ROW = 4;

    private final TcpSocket socket;
    private final BufferPool pool;
    private final Receiver receiver;

    private @Nullable Buffer buffer;
    private int longestBody = Frames.MAX_BODY;
    private int start;
    private int end;
    private int preambleSeen;
    private int peerVersion;
    private boolean peeking;

    /// The size of the last frame whose header has come.
    private int stride;

    private @Nullable Payload payload;
    private long payloadOffset;
    private int payloadLeft;

    /// Starts at the preamble, or just after a frame if another reader has already had the preamble.
    public FrameReader(TcpSocket socket, BufferPool pool, boolean expectPreamble, Receiver receiver) {
        this.socket = socket;
        this.pool = pool;
        this.receiver = receiver;
        preambleSeen = expectPreamble ? 0 : Frames.HEADER_SIZE;
    }

    /// Refuses a longer frame as soon as its header has come.
    public void limit(int bodyLength) {
        longestBody = bodyLength;
    }

    /// Sends the bytes after the current frame to a payload. Call it from [Receiver#onFrame].
    public void expect(Payload target, long offset, int length) {
        payload = target;
        payloadOffset = offset;
        payloadLeft = length;
        peeking = length >= LARGE_PAYLOAD;
    }

    /// Returns the version in the peer's preamble, once that has come.
    public int peerVersion() {
        return peerVersion;
    }

    /// Returns the offset up to which the buffer has bytes. A receiver may take whole frames up to there by itself.
    public int bufferedEnd() {
        return end;
    }

    /// Skips the frames that the receiver took by itself. Call it from [Receiver#onFrame].
    public void continueAt(int offset) {
        start = offset;
    }

    /// Reads what is ready and passes on the whole frames.
    ///
    /// @return whether any bytes came
    /// @throws EOFException at the end of the stream
    public boolean read() throws IOException {
        int reads = 0;
        boolean any = false;
        try {
            for (boolean full = true; full && reads < MOST_READS_IN_A_ROW; reads++) {
                int wanted = payload != null ? payloadLeft : wantedInBuffer();
                int count = payload != null ? readPayload(payload) : readIntoBuffer(wanted);
                if (count < 0) {
                    throw new EOFException();
                }
                any |= count > 0;
                full = count == wanted || (count > 0 && payload != null);
            }
        } finally {
            if (start == end) {
                close();
            }
        }
        return any;
    }

    /// Returns whether part of a frame has come.
    public boolean isInsideFrame() {
        return start < end || payload != null;
    }

    /// Gives the buffer back. Not to be called from a receiver.
    public void close() {
        if (buffer != null) {
            pool.give(buffer);
            buffer = null;
        }
        start = 0;
        end = 0;
    }

    private int wantedInBuffer() {
        if (start == end) {
            start = 0;
            end = 0;
        } else if (buffer != null && start + pendingSize() > BufferPool.BUFFER_SIZE) {
            MemorySegment.copy(buffer.bytes(), start, buffer.bytes(), 0, end - start);
            end -= start;
            start = 0;
        }
        if (peeking && end == 0) {
            return PEEK_SIZE;
        }
        // Large frames are usually alike. A read that ends with one leaves no part of the next to be moved.
        int room = BufferPool.BUFFER_SIZE - start;
        return (stride >= LARGE_PAYLOAD ? room / stride * stride : room) - (end - start);
    }

    /// Returns how large the frame that has begun to come may be.
    private int pendingSize() {
        return end - start >= Frames.HEADER_SIZE ? stride : Frames.HEADER_SIZE + Frames.MAX_BODY;
    }

    private int readIntoBuffer(int wanted) throws IOException {
        Buffer into = borrow();
        int count = socket.read(into.bytes(), end, wanted);
        if (count > 0) {
            end += count;
            peeking &= count < wanted;
            parse(into);
        }
        return count;
    }

    private int readPayload(Payload target) throws IOException {
        int count;
        MemorySegment memory = target.pin();
        if (memory == null) {
            count = socket.read(borrow().bytes(), 0, Math.min(payloadLeft, BufferPool.BUFFER_SIZE));
        } else {
            try {
                count = socket.read(memory, payloadOffset, payloadLeft);
            } finally {
                target.unpin();
            }
        }
        if (count > 0) {
            advancePayload(target, count);
        }
        return count;
    }

    private void parse(Buffer in) {
        while (preambleSeen < Frames.HEADER_SIZE && start < end) {
            checkPreamble(in.bytes().get(JAVA_BYTE, start++));
        }
        while (end - start >= Frames.HEADER_SIZE) {
            int word = in.bytes().get(LittleEndian.INT, start);
            int length = word >>> 8;
            if (length > longestBody) {
                throw Frames.violation("a frame of " + length + " bytes, where the limit is " + longestBody);
            }
            stride = Frames.HEADER_SIZE + length;
            if (end - start < stride) {
                return;
            }
            int argument = in.bytes().get(LittleEndian.INT, start + 4L);
            int body = start + Frames.HEADER_SIZE;
            start = body + length;
            receiver.onFrame(word & 0xFF, argument, in.readOnly(), body, length);
            if (payload != null) {
                copyBufferedPayload(in, payload);
            }
        }
    }

    private void copyBufferedPayload(Buffer in, Payload target) {
        int count = Math.min(payloadLeft, end - start);
        target.copyFrom(in.bytes(), start, payloadOffset, count);
        start += count;
        advancePayload(target, count);
    }

    private void advancePayload(Payload target, int count) {
        payloadOffset += count;
        payloadLeft -= count;
        if (payloadLeft == 0) {
            payload = null;
            target.finished();
        }
    }

    /// Checked byte by byte, so that another protocol's first short line is refused at once.
    private void checkPreamble(byte next) {
        int index = preambleSeen++;
        if (index < Frames.MAGIC.length ? next != Frames.MAGIC[index] : next == 0) {
            throw new TransportException(
                    TransportException.Kind.PROTOCOL,
                    "the peer does not speak Verbena's protocol; check the host and the port");
        }
        peerVersion = next & 0xFF;
    }

    private Buffer borrow() {
        if (buffer == null) {
            buffer = pool.take();
        }
        return buffer;
    }
}
