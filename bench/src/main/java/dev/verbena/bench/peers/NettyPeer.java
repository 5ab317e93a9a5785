package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/// An echo or a stream through a Netty pipeline. It all runs on the event loop, while the main thread waits.
final class NettyPeer extends JavaPeer {
    private final boolean client;
    private final boolean streaming;
    private final ByteBuf payload;
    private final CompletableFuture<Channel> connected = new CompletableFuture<>();
    private CompletableFuture<Boolean> finished = new CompletableFuture<>();

    /// The bytes still to come before this side acts, and the client's writes still to make.
    private long awaited;

    private long writesLeft;

    private final class Handler extends ChannelInboundHandlerAdapter {
        @Override
        public void channelActive(ChannelHandlerContext context) {
            connected.complete(context.channel());
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (!client && !streaming) {
                var _ = context.writeAndFlush(message, context.voidPromise());
                return;
            }
            awaited -= ((ByteBuf) message).readableBytes();
            ((ByteBuf) message).release();
            advance(context.channel());
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            // This can come inside a write, so the next one waits its turn.
            if (client && context.channel().isWritable()) {
                context.executor().execute(() -> pour(context.channel()));
            }
        }
    }

    NettyPeer(boolean client, NettyTransport transport, Mode mode, int size) throws IOException {
        this.client = client;
        streaming = mode == Mode.STREAM;
        payload = ByteBufAllocator.DEFAULT.directBuffer(size).writeZero(size);
        if (client) {
            int port = Integer.parseInt(IN.readLine());
            tell("");
            transport.connect(port, new Handler());
        } else {
            tell(transport.listen(Handler::new));
            IN.readLine();
        }
    }

    @Override
    boolean isPassive() {
        return !client && !streaming;
    }

    @Override
    void run(long operations) {
        if (isPassive()) {
            return;
        }
        Channel channel = connected.join();
        CompletableFuture<Boolean> round = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            finished = round;
            writesLeft = client ? operations : 0;
            awaited += !client ? operations * payload.readableBytes() : streaming ? 1 : 0;
            advance(channel);
            pour(channel);
        });
        round.join();
    }

    private void advance(Channel channel) {
        if (awaited != 0) {
            return;
        }
        if (!client) {
            var _ = channel.writeAndFlush(payload.retainedSlice(0, 1), channel.voidPromise());
        }
        if (writesLeft == 0) {
            finished.complete(true);
        } else {
            writesLeft--;
            awaited = payload.readableBytes();
            var _ = channel.writeAndFlush(payload.retainedDuplicate(), channel.voidPromise());
        }
    }

    private void pour(Channel channel) {
        if (!streaming) {
            return;
        }
        for (; writesLeft > 0 && channel.isWritable(); writesLeft--) {
            var _ = channel.write(payload.retainedDuplicate(), channel.voidPromise());
        }
        channel.flush();
    }
}
