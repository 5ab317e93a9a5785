package dev.verbena.examples.release;

import dev.verbena.netty.VerbenaChannelOption;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaServerSocketChannel;
import dev.verbena.netty.VerbenaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/// A stream of small and large writes that is echoed, with a pause and a half-close.
///
/// Each end returns `closed on TRANSPORT after COUNT bytes`.
final class NettyEcho {
    static final int BYTES = 16 << 20;

    private static final EventLoopGroup GROUP =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("echo", true), VerbenaIoHandler.newFactory());
    private static final ByteBuf STREAM = Unpooled.wrappedBuffer(Caller.bytes(1, BYTES));

    private NettyEcho() {}

    static String serve(String transport) throws Exception {
        End end = new End(true);
        Channel listener = new ServerBootstrap()
                .group(GROUP)
                .channel(VerbenaServerSocketChannel.class)
                .option(VerbenaChannelOption.TRANSPORT, transport)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(end)
                .bind(Party.LOOPBACK, 0)
                .sync()
                .channel();
        System.out.println(((InetSocketAddress) listener.localAddress()).getPort());
        String outcome = end.outcome.get(45, TimeUnit.SECONDS);
        listener.close().sync();
        return outcome;
    }

    static String call(String transport, InetSocketAddress address) throws Exception {
        End end = new End(false);
        SocketChannel channel = (SocketChannel) new Bootstrap()
                .group(GROUP)
                .channel(VerbenaSocketChannel.class)
                .option(VerbenaChannelOption.TRANSPORT, transport)
                .option(ChannelOption.AUTO_READ, false)
                .handler(end)
                .connect(address)
                .sync()
                .channel();
        for (int number = 0, offset = 0; offset < BYTES; number++) {
            int length = Math.min(BYTES - offset, 1 + (number % 100 == 0 ? number * 7919 % 300_007 : number % 200));
            var _ = channel.writeAndFlush(STREAM.retainedSlice(offset, length));
            offset += length;
        }
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(_ -> {
            var _ = channel.shutdownOutput();
        });
        Thread.sleep(100);
        channel.config().setAutoRead(true);
        return end.outcome.get(45, TimeUnit.SECONDS);
    }

    /// Checks what arrives against the stream.
    private static final class End extends ChannelInboundHandlerAdapter {
        final CompletableFuture<String> outcome = new CompletableFuture<>();
        private final boolean echoes;
        private String transport;
        private int received;

        End(boolean echoes) {
            this.echoes = echoes;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            transport = ((VerbenaSocketChannel) context.channel()).transport();
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ByteBuf bytes = (ByteBuf) message;
            if (!bytes.equals(STREAM.slice(received, bytes.readableBytes()))) {
                throw new IllegalStateException("the stream changed after byte " + received);
            }
            received += bytes.readableBytes();
            if (echoes) {
                var _ = context.writeAndFlush(bytes);
            } else {
                bytes.release();
            }
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownEvent) {
                context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            outcome.complete("closed on " + transport + " after " + received + " bytes");
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            outcome.completeExceptionally(cause);
        }
    }
}
