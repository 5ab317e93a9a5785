package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.lab.Guest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/// Two fabrics of this JVM, and their latest connection. One thread polls both.
final class Ends implements AutoCloseable {
    /// One side of a connection, and what it was told.
    static final class End implements EndpointHandler {
        final List<Optional<TransportException>> completions = new ArrayList<>();
        Endpoint endpoint;
        volatile TransportException failure;
        int messages;

        @Override
        public void onConnected(Endpoint connected) {
            endpoint = connected;
        }

        @Override
        public void onMessage(Endpoint source, Message message) {
            messages++;
        }

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            completions.add(Optional.ofNullable(completion.failure()));
        }

        @Override
        public void onClosed(Endpoint source, TransportException cause) {
            failure = cause;
        }

        Lane messageLane() {
            return endpoint.lane(Lane.Role.MESSAGES);
        }
    }

    final Fabric near;
    final Fabric far;
    final Worker dialer;
    final Worker acceptor;
    End client = new End();
    End server = new End();
    private final Listener listener;

    Ends(Fabric.Builder clientOptions, Fabric.Builder serverOptions) {
        near = clientOptions.open();
        far = serverOptions.open();
        dialer = near.newWorker();
        acceptor = far.newWorker();
        listener = acceptor.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> acceptor.accept(request, server));
    }

    /// Takes lists, as the settings do.
    static Fabric.Builder on(String transports, String devices) {
        return Fabric.builder()
                .transports(transports)
                .device(devices)
                .closeTimeout(Duration.ofMillis(1))
                .connectTimeout(Duration.ofSeconds(Guest.isInside() ? 100 : 10));
    }

    /// Ends the connection before, if any, and waits until another is made or has failed.
    Ends connect() {
        Stream.of(client, server).filter(end -> end.endpoint != null).forEach(end -> end.endpoint.abort());
        client = new End();
        server = new End();
        dialer.connect(listener.address(), client);
        until(() -> client.failure != null || (client.endpoint != null && server.endpoint != null));
        return this;
    }

    /// Connects, and returns the transport for messages.
    String transport() {
        assertThat(connect().client.failure).isNull();
        return client.messageLane().transport();
    }

    RemoteRegion share(Region region) {
        return client.endpoint.remote(region.share(Access.READ_WRITE).key());
    }

    /// Starts an operation of the client's, which must succeed.
    void complete(BooleanSupplier start) {
        until(start);
        until(() -> !client.completions.isEmpty());
        assertThat(client.completions.removeFirst()).isEmpty();
    }

    /// Writes to the server, and checks that every byte is there at the completion.
    void write(int size) {
        try (Region here = near.allocate(size);
                Region there = far.allocate(size)) {
            here.segment().fill((byte) 7);
            RemoteRegion remote = share(there);
            complete(() -> client.endpoint.write(here, 0, remote, 0, size, 0));
            assertThat(there.segment().mismatch(here.segment()))
                    .as("the first wrong byte")
                    .isEqualTo(-1);
        }
    }

    void until(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .isLessThan(Duration.ofSeconds(Guest.isInside() ? 120 : 30));
            acceptor.poll();
            dialer.await(Duration.ofMillis(1));
        }
    }

    @Override
    public void close() {
        near.close();
        far.close();
    }
}
