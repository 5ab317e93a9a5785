package dev.verbena.examples.grpc;

import static dev.verbena.examples.grpc.EchoService.CHAT;
import static dev.verbena.examples.grpc.EchoService.COUNT;
import static dev.verbena.examples.grpc.EchoService.ECHO;
import static dev.verbena.examples.grpc.EchoService.bytes;
import static dev.verbena.examples.grpc.EchoService.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.netty.VerbenaChannelOption;
import dev.verbena.netty.VerbenaIoHandler;
import dev.verbena.netty.VerbenaSocketChannel;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.TlsChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Unmodified gRPC, against the example's server in another JVM.
class GrpcTest {
    private static EventLoopGroup group;
    private static Child server;
    private static int port;

    private final List<ManagedChannel> channels = new ArrayList<>();

    @BeforeAll
    static void serve() {
        server = new Jvm().start(EchoServer.class, "127.0.0.1", 0);
        group = new MultiThreadIoEventLoopGroup(1, VerbenaIoHandler.newFactory());
        port = portOf(server);
    }

    @AfterAll
    static void stop() {
        server.close();
        group.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @AfterEach
    void hangUp() {
        channels.forEach(ManagedChannel::shutdownNow);
    }

    static int portOf(Child server) {
        return Integer.parseInt(server.readLine().substring("listening on port ".length()));
    }

    static String outputOver(String transport) {
        return "unary: hello\nserver streaming: [0, 1, 2]\nclient streaming: 1000000 bytes\ntransport: " + transport;
    }

    private ManagedChannel dial(int port, ChannelCredentials credentials, String transport) {
        channels.add(NettyChannelBuilder.forAddress(
                        new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port), credentials)
                .channelType(VerbenaSocketChannel.class, InetSocketAddress.class)
                .eventLoopGroup(group)
                .withOption(VerbenaChannelOption.TRANSPORT, transport)
                .maxInboundMessageSize(EchoService.LARGEST_MESSAGE)
                .build());
        return channels.getLast();
    }

    private ManagedChannel dial(String transport) {
        return dial(port, InsecureChannelCredentials.create(), transport);
    }

    private static byte[] echo(ManagedChannel channel, byte[] message) {
        return ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT.withWaitForReady(), message);
    }

    @Test
    void theExampleChoosesShmByItself() {
        assertThat(new Jvm().run(EchoClient.class, "127.0.0.1", port).successfully())
                .isEqualTo(outputOver("shm"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aMessageOf64MegabytesAndALongStreamArriveWhole(String transport) {
        ManagedChannel channel = dial(transport);
        byte[] large = new byte[64 << 20];
        new SplittableRandom(1).nextBytes(large);
        assertThat(Arrays.mismatch(echo(channel, large), large)).isEqualTo(-1);

        List<Integer> numbers = new ArrayList<>();
        ClientCalls.blockingServerStreamingCall(channel, COUNT, CallOptions.DEFAULT, bytes(5000))
                .forEachRemaining(number -> numbers.add(Integer.valueOf(text(number))));
        assertThat(numbers).isEqualTo(IntStream.range(0, 5000).boxed().toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void cancellingAndADeadlineReachTheServerAndSpareTheConnection(String transport) throws Exception {
        ManagedChannel channel = dial(transport);
        var chat = ClientCalls.blockingBidiStreamingCall(channel, CHAT, CallOptions.DEFAULT);
        chat.write(bytes("one"));
        assertThat(text(chat.read())).isEqualTo("one");
        chat.cancel("enough", null);
        assertThat(server.readLine()).isEqualTo("a call ended with CANCELLED");

        var silent = ClientCalls.blockingBidiStreamingCall(
                channel, CHAT, CallOptions.DEFAULT.withDeadlineAfter(500, TimeUnit.MILLISECONDS));
        silent.write(bytes("two"));
        assertThat(text(silent.read())).isEqualTo("two");
        assertThatThrownBy(silent::read).hasMessageStartingWith("DEADLINE_EXCEEDED");
        assertThat(server.readLine()).isEqualTo("a call ended with CANCELLED");
        assertThat(text(echo(channel, bytes("three")))).isEqualTo("three");
    }

    @Test
    void aTlsClientReconnectsAfterTheServerIsKilled(@TempDir Path folder) throws Exception {
        Path certificate = folder.resolve("certificate.pem");
        Path key = folder.resolve("key.pem");
        String make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
                + " -out $0 -keyout $1";
        Child.run(List.of("sh", "-c", make, certificate.toString(), key.toString()))
                .successfully();
        int fixedPort = Lab.freePort();
        ManagedChannel channel = dial(
                fixedPort,
                TlsChannelCredentials.newBuilder()
                        .trustManager(certificate.toFile())
                        .build(),
                "shm");

        for (int life = 0; life < 2; life++) {
            try (Child doomed = new Jvm().start(EchoServer.class, "127.0.0.1", fixedPort, certificate, key)) {
                assertThat(portOf(doomed)).isEqualTo(fixedPort);
                assertThat(echo(channel, new byte[1 << 20])).hasSize(1 << 20);
                var chat = ClientCalls.blockingBidiStreamingCall(channel, CHAT, CallOptions.DEFAULT);
                chat.write(bytes("last words"));
                assertThat(text(chat.read())).isEqualTo("last words");
                doomed.kill();
                assertThatThrownBy(chat::read)
                        .hasMessageStartingWith("UNAVAILABLE")
                        .hasStackTraceContaining("has probably died");
            }
        }
    }
}
