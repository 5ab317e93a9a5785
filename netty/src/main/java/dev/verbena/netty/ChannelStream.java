package dev.verbena.netty;

import dev.verbena.ByteStream;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// A socket channel's byte stream: it takes the stream's events, and later plays them to the pipeline.
@SuppressWarnings("deprecation") // Channel.Unsafe still returns RecvByteBufAllocator.Handle.
class ChannelStream implements EndpointHandler, OutboundBytes.Sink {
    /// While the pipeline reads, one poll's worth is taken from the stream ahead of it.
    private static final int MOST_READ_AHEAD = 2 << 20;

    final ByteStream stream = ByteStream.create(_ -> onChange());
    boolean connected;

    /// Whether `onClosed` has come, and with what.
    boolean closed;

    @Nullable
    TransportException cause;

    final VerbenaSocketChannel channel;
    private final InboundBytes bytes = new InboundBytes();

    ChannelStream(VerbenaSocketChannel channel) {
        this.channel = channel;
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        connected = true;
        stream.onConnected(endpoint);
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        stream.onMessage(endpoint, message);
    }

    @Override
    public void onWritable(Endpoint endpoint) {
        channel.roomSeen = true;
        stream.onWritable(endpoint);
    }

    @Override
    public void onClosed(Endpoint endpoint, @Nullable TransportException failure) {
        closed = true;
        cause = failure;
        stream.onClosed(endpoint, failure);
        channel.onEndpointClosed();
    }

    @Override
    public long write(ByteBuffer[] sources, int count) {
        return stream.write(sources, 0, count);
    }

    @Override
    public boolean isWritable() {
        return stream.isWritable();
    }

    @Override
    public boolean hasEnded() {
        Endpoint endpoint = stream.endpoint();
        return endpoint == null || !endpoint.isConnected();
    }

    boolean hasBytes() {
        return bytes.size() > 0 || stream.available() > 0;
    }

    /// Returns whether the pipeline is reading, and has yet to see all that the peer sent.
    boolean isDraining() {
        return !channel.inputShutDown && channel.wantsToRead() && (hasBytes() || !closed);
    }

    /// Runs one round of reads, and reports the stream's end once nothing lies before it.
    void read() {
        if (hasBytes() && channel.wantsToRead()) {
            readBytes();
        }

        if (hasBytes()) {
            if (channel.wantsToRead()) {
                channel.schedule();
            }
        } else if (!channel.inputShutDown && stream.isReadable()) {
            channel.endInput(failureAtEnd());
        } else if (closed && !channel.config().isAllowHalfClosure()) {
            channel.closeNow();
        }
    }

    /// Adds the next bytes to a buffer, as far as it has room.
    void fill(ByteBuf target) {
        if (hasBytes() && target.isWritable()) {
            if (bytes.size() == 0) {
                bytes.add(stream, channel.alloc(), 0);
            }
            ByteBuf next = bytes.take(target.writableBytes());
            target.writeBytes(next);
            next.release();
        }
    }

    /// Drops what has come, and all that will.
    void discard() {
        bytes.discard();
        stream.shutdownInput();
    }

    /// Bytes that are taken inside the stream's handler go straight into the buffer that the pipeline will get.
    void onChange() {
        channel.schedule();
        if (stream.available() > 0 && channel.wantsToRead()) {
            if (stream.available() >= InboundBytes.LARGEST_BUFFER) {
                channel.expectMore();
            }
            while (stream.available() > 0 && bytes.size() < MOST_READ_AHEAD) {
                bytes.add(stream, channel.alloc(), sizer().guess());
            }
        }
    }

    /// Returns null for a clean end.
    @Nullable
    IOException failureAtEnd() {
        try {
            stream.read(MemorySegment.NULL, 0, 0);
            return null;
        } catch (TransportException broken) {
            return Failures.whileReading(broken);
        }
    }

    private void readBytes() {
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle sizer = sizer();
        sizer.reset(channel.config());
        do {
            int wanted = sizer.guess();
            if (bytes.size() == 0) {
                bytes.add(stream, channel.alloc(), wanted);
            }
            ByteBuf next = bytes.take(wanted);
            sizer.attemptedBytesRead(wanted);
            sizer.lastBytesRead(next.readableBytes());
            sizer.incMessagesRead(1);
            channel.readPending = false;
            pipeline.fireChannelRead(next);
        } while (hasBytes() && continues(sizer));
        sizer.readComplete();
        pipeline.fireChannelReadComplete();
    }

    private RecvByteBufAllocator.Handle sizer() {
        return channel.unsafe().recvBufAllocHandle();
    }

    /// A socket guesses from a full buffer that more is waiting. We know it.
    private static boolean continues(RecvByteBufAllocator.Handle sizer) {
        return sizer instanceof RecvByteBufAllocator.ExtendedHandle extended
                ? extended.continueReading(() -> true)
                : sizer.continueReading();
    }
}
