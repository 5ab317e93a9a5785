package dev.verbena.ofi;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/// Both ends of one connection of the transport API, on loopback. An end stalls when a test does not poll it.
final class Pair implements AutoCloseable, EndpointHandler {
    final Worker near;
    final Worker far;
    final Endpoint client;
    Endpoint server;
    int messages;
    TransportException failure;
    TransportException operationFailure;

    Pair(String transport) {
        Fabric.Builder options = Fabric.builder().transports(transport).stallTimeout(Duration.ofMillis(500));
        // In one fabric they would share a domain, and tcp 2.x serves all of a domain in each poll.
        near = options.open().newWorker();
        far = options.open().newWorker();
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        client = near.connect(
                far.listen(any, request -> server = far.accept(request, this)).address(), this);
        until(() -> client.isConnected() && server != null && server.isConnected(), near, far);
    }

    static void until(BooleanSupplier condition, Worker... workers) {
        Side.until(() -> {
            Stream.of(workers).forEach(Worker::poll);
            return condition.getAsBoolean();
        });
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        messages++;
    }

    @Override
    public void onCompletion(Endpoint endpoint, dev.verbena.Completion completion) {
        operationFailure = completion.failure();
    }

    @Override
    public void onClosed(Endpoint endpoint, TransportException cause) {
        failure = failure == null ? cause : failure;
    }

    @Override
    public void close() {
        client.abort();
        server.abort();
        near.fabric().close();
        far.fabric().close();
    }
}
