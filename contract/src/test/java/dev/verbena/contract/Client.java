package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.lab.Guest;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/// One endpoint of the test's JVM, with a record of its events. It checks the order of callbacks.
class Client implements EndpointHandler {
    record Done(long token, long value, TransportException failure) {}

    final Queue<byte[]> messages = new ArrayDeque<>();
    final List<Done> completions = new ArrayList<>();
    Endpoint endpoint;
    boolean connected;
    int writables;
    boolean closed;
    TransportException cause;
    AssertionError violation;

    static void until(Worker worker, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(Guest.isInside() ? 90 : 30);
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline).as("still waiting").isNegative();
            worker.await(Duration.ofMillis(100));
        }
    }

    /// Polls for a while, to show that something does not happen.
    static void during(Worker worker, long millis) {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        until(worker, () -> System.nanoTime() - end > 0);
    }

    Client connect(Worker worker, InetSocketAddress address) {
        endpoint = worker.connect(address, this);
        until(() -> connected);
        return this;
    }

    /// Polls until a condition holds, and fails if the endpoint ends first.
    void until(BooleanSupplier condition) {
        until(endpoint.worker(), () -> {
            boolean met = condition.getAsBoolean();
            if (!met && closed) {
                throw new AssertionError("the endpoint closed", cause);
            }
            return met;
        });
    }

    TransportException untilClosed() {
        until(() -> closed);
        return cause;
    }

    void send(byte[] message) {
        until(() -> endpoint.send(MemorySegment.ofArray(message)));
    }

    byte[] receive() {
        until(() -> !messages.isEmpty());
        return messages.remove();
    }

    long ask(int command, long... arguments) {
        send(Peer.command(command, arguments));
        return answer();
    }

    long answer() {
        return ByteBuffer.wrap(receive()).order(ByteOrder.LITTLE_ENDIAN).getLong(1);
    }

    byte[] keyOf(long size, long offset, long length, Access access) {
        send(Peer.command(Peer.SHARE, size, offset, length, access == Access.READ_WRITE ? 1 : 0));
        return receive();
    }

    RemoteRegion share(long size) {
        return endpoint.remote(keyOf(size, 0, size, Access.READ_WRITE));
    }

    /// Has the peer write to our memory. It answers with the number of failures.
    void askToWrite(byte[] key, long length, long repeats) {
        send(ByteBuffer.allocate(17 + key.length)
                .put(Peer.command(Peer.WRITE, length, repeats))
                .put(key)
                .array());
    }

    /// Starts an operation, and waits for it.
    Done complete(BooleanSupplier start) {
        int before = completions.size();
        until(start);
        until(() -> completions.size() > before);
        return completions.getLast();
    }

    long succeed(BooleanSupplier start) {
        Done done = complete(start);
        assertThat(done.failure()).isNull();
        return done.value();
    }

    @Override
    public void onConnected(Endpoint source) {
        expect(!connected && !closed, "onConnected");
        endpoint = source;
        connected = true;
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        expect(connected && !closed, "onMessage");
        messages.add(message.toByteArray());
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        expect(connected && !closed, "onCompletion");
        completions.add(new Done(completion.token(), completion.value(), completion.failure()));
    }

    @Override
    public void onWritable(Endpoint source) {
        expect(connected && !closed, "onWritable");
        writables++;
    }

    @Override
    public void onClosed(Endpoint source, TransportException failure) {
        expect(!closed, "onClosed");
        closed = true;
        cause = failure;
    }

    private void expect(boolean inOrder, String callback) {
        if (!inOrder) {
            violation = new AssertionError(callback + " came out of order");
        }
    }
}
