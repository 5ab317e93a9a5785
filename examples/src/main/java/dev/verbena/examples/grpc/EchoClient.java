package dev.verbena.examples.grpc;

import static dev.verbena.examples.grpc.EchoService.COUNT;
import static dev.verbena.examples.grpc.EchoService.ECHO;
import static dev.verbena.examples.grpc.EchoService.MEASURE;
import static dev.verbena.examples.grpc.EchoService.bytes;
import static dev.verbena.examples.grpc.EchoService.text;
import static java.util.Objects.requireNonNull;

import dev.verbena.netty.VerbenaChannelOption;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/// Makes each kind of call to an [EchoServer], and says which transport carried them.
///
/// Arguments: `HOST PORT`, and optionally a transport.
public final class EchoClient {
    private EchoClient() {}

    public static void main(String[] arguments) throws Exception {
        var address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, VerbenaIoHandler.newFactory());
        // `channelType(VerbenaSocketChannel.class)` is enough where nobody asks for the transport.
        AtomicReference<VerbenaSocketChannel> socket = new AtomicReference<>();
        ManagedChannel channel = NettyChannelBuilder.forAddress(address)
                .channelFactory(() -> socket.updateAndGet(_ -> new VerbenaSocketChannel()), InetSocketAddress.class)
                .eventLoopGroup(group)
                .withOption(VerbenaChannelOption.TRANSPORT, arguments.length > 2 ? arguments[2] : "")
                .usePlaintext()
                .build();
        try {
            call(channel);
            System.out.println("transport: " + requireNonNull(socket.get()).transport());
        } finally {
            channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
            group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }

    private static void call(ManagedChannel channel) throws Exception {
        byte[] echo = ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, bytes("hello"));
        System.out.println("unary: " + text(echo));

        List<String> numbers = new ArrayList<>();
        ClientCalls.blockingServerStreamingCall(channel, COUNT, CallOptions.DEFAULT, bytes(3))
                .forEachRemaining(number -> numbers.add(text(number)));
        System.out.println("server streaming: " + numbers);

        var upload = ClientCalls.blockingClientStreamingCall(channel, MEASURE, CallOptions.DEFAULT);
        for (int i = 0; i < 10; i++) {
            upload.write(new byte[100_000]);
        }
        upload.halfClose();
        System.out.println("client streaming: " + text(upload.read()) + " bytes");
    }
}
