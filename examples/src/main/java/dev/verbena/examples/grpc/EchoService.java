package dev.verbena.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/// An ordinary gRPC service, which knows nothing of Verbena. Its messages are bytes, so it needs no `protoc`.
public final class EchoService {
    public static final int LARGEST_MESSAGE = 100 << 20;

    private static final String NAME = "verbena.Echo";

    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
            return new Sized(message);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                if (!(stream instanceof KnownLength)) {
                    return stream.readAllBytes();
                }
                byte[] message = new byte[stream.available()];
                var _ = stream.readNBytes(message, 0, message.length);
                return message;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    /// Answers with the request.
    public static final MethodDescriptor<byte[], byte[]> ECHO = method("Echo", MethodType.UNARY);

    /// Answers with the numbers from 0 up to the request's, as text.
    public static final MethodDescriptor<byte[], byte[]> COUNT = method("Count", MethodType.SERVER_STREAMING);

    /// Answers with the total size of the requests, as text.
    public static final MethodDescriptor<byte[], byte[]> MEASURE = method("Measure", MethodType.CLIENT_STREAMING);

    /// Answers each request with itself.
    public static final MethodDescriptor<byte[], byte[]> CHAT = method("Chat", MethodType.BIDI_STREAMING);

    /// gRPC copies a message once less if it knows the length.
    private static final class Sized extends ByteArrayInputStream implements KnownLength {
        Sized(byte[] message) {
            super(message);
        }
    }

    private record Requests(Consumer<byte[]> each, Runnable end) implements StreamObserver<byte[]> {
        @Override
        public void onNext(byte[] request) {
            each.accept(request);
        }

        @Override
        public void onError(Throwable cause) {
            System.out.println(
                    "a call ended with " + Status.fromThrowable(cause).getCode());
        }

        @Override
        public void onCompleted() {
            end.run();
        }
    }

    private EchoService() {}

    public static ServerServiceDefinition definition() {
        return ServerServiceDefinition.builder(NAME)
                .addMethod(ECHO, ServerCalls.asyncUnaryCall(EchoService::answer))
                .addMethod(COUNT, ServerCalls.asyncServerStreamingCall(EchoService::count))
                .addMethod(MEASURE, ServerCalls.asyncClientStreamingCall(EchoService::measure))
                .addMethod(
                        CHAT,
                        ServerCalls.asyncBidiStreamingCall(
                                answers -> new Requests(answers::onNext, answers::onCompleted)))
                .build();
    }

    static byte[] bytes(Object text) {
        return text.toString().getBytes(UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }

    private static void answer(byte[] answer, StreamObserver<byte[]> answers) {
        answers.onNext(answer);
        answers.onCompleted();
    }

    private static void count(byte[] request, StreamObserver<byte[]> answers) {
        IntStream.range(0, Integer.parseInt(text(request))).forEach(number -> answers.onNext(bytes(number)));
        answers.onCompleted();
    }

    private static StreamObserver<byte[]> measure(StreamObserver<byte[]> answers) {
        AtomicLong total = new AtomicLong();
        return new Requests(request -> total.addAndGet(request.length), () -> answer(bytes(total), answers));
    }

    private static MethodDescriptor<byte[], byte[]> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(BYTES, BYTES)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(NAME, name))
                .setType(type)
                .build();
    }
}
