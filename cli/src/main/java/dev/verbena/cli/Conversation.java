package dev.verbena.cli;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// A client's connection to `verbena serve`, with blocking calls that give up after a stall.
public class Conversation implements EndpointHandler, AutoCloseable {
    private static final Duration STEP = Duration.ofMillis(100);

    public final Worker worker;
    public final Endpoint endpoint;

    private final HostPort server;
    private final Duration patience;
    private final Queue<Packet.Reader> replies = new ArrayDeque<>();
    private @Nullable RuntimeException failure;

    /// Starts to connect. Nothing reaches this handler before [#open] polls.
    @SuppressWarnings("this-escape") // The worker calls no handler before it is polled.
    public Conversation(Fabric fabric, HostPort server, Duration patience) {
        this.server = server;
        this.patience = patience;
        worker = fabric.newWorker();
        endpoint = worker.connect(server.resolve(), this);
    }

    public final void open(int service) {
        while (!endpoint.isConnected()) {
            worker.await(STEP);
            check();
        }
        ask(new Packet(Packet.OPEN).number(Packet.VERSION).number(service));
    }

    public final String transport(Lane.Role role) {
        return endpoint.lane(role).transport();
    }

    public final void send(Packet packet) {
        send(packet.toSegment());
    }

    public final void send(MemorySegment bytes) {
        until(() -> endpoint.send(bytes));
    }

    /// Waits for the next `OK`.
    public final Packet.Reader receive() {
        until(() -> !replies.isEmpty());
        return replies.remove();
    }

    public final Packet.Reader ask(Packet packet) {
        send(packet);
        return receive();
    }

    /// Throws if the server has reported an error or the connection has ended.
    protected final void check() {
        if (failure != null) {
            throw failure;
        }
    }

    protected final void fail(RuntimeException cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    /// Throws if nothing has happened for too long since a moment.
    protected final void checkStall(long since) {
        if (System.nanoTime() - since > patience.toNanos()) {
            endpoint.abort();
            throw new Failure(server + " made no progress for " + patience.toMillis() / 1000.0
                    + " s; check the server and the network");
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        Packet.Reader reply = new Packet.Reader(message);
        switch (reply.type()) {
            case Packet.OK -> replies.add(reply);
            case Packet.ERROR -> fail(new Failure(server + " refused: " + reply.text()));
            default -> fail(Packet.malformed());
        }
    }

    @Override
    public final void onClosed(Endpoint source, @Nullable TransportException cause) {
        fail(cause != null ? cause : new Failure(server + " closed the connection; check that it is still serving"));
    }

    @Override
    public final void close() {
        worker.close();
    }

    private void until(BooleanSupplier condition) {
        long start = System.nanoTime();
        for (check(); !condition.getAsBoolean(); check()) {
            checkStall(start);
            worker.await(STEP);
        }
    }
}
