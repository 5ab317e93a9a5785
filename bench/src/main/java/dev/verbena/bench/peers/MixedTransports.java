package dev.verbena.bench.peers;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Worker;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/// Uses the transports in `verbena.bench.others`, so that the compiler finds several kinds at the engine's calls.
final class MixedTransports {
    private static final int ROUNDS = 30_000;

    private MixedTransports() {}

    static void exercise() {
        for (String name : System.getProperty("verbena.bench.others", "").split(",", -1)) {
            if (!name.isEmpty()) {
                exercise(name);
            }
        }
    }

    private static void exercise(String transport) {
        try (Fabric fabric = Fabric.builder().transports(transport).open()) {
            Worker worker = fabric.newWorker();
            Region memory = fabric.allocate(8);
            Listener listener = worker.listen(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                    request -> worker.accept(request, (_, _) -> {}));
            Endpoint client = worker.connect(listener.address(), (_, _) -> {});
            // Using an endpoint that has failed to connect throws its cause.
            while (!client.send(memory.segment())) {
                worker.poll();
            }
            RemoteRegion remote = client.remote(memory.share(Access.READ).key());
            for (int sent = 0; sent < ROUNDS; worker.poll()) {
                sent += client.read(memory, 0, remote, 0, 8, 0) && client.send(memory.segment()) ? 1 : 0;
            }
        }
    }
}
