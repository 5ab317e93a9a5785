package dev.verbena.netty;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// The reading half of a socket channel: it takes an endpoint's events, and later plays them to the pipeline.
@SuppressWarnings("deprecation") // Channel.Unsafe still returns RecvByteBufAllocator.Handle.
final class StreamReader implements EndpointHandler {
    /// With this much unread, the endpoint is paused. While the pipeline reads, one poll's worth must fit as well.
    private static final int KEPT_WHILE_IDLE = 64 << 10;

    private static final int KEPT_WHILE_READING = 2 << 20;

    boolean connected;
    boolean roomSeen;

    /// Whether `onClosed` has come, and with what.
    boolean closed;

    @Nullable
    TransportException cause;

    /// Set at the stream's end, or when the user wants no more.
    volatile boolean shutDown;

    private final VerbenaSocketChannel channel;
    private final InboundBytes bytes = new InboundBytes();
    private @Nullable Endpoint paused;
    private @Nullable IOException violation;
    private boolean greeted;
    private boolean endSeen;

    StreamReader(VerbenaSocketChannel channel) {
        this.channel = channel;
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        connected = true;
        channel.schedule();
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        if (shutDown || endSeen || violation != null) {
            return;
        }
        if (!greeted) {
            greeted = StreamFormat.isGreeting(message.toByteArray());
            if (!greeted) {
                violation = new IOException("the peer uses Verbena, but not its Netty transport; check the port");
                endpoint.abort();
            }
            return;
        }
        channel.schedule();
        endSeen = message.length() == 0;
        if (!endSeen) {
            bytes.add(message, channel.alloc(), sizer().guess());
        }
        if (message.length() == StreamFormat.LONGEST_MESSAGE && channel.wantsToRead()) {
            channel.expectMore();
        }
        if (bytes.size() >= (channel.wantsToRead() ? KEPT_WHILE_READING : KEPT_WHILE_IDLE)) {
            paused = endpoint;
            endpoint.pause();
        }
    }

    @Override
    public void onWritable(Endpoint endpoint) {
        roomSeen = true;
        channel.schedule();
    }

    @Override
    public void onClosed(Endpoint endpoint, @Nullable TransportException failure) {
        closed = true;
        cause = failure;
        channel.schedule();
    }

    boolean hasBytes() {
        return bytes.size() > 0;
    }

    /// Returns whether the pipeline is reading, and has yet to see all that the peer sent.
    boolean isDraining() {
        return !shutDown && channel.wantsToRead() && (hasBytes() || !closed);
    }

    /// Runs one round of reads, and reports the stream's end once nothing lies before it.
    void read() {
        if (hasBytes() && channel.wantsToRead()) {
            readBytes();
        }
        if (bytes.size() < KEPT_WHILE_IDLE) {
            resume();
        }
        if (hasBytes()) {
            if (channel.wantsToRead()) {
                channel.schedule();
            }
        } else if (!shutDown && (endSeen || closed)) {
            reportEnd();
        } else if (closed && !channel.config().isAllowHalfClosure()) {
            channel.closeNow();
        }
    }

    /// Drops what has come, and all that will.
    void discard() {
        shutDown = true;
        bytes.discard();
        resume();
    }

    private void readBytes() {
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle sizer = sizer();
        sizer.reset(channel.config());
        do {
            int wanted = sizer.guess();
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

    private void reportEnd() {
        ChannelPipeline pipeline = channel.pipeline();
        shutDown = true;
        channel.readPending = false;
        pipeline.fireChannelReadComplete();
        if (!endSeen && cause != null) {
            pipeline.fireExceptionCaught(violation != null ? violation : Failures.whileReading(cause));
        }
        if (channel.config().isAllowHalfClosure() && channel.isOpen()) {
            pipeline.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        } else {
            channel.closeNow();
        }
    }

    private void resume() {
        if (paused != null) {
            paused.resume();
            paused = null;
        }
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
