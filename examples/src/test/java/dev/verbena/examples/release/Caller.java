package dev.verbena.examples.release;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.IntUnaryOperator;

/// Sends a [Server] messages, reads and writes its memory, checks every byte, and closes.
final class Caller extends Outcome {
    /// Three times the largest window, which is `tcp`'s.
    private static final long STREAM_BYTES = 12 << 20;

    private final Worker worker;
    private final Endpoint endpoint;
    private final Queue<byte[]> messages = new ArrayDeque<>();
    private final Queue<Long> values = new ArrayDeque<>();

    Caller(Worker worker, InetSocketAddress address) {
        this.worker = worker;
        endpoint = worker.connect(address, this);
    }

    static byte[] bytes(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    /// Does nothing if connecting fails.
    void converse() {
        until(worker, () -> endpoint.isConnected() || hasEnded());
        if (hasEnded()) {
            return;
        }
        int limit = endpoint.maxMessageSize();
        stream(number -> number % 300);
        stream(number -> number % 5 == 0 ? limit : number * 7919 % limit);
        transfer((byte) 0);
        transfer((byte) 1);
        endpoint.close();
    }

    /// Pauses until nothing more can be sent, and then goes on for some laps.
    private void stream(IntUnaryOperator length) {
        int sent = 0;
        endpoint.pause();
        for (int refusals = 0; refusals < 5; refusals++) {
            for (; endpoint.send(numbered(sent, length)); sent++) {
                refusals = 0;
            }
            worker.await(Duration.ofMillis(10));
        }
        assertThat(messages).isEmpty();
        endpoint.resume();

        int received = 0;
        for (long left = STREAM_BYTES; left > 0; sent++) {
            byte[] message = numbered(sent, length);
            require(() -> endpoint.send(message));
            left -= message.length;
            while (!messages.isEmpty()) {
                expect(received++, length);
            }
        }
        while (received < sent) {
            expect(received++, length);
        }
    }

    private static byte[] numbered(int number, IntUnaryOperator length) {
        byte[] message = bytes(number, length.applyAsInt(number));
        Arrays.fill(message, 0, Math.min(1, message.length), Server.ECHO);
        return message;
    }

    private void expect(int number, IntUnaryOperator length) {
        if (!Arrays.equals(receive(), numbered(number, length))) {
            throw new AssertionError("message " + number + " came back changed");
        }
    }

    private void transfer(byte region) {
        RemoteRegion remote = endpoint.remote(ask(Server.KEY, region));
        MemorySegment expected = MemorySegment.ofArray(new byte[Server.REGION_SIZE]);
        Region local = worker.fabric().allocate(Server.REGION_SIZE);
        for (int length : new int[] {1, 8, 4097, 65_537, (1 << 20) + 1, 5_000_001}) {
            long offset = length % 1000;
            MemorySegment written = MemorySegment.ofArray(bytes(length, length));
            local.segment().copyFrom(written);
            expected.asSlice(offset).copyFrom(written);
            complete(() -> endpoint.write(local, 0, remote, offset, length, 0));
            assertThat(ask(Server.CHECKSUM, region)).as("write of %d", length).isEqualTo(Server.checksum(expected));

            complete(() -> endpoint.read(local, 3, remote, 0, length, 0));
            assertThat(local.segment().asSlice(3, length).mismatch(expected.asSlice(0, length)))
                    .as("read of %d", length)
                    .isEqualTo(-1);
        }
        if (endpoint.hasAtomics()) {
            long before = expected.get(JAVA_LONG_UNALIGNED, 8);
            assertThat(complete(() -> endpoint.fetchAndAdd(remote, 8, 5, 0))).isEqualTo(before);
            assertThat(complete(() -> endpoint.compareAndSwap(remote, 8, before + 5, before, 0)))
                    .isEqualTo(before + 5);
            assertThat(ask(Server.CHECKSUM, region)).isEqualTo(Server.checksum(expected));
        }
    }

    private byte[] ask(byte... request) {
        require(() -> endpoint.send(request));
        return receive();
    }

    private byte[] receive() {
        require(() -> !messages.isEmpty());
        return messages.remove();
    }

    private long complete(BooleanSupplier start) {
        require(start);
        require(() -> !values.isEmpty());
        return values.remove();
    }

    private void require(BooleanSupplier condition) {
        until(worker, () -> hasEnded() || condition.getAsBoolean());
        if (hasEnded()) {
            throw new AssertionError("the connection ended early: " + await(worker));
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        messages.add(message.toByteArray());
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        if (completion.failure() != null) {
            throw completion.failure();
        }
        values.add(completion.value());
    }
}
