package dev.verbena.nio.programs;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.Version;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/// Netty's NIO transport, through what 4.1 and 4.2 have in common.
@SuppressWarnings("deprecation")
public class NettyEcho extends EchoProgram {
    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var _ = context.writeAndFlush(message);
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.err.println(Version.identify().get("netty-transport"));
        new NettyEcho().run(arguments);
    }

    ServerBootstrap server() {
        return new ServerBootstrap()
                .group(new io.netty.channel.nio.NioEventLoopGroup(2))
                .channel(NioServerSocketChannel.class);
    }

    Bootstrap client() {
        return new Bootstrap()
                .group(new io.netty.channel.nio.NioEventLoopGroup(1))
                .channel(NioSocketChannel.class);
    }

    @Override
    final void serve(InetSocketAddress address) throws InterruptedException {
        server().childHandler(new Echo()).bind(address).sync();
    }

    @Override
    final Client connect(InetSocketAddress address) throws InterruptedException {
        BlockingQueue<byte[]> pieces = new LinkedBlockingQueue<>();
        Channel channel = client().handler(new SimpleChannelInboundHandler<ByteBuf>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                        pieces.add(ByteBufUtil.getBytes(bytes));
                    }
                })
                .connect(address)
                .sync()
                .channel();
        return request -> {
            channel.writeAndFlush(Unpooled.wrappedBuffer(request)).sync();
            ByteArrayOutputStream reply = new ByteArrayOutputStream();
            while (reply.size() < request.length) {
                reply.writeBytes(pieces.take());
            }
            return reply.toByteArray();
        };
    }
}
