package dev.verbena.core.tcp;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.ServedRequests;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.LittleEndian;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import dev.verbena.spi.ReceiveWindow;
import dev.verbena.spi.RecordFormat;
import dev.verbena.spi.RecordWriter;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// Messages over the socket, with credits in bytes, so that a paused receiver can go on reading.
final class TcpLink implements MessageLink, MemoryLink, FrameReader.Receiver {
    /// Half of it must hold the largest message, because credits return only once half is owed.
    private static final int FIRST_WINDOW = 256 << 10;

    private static final int LARGE_WINDOW = 4 << 20;
    /// Credit that goes out with a message needs no system call of its own later.
    private static final int CREDIT_WORTH_CARRYING = FIRST_WINDOW / 8;

    private static final int LARGEST_FRAME = Frames.HEADER_SIZE + MAX_MESSAGE_SIZE;

    private final StreamOwner owner;
    private final RangeTable device;
    private final Semaphore largeWindows;
    private final ReceiveWindow window = new ReceiveWindow(RecordFormat.FRAMES, FIRST_WINDOW);
    private final RecordWriter messages = new RecordWriter(RecordFormat.FRAMES, FIRST_WINDOW, 0);
    private final FrameWriter writer;
    private @Nullable Requester requester;
    private @Nullable Responder responder;
    private boolean large;

    TcpLink(StreamOwner owner, RangeTable device, Semaphore largeWindows) {
        this.owner = owner;
        this.device = device;
        this.largeWindows = largeWindows;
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
    public RecordWriter writer() {
        return messages;
    }

    /// Opens only a short window, because all frames of a window have the same type. The frames that use up the last of
    /// the credit need a type of their own, which tells the peer so.
    @Override
    public boolean reserve(int size) {
        if (messages.credit() < size) {
            return false;
        }
        int type = messages.credit() - size < LARGEST_FRAME ? DataFrames.MESSAGE_ON_LAST_CREDIT : DataFrames.MESSAGE;
        owner.needsFlush();
        if (window.owed() >= CREDIT_WORTH_CARRYING) {
            returnCredit();
        }
        if (writer.lend(messages, size, LARGEST_FRAME, type)) {
            return true;
        }
        owner.flushNow();
        return writer.lend(messages, size, LARGEST_FRAME, type);
    }

    @Override
    public boolean sendWithoutCopy(MemorySegment source, long offset, int length) {
        if (!writer.takesTail()) {
            return false;
        }
        messages.commit(length);
        owner.flushWithTail(source, offset, length);
        return true;
    }

    @Override
    public boolean gathers() {
        return true;
    }

    @Override
    public int sendEach(MemorySegment[] bodies, int count) {
        owner.flushNow();
        int affordable = 0;
        long credit = messages.credit();
        for (; affordable < count && credit >= Frames.HEADER_SIZE + bodies[affordable].byteSize(); affordable++) {
            credit -= Frames.HEADER_SIZE + bodies[affordable].byteSize();
        }
        int lastType = credit < LARGEST_FRAME ? DataFrames.MESSAGE_ON_LAST_CREDIT : DataFrames.MESSAGE;
        int sent = affordable == 0 ? 0 : owner.writeFrames(bodies, affordable, DataFrames.MESSAGE, lastType);
        for (int i = 0; i < sent; i++) {
            messages.charge((int) bodies[i].byteSize());
        }
        return sent;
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
        if (window.isDue()) {
            returnCredit();
        }
        owner.flushNow();
    }

    @Override
    public void destroy() {
        largeWindows.release(large ? 1 : 0);
    }

    @Override
    public void onFrame(int type, int argument, MemorySegment buffer, long offset, int length) {
        switch (type) {
            case DataFrames.MESSAGE, DataFrames.MESSAGE_ON_LAST_CREDIT ->
                onMessages(type, argument, buffer, offset, length);
            case DataFrames.CREDIT -> addCredits(argument);
            case DataFrames.READ, DataFrames.WRITE, DataFrames.FETCH_AND_ADD, DataFrames.COMPARE_AND_SWAP -> {
                requireLength(length, ServedRequests.REQUEST_SIZE);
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

    /// Takes this frame and the like ones after it. A frame that returns credit, as the first release's do, goes
    /// alone.
    private void onMessages(int type, int credit, MemorySegment buffer, long offset, int length) {
        addCredits(credit);
        if (type == DataFrames.MESSAGE_ON_LAST_CREDIT && !large && largeWindows.tryAcquire()) {
            large = true;
            window.growTo(LARGE_WINDOW);
        }
        FrameReader reader = owner.reader();
        long base = buffer.address();
        long from = base + offset - Frames.HEADER_SIZE;
        long to = base + (credit == 0 ? reader.bufferedEnd() : offset + length);
        long end = owner.received(window, buffer, from, to, (long) credit << 32 | type);
        if (end == from) {
            throw ReceiveWindow.overrun();
        }
        reader.continueAt((int) (end - base));
        if (window.isDue()) {
            owner.needsFlush();
        }
    }

    private void returnCredit() {
        if (owner.expectsMessages() && writer.reserve(0) >= 0) {
            writer.commit(DataFrames.CREDIT, window.owed(), 0);
            window.paid();
        }
    }

    private void addCredits(int returned) {
        if (returned != 0) {
            messages.grant(Integer.toUnsignedLong(returned));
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
}
