package dev.verbena.nio.programs;

import dev.verbena.netty.Verbena;
import dev.verbena.netty.VerbenaChannelOption;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaServerSocketChannel;
import dev.verbena.netty.VerbenaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.MultiThreadIoEventLoopGroup;

/// Verbena's own Netty transport, with the option for plain peers.
public final class VerbenaNettyEcho extends NettyEcho {
    /// Prints whether the transport is available, and why not.
    public static final class Availability {
        public static void main(String[] arguments) {
            System.out.println(Verbena.isAvailable() + ": " + Verbena.unavailabilityCause());
        }
    }

    public static void main(String[] arguments) throws Exception {
        new VerbenaNettyEcho().run(arguments);
    }

    @Override
    ServerBootstrap server() {
        return new ServerBootstrap()
                .group(new MultiThreadIoEventLoopGroup(2, VerbenaIoHandler.newFactory()))
                .channel(VerbenaServerSocketChannel.class)
                .option(VerbenaChannelOption.PLAIN_TCP, true);
    }

    @Override
    Bootstrap client() {
        return new Bootstrap()
                .group(new MultiThreadIoEventLoopGroup(1, VerbenaIoHandler.newFactory()))
                .channel(VerbenaSocketChannel.class)
                .option(VerbenaChannelOption.PLAIN_TCP, true);
    }
}
