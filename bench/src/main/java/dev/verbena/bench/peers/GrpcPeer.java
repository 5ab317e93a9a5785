package dev.verbena.bench.peers;

import static java.util.Objects.requireNonNull;

import dev.verbena.bench.harness.Mode;
import dev.verbena.examples.grpc.EchoService;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/// Unary calls one after another, or one stream of requests, to the example's service. Callbacks run on the event
/// loop.
final class GrpcPeer extends JavaPeer {
    private final @Nullable ManagedChannel channel;
    private final boolean streaming;
    private final byte[] payload;

    private final class Round implements ClientResponseObserver<byte[], byte[]> {
        final CompletableFuture<Boolean> finished = new CompletableFuture<>();
        long left;

        @Override
        public void beforeStart(ClientCallStreamObserver<byte[]> requests) {
            if (streaming) {
                requests.setOnReadyHandler(() -> {
                    while (left > 0 && requests.isReady()) {
                        requests.onNext(payload);
                        if (--left == 0) {
                            requests.onCompleted();
                        }
                    }
                });
            }
        }

        @Override
        public void onNext(byte[] answer) {}

        @Override
        public void onError(Throwable cause) {
            finished.completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {
            if (left-- == 0) {
                finished.complete(true);
            } else {
                ClientCalls.asyncUnaryCall(newCall(EchoService.ECHO), payload, this);
            }
        }
    }

    GrpcPeer(boolean client, NettyTransport transport, Mode mode, int size) throws IOException {
        streaming = mode == Mode.STREAM;
        payload = new byte[size];
        if (client) {
            channel = NettyChannelBuilder.forAddress(NettyTransport.loopback(Integer.parseInt(IN.readLine())))
                    .channelType(transport.client(), InetSocketAddress.class)
                    .eventLoopGroup(transport.group())
                    .directExecutor()
                    .usePlaintext()
                    .build();
            tell("");
        } else {
            channel = null;
            Server server = NettyServerBuilder.forAddress(NettyTransport.loopback(0))
                    .channelType(transport.server())
                    .bossEventLoopGroup(transport.group())
                    .workerEventLoopGroup(transport.group())
                    .directExecutor()
                    .addService(EchoService.definition())
                    .build();
            tell(server.start().getPort());
            IN.readLine();
        }
    }

    @Override
    boolean isPassive() {
        return channel == null;
    }

    @Override
    void run(long operations) {
        if (channel == null) {
            return;
        }
        Round round = new Round();
        round.left = operations;
        if (streaming) {
            var _ = ClientCalls.asyncClientStreamingCall(newCall(EchoService.MEASURE), round);
        } else {
            round.onCompleted();
        }
        round.finished.join();
    }

    byte[] callAndWait(Duration timeout) throws InterruptedException, ExecutionException {
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(timeout);
        return ClientCalls.futureUnaryCall(requireNonNull(channel).newCall(EchoService.ECHO, options), payload)
                .get();
    }

    private ClientCall<byte[], byte[]> newCall(MethodDescriptor<byte[], byte[]> method) {
        return requireNonNull(channel).newCall(method, CallOptions.DEFAULT);
    }
}
