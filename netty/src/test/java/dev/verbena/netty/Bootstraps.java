package dev.verbena.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.concurrent.ThreadFactory;

/// Bootstraps on Verbena, in the shapes that Netty's test suite asks for.
final class Bootstraps {
    /// In place of a transport's name, stands for [VerbenaChannelOption#PLAIN_TCP]. The tests' JVM moves a
    /// connection at its first bytes.
    static final String PLAIN = "plain";

    private static final List<String> TRANSPORTS = List.of(System.getProperty(
                    "verbena.lab.netty.transports",
                    Boolean.getBoolean("verbena.lab.quick") ? "tcp shm" : "tcp shm plain")
            .split(" ", -1));

    /// Some of Netty's tests block one end's thread, so the two ends never share one.
    private static final EventLoopGroup SERVERS =
            new MultiThreadIoEventLoopGroup(1, daemons(), VerbenaIoHandler.newFactory());

    private static final EventLoopGroup CHILDREN =
            new MultiThreadIoEventLoopGroup(2, daemons(), VerbenaIoHandler.newFactory());
    private static final EventLoopGroup CLIENTS =
            new MultiThreadIoEventLoopGroup(2, daemons(), VerbenaIoHandler.newFactory());

    private Bootstraps() {}

    static ServerBootstrap server(String transport) {
        return new ServerBootstrap()
                .group(SERVERS, CHILDREN)
                .channel(VerbenaServerSocketChannel.class)
                .option(VerbenaChannelOption.PLAIN_TCP, transport.equals(PLAIN))
                .option(VerbenaChannelOption.TRANSPORT, transport.equals(PLAIN) ? "" : transport);
    }

    static Bootstrap client(String transport) {
        return new Bootstrap()
                .group(CLIENTS)
                .channel(VerbenaSocketChannel.class)
                .option(VerbenaChannelOption.PLAIN_TCP, transport.equals(PLAIN))
                .option(VerbenaChannelOption.TRANSPORT, transport.equals(PLAIN) ? "" : transport);
    }

    static List<BootstrapFactory<Bootstrap>> clients() {
        return TRANSPORTS.stream()
                .<BootstrapFactory<Bootstrap>>map(name -> () -> client(name))
                .toList();
    }

    static List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
        return TRANSPORTS.stream().map(Bootstraps::pair).toList();
    }

    /// For the tests that [PlainSocketSuiteTest] has too.
    static List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairsButPlain() {
        return TRANSPORTS.stream()
                .filter(name -> !name.equals(PLAIN))
                .map(Bootstraps::pair)
                .toList();
    }

    static BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(String transport) {
        return new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return server(transport);
            }

            @Override
            public Bootstrap newClientInstance() {
                return client(transport);
            }
        };
    }

    private static ThreadFactory daemons() {
        return new DefaultThreadFactory("verbena-test", true);
    }
}
