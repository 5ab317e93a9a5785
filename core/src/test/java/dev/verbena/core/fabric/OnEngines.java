package dev.verbena.core.fabric;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.settings.Configuration;
import dev.verbena.core.settings.Surroundings;
import dev.verbena.core.settings.Values;
import dev.verbena.core.tcp.TcpProvider;
import dev.verbena.spi.TransportProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/// The base of tests that connect a fabric to itself over [CopyEngine]s.
abstract class OnEngines {
    final List<Object> events = new ArrayList<>();
    final Configuration configuration = new Configuration();
    Fabric fabric;
    Worker worker;
    Endpoint server;
    private Listener listener;

    private final EndpointHandler recorder = new EndpointHandler() {
        @Override
        public void onMessage(Endpoint endpoint, Message message) {
            events.add("message");
        }

        @Override
        public void onCompletion(Endpoint endpoint, Completion completion) {
            events.add(completion.failure() == null ? "done" : completion.failure());
        }

        @Override
        public void onClosed(Endpoint endpoint, TransportException cause) {
            events.add(cause == null ? "closed" : cause);
        }
    };

    void open(String names, CopyEngine... engines) {
        configuration.set("connect.timeout", "2 s");
        fabric = new DefaultFabric(
                configuration.resolve(Surroundings.current()).settings(),
                new TransportCatalog(Stream.<TransportProvider>concat(Stream.of(engines), Stream.of(new TcpProvider()))
                        .toList()),
                Values.names(names),
                new EndpointLimit(null, 100));
        worker = fabric.newWorker();
        listener = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                request -> server = worker.accept(request, recorder));
    }

    Endpoint connect() {
        server = null;
        events.clear();
        Endpoint client = worker.connect(listener.address(), recorder);
        until(() -> !events.isEmpty() || (server != null && server.isConnected()));
        return client;
    }

    Endpoint connect(CopyEngine engine, String names) {
        open(names, engine);
        return connect();
    }

    void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            worker.await(Duration.ofMillis(10));
        }
    }

    static List<String> railsOf(Endpoint endpoint) {
        return endpoint.lanes().stream()
                .filter(lane -> lane.role() == Lane.Role.MEMORY)
                .map(Lane::device)
                .toList();
    }

    @AfterEach
    void close() {
        if (fabric != null) {
            fabric.close();
        }
    }
}
