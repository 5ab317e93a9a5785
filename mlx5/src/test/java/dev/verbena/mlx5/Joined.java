package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/// Two fabrics of this JVM, with an endpoint between them.
final class Joined implements AutoCloseable {
    /// An endpoint and its completions.
    static final class Side implements EndpointHandler {
        final List<Optional<TransportException>> completions = new ArrayList<>();
        Fabric fabric;
        Worker worker;
        Endpoint endpoint;
        TransportException failure;

        @Override
        public void onConnected(Endpoint connected) {
            endpoint = connected;
        }

        @Override
        public void onMessage(Endpoint source, Message message) {}

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            completions.add(Optional.ofNullable(completion.failure()));
        }

        @Override
        public void onClosed(Endpoint source, TransportException cause) {
            failure = cause;
        }

        List<String> lanes() {
            return endpoint.lanes().stream().map(Object::toString).toList();
        }
    }

    final Side client = new Side();
    final Side server = new Side();

    /// Takes each side's transports and device, as in `gga,tcp@mlx5_0`.
    Joined connect(String clientSpec, String serverSpec) {
        open(client, clientSpec);
        open(server, serverSpec);
        Listener listener = server.worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> server.worker.accept(request, server));
        client.worker.connect(listener.address(), client);
        until(() -> client.failure != null || (client.endpoint != null && server.endpoint != null));
        return this;
    }

    /// Starts an operation of the client's, and returns its failure.
    Optional<TransportException> complete(BooleanSupplier start) {
        until(start);
        until(() -> !client.completions.isEmpty());
        return client.completions.removeFirst();
    }

    void until(BooleanSupplier condition) {
        for (long end = System.nanoTime() + End.LONG.toNanos(); !condition.getAsBoolean(); ) {
            assertThat(System.nanoTime() - end)
                    .as("time spent past the deadline")
                    .isNegative();
            server.worker.poll();
            client.worker.await(Duration.ofMillis(1));
        }
    }

    @Override
    public void close() {
        Stream.of(client, server).filter(side -> side.endpoint != null).forEach(side -> side.endpoint.abort());
        Stream.of(client, server).filter(side -> side.fabric != null).forEach(side -> side.fabric.close());
    }

    private static void open(Side side, String spec) {
        String[] parts = spec.split("@", -1);
        side.fabric = Fabric.builder().transports(parts[0]).device(parts[1]).open();
        side.worker = side.fabric.newWorker();
    }
}
