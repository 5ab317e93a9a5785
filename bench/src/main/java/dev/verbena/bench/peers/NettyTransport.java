package dev.verbena.bench.peers;

import dev.verbena.Fabric;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaIoHandlerConfig;
import dev.verbena.netty.VerbenaServerSocketChannel;
import dev.verbena.netty.VerbenaSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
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

/// One of Netty's transports, with one event loop.
record NettyTransport(EventLoopGroup group, Class<? extends Channel> client, Class<? extends ServerChannel> server) {
    /// Takes `epoll`, `nio`, `spinning` or the name of one of our transports.
    static NettyTransport named(String name) {
        return switch (name) {
            case "epoll" -> of(EpollIoHandler.newFactory(), EpollSocketChannel.class, EpollServerSocketChannel.class);
            case "nio" -> of(NioIoHandler.newFactory(), NioSocketChannel.class, NioServerSocketChannel.class);
            case "spinning" -> ours("shm", Duration.ofNanos(200_000));
            default -> ours(name, Duration.ZERO);
        };
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    private static NettyTransport ours(String transport, Duration spin) {
        var config = new VerbenaIoHandlerConfig()
                .setFabric(Fabric.builder().transports(transport).open())
                .setSpinTime(spin);
        return of(VerbenaIoHandler.newFactory(config), VerbenaSocketChannel.class, VerbenaServerSocketChannel.class);
    }

    private static NettyTransport of(
            IoHandlerFactory factory, Class<? extends Channel> client, Class<? extends ServerChannel> server) {
        var daemons = new DefaultThreadFactory("loop", true);
        return new NettyTransport(new MultiThreadIoEventLoopGroup(1, daemons, factory), client, server);
    }
}
