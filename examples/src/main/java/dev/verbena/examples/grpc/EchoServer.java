package dev.verbena.examples.grpc;

import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaServerSocketChannel;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;

/// Serves [EchoService] over Verbena, until it is killed.
///
/// Arguments: `HOST PORT`, and for TLS the PEM files of a certificate and its key.
public final class EchoServer {
    private EchoServer() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        var address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        ServerCredentials credentials = arguments.length > 2
                ? TlsServerCredentials.create(new File(arguments[2]), new File(arguments[3]))
                : InsecureServerCredentials.create();

        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, VerbenaIoHandler.newFactory());
        try {
            Server server = NettyServerBuilder.forAddress(address, credentials)
                    .channelType(VerbenaServerSocketChannel.class)
                    .bossEventLoopGroup(group)
                    .workerEventLoopGroup(group)
                    .maxInboundMessageSize(EchoService.LARGEST_MESSAGE)
                    .addService(EchoService.definition())
                    .build()
                    .start();
            System.out.println("listening on port " + server.getPort());
            server.awaitTermination();
        } finally {
            var _ = group.shutdownGracefully();
        }
    }
}
