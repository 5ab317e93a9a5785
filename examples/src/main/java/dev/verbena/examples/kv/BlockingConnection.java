package dev.verbena.examples.kv;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// Turns an endpoint's events into calls that wait. After one failure, every call fails.
final class BlockingConnection implements EndpointHandler, AutoCloseable {
    /// Verbena's timeouts do not cover a server that lives but never answers a message.
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Worker worker;
    private final Endpoint server;
    private final Queue<byte[]> inbox = new ArrayDeque<>();
    private boolean reading;
    private @Nullable TransportException failure;

    BlockingConnection(Fabric fabric, InetSocketAddress address) {
        worker = fabric.newWorker();
        server = worker.connect(address, this);
    }

    void send(byte[] message) {
        awaitUntil(() -> server.send(MemorySegment.ofArray(message)));
    }

    byte[] receive() {
        awaitUntil(() -> !inbox.isEmpty());
        return inbox.remove();
    }

    RemoteRegion remote(byte[] shareKey) {
        return server.remote(shareKey);
    }

    /// Fills the buffer from the server's memory, and returns a copy of it.
    byte[] read(Region buffer, RemoteRegion source, long offset) {
        reading = true;
        awaitUntil(() -> server.read(buffer, 0, source, offset, buffer.size(), /* token= */ 0));
        awaitUntil(() -> !reading);
        return buffer.segment().toArray(ValueLayout.JAVA_BYTE);
    }

    private void awaitUntil(BooleanSupplier done) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (failure == null && !done.getAsBoolean()) {
            long nanosLeft = deadline - System.nanoTime();
            if (nanosLeft > 0) {
                worker.await(Duration.ofNanos(nanosLeft));
            } else {
                failure = new TransportException(TransportException.Kind.TIMED_OUT, "it did not answer in time");
            }
        }
        if (failure != null) {
            throw new TransportException(failure.kind(), "the server is unavailable: " + failure.getMessage(), failure);
        }
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        inbox.add(message.toByteArray());
    }

    @Override
    public void onCompletion(Endpoint endpoint, Completion read) {
        reading = false;
        failure = read.failure();
    }

    @Override
    public void onClosed(Endpoint endpoint, @Nullable TransportException cause) {
        failure = cause != null ? cause : new TransportException(TransportException.Kind.PEER_LOST, "it has closed");
    }

    @Override
    public void close() {
        worker.close();
    }
}
