package dev.verbena.bench.peers;

import dev.verbena.Fabric;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaIoHandlerConfig;
import dev.verbena.netty.VerbenaServerSocketChannel;
import dev.verbena.netty.VerbenaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Supplier;

/// One of Netty's transports, and its event loops.
record NettyTransport(EventLoopGroup group, Class<? extends Channel> client, Class<? extends ServerChannel> server) {
    /// Takes `epoll`, `nio`, `shm-spinning` or the name of one of our transports, which keeps its default settings.
    static NettyTransport named(String name, int loops) {
        return switch (name) {
            case "epoll" ->
                of(EpollIoHandler.newFactory(), loops, EpollSocketChannel.class, EpollServerSocketChannel.class);
            case "nio" -> of(NioIoHandler.newFactory(), loops, NioSocketChannel.class, NioServerSocketChannel.class);
            case "shm-spinning" -> ours(config("shm").setSpinTime(Duration.ofNanos(200_000)), loops);
            default -> ours(config(name), loops);
        };
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    Channel connect(int port, ChannelHandler handler) {
        return new Bootstrap()
                .group(group)
                .channel(client)
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(512 << 10, 1 << 20))
                .handler(handler)
                .connect(loopback(port))
                .syncUninterruptibly()
                .channel();
    }

    /// Listens on loopback, and returns the port.
    int listen(Supplier<ChannelHandler> handlers) {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(server)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel accepted) {
                        accepted.pipeline().addLast(handlers.get());
                    }
                })
                .bind(loopback(0))
                .syncUninterruptibly()
                .channel();
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    private static VerbenaIoHandlerConfig config(String transport) {
        return new VerbenaIoHandlerConfig()
                .setFabric(Fabric.builder().transports(transport).open());
    }

    private static NettyTransport ours(VerbenaIoHandlerConfig config, int loops) {
        return of(
                VerbenaIoHandler.newFactory(config),
                loops,
                VerbenaSocketChannel.class,
                VerbenaServerSocketChannel.class);
    }

    private static NettyTransport of(
            IoHandlerFactory factory,
            int loops,
            Class<? extends Channel> client,
            Class<? extends ServerChannel> server) {
        var daemons = new DefaultThreadFactory("loop", true);
        return new NettyTransport(new MultiThreadIoEventLoopGroup(loops, daemons, factory), client, server);
    }
}
