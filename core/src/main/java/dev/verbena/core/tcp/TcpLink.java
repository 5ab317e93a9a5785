package dev.verbena.core.tcp;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Link;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.support.ReceiveWindow;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Messages over the socket, with credits in bytes, so that a paused receiver can go on reading.
final class TcpLink implements Link, FrameReader.Receiver {
    /// Half of it must hold the largest message, because credits return only once half is owed.
    static final int FIRST_WINDOW = 256 << 10;

    private final StreamOwner owner;
    private final RangeTable device;
    private final ReceiveWindow window;
    private final FrameWriter writer;
    private @Nullable Requester requester;
    private @Nullable Responder responder;
    private long credits = FIRST_WINDOW;

    TcpLink(StreamOwner owner, RangeTable device, ReceiveWindow window) {
        this.owner = owner;
        this.device = device;
        this.window = window;
        writer = owner.writer();
    }

    @Override
    public byte[] address() {
        return new byte[0];
    }

    /// The handshake itself has proved this path.
    @Override
    public void start(byte[] peerAddress) {
        owner.carryData(this);
        owner.proved(this);
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        int length = headerLength + payloadLength;
        if (credits < costOf(length)) {
            return false;
        }
        long body = writer.reserve(length);
        if (body < 0) {
            owner.flushNow();
            body = writer.reserve(length);
        }
        if (body < 0) {
            return false;
        }
        MemorySegment out = writer.bytes();
        if (headerLength > 0) {
            MemorySegment.copy(header, headerOffset, out, body, headerLength);
        }
        MemorySegment.copy(payload, payloadOffset, out, body + headerLength, payloadLength);
        credits -= costOf(length);
        int type = credits < costOf(length) ? DataFrames.MESSAGE_ON_LAST_CREDIT : DataFrames.MESSAGE;
        writer.commit(type, window.owed(), length);
        window.paid();
        owner.flushSoon();
        return true;
    }

    @Override
    public void consumed(int length) {
        window.consumed(costOf(length));
        if (window.isDue()) {
            owner.needsFlush();
        }
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    @Override
    public boolean needsPeerProgress() {
        return true;
    }

    @Override
    public long maxPieceSize() {
        return DataFrames.MAX_PIECE;
    }

    @Override
    public RemoteKey importKey(byte[] descriptor) {
        Decoder in = new Decoder(descriptor);
        return new Requester.Target(in.int32(), in.int64());
    }

    @Override
    public boolean post(Transfer transfer, long offset, long length) {
        return requester().post(transfer, offset, (int) length);
    }

    @Override
    public void flush() {
        if (responder != null) {
            responder.answer();
        }
        if (window.isDue() && writer.reserve(0) >= 0) {
            writer.commit(DataFrames.CREDIT, window.owed(), 0);
            window.paid();
        }
    }

    @Override
    public void destroy() {
        window.close();
    }

    @Override
    public void onFrame(int type, int argument, MemorySegment buffer, long offset, int length) {
        switch (type) {
            case DataFrames.MESSAGE, DataFrames.MESSAGE_ON_LAST_CREDIT -> {
                addCredits(argument);
                window.arrived(costOf(length), type == DataFrames.MESSAGE_ON_LAST_CREDIT);
                owner.received(buffer, offset, length);
            }
            case DataFrames.CREDIT -> addCredits(argument);
            case DataFrames.READ, DataFrames.WRITE, DataFrames.FETCH_AND_ADD, DataFrames.COMPARE_AND_SWAP -> {
                requireLength(length, DataFrames.REQUEST_SIZE);
                responder().onRequest(type, argument, buffer, offset);
            }
            case DataFrames.DATA -> requester().onData(argument);
            case DataFrames.RESULT -> {
                requireLength(length, Long.BYTES);
                requester().onResult(argument, buffer.get(LittleEndian.LONG, offset));
            }
            default -> throw Frames.violation("a frame of type " + type);
        }
    }

    private void addCredits(int returned) {
        if (returned != 0) {
            credits += Integer.toUnsignedLong(returned);
            owner.roomMayExist();
        }
    }

    private Requester requester() {
        if (requester == null) {
            requester = new Requester(owner);
        }
        return requester;
    }

    private Responder responder() {
        if (responder == null) {
            responder = new Responder(owner, device);
        }
        return responder;
    }

    private static void requireLength(int length, int least) {
        if (length < least) {
            throw Frames.violation("a truncated frame");
        }
    }

    private static int costOf(int length) {
        return Frames.HEADER_SIZE + length;
    }
}
