package dev.verbena.bench.peers;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/// Uses three transports through three handler classes, so that the compiler finds several kinds at the library's
/// calls.
final class MixedTransports {
    static final String PROPERTY = "mixed";

    private static final int SLICES = 10;
    private static final int MESSAGES_PER_SLICE = 400;

    private long received;
    private long sum;

    /// Each lambda is a class of its own.
    private final List<EndpointHandler> handlers = List.of(
            (_, message) -> count(message.getLong(0)),
            (_, message) -> count(message.getInt(0)),
            (_, message) -> count(lastByte(message)));

    private record Connection(Endpoint endpoint, Region memory, RemoteRegion remote) {}

    private MixedTransports() {}

    static void useIfAsked() {
        if (Boolean.getBoolean(PROPERTY)) {
            new MixedTransports().use();
        }
    }

    private void use() {
        try (Fabric shm = open("shm");
                Fabric tcp = open("tcp");
                Fabric ofi = open("ofi:tcp")) {
            List<Connection> connections = List.of(shm, tcp, ofi).stream()
                    .flatMap(fabric -> handlers.stream().map(handler -> connect(fabric, handler)))
                    .toList();
            // They take turns, since a profile is closed once its method has been optimised.
            for (int slice = 0; slice < SLICES; slice++) {
                connections.forEach(this::exchange);
            }
            if (sum != received) {
                throw new IllegalStateException("a message was damaged");
            }
        }
    }

    private static Fabric open(String transport) {
        return Fabric.builder().transports(transport).open();
    }

    private static Connection connect(Fabric fabric, EndpointHandler handler) {
        Worker worker = fabric.newWorker();
        Region memory = fabric.allocate(Long.BYTES);
        memory.segment().fill((byte) 1);
        InetSocketAddress address = worker.listen(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                        request -> worker.accept(request, handler))
                .address();
        Endpoint client = worker.connect(address, handler);
        // Using an endpoint that has failed to connect throws its cause.
        while (!client.flush(0)) {
            worker.poll();
        }
        return new Connection(
                client, memory, client.remote(memory.share(Access.READ).key()));
    }

    private void exchange(Connection connection) {
        Endpoint endpoint = connection.endpoint();
        long last = received + MESSAGES_PER_SLICE;
        for (int sent = 0; received < last; endpoint.worker().poll()) {
            var _ = endpoint.read(connection.memory(), 0, connection.remote(), 0, Long.BYTES, 0);
            if (sent < MESSAGES_PER_SLICE && endpoint.send(connection.memory().segment(), 0, Long.BYTES)) {
                sent++;
            }
        }
    }

    private static byte lastByte(Message message) {
        return message.getByte(message.length() - 1);
    }

    private void count(long word) {
        received++;
        sum += word & 0xff;
    }
}
