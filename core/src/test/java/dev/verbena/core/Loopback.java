package dev.verbena.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Completion;
import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.ListenerHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.endpoint.DefaultEndpointOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/// Fabrics whose workers one thread polls in turn, closed after each test.
public final class Loopback implements AfterEachCallback {
    public static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /// One end, with a record of its events.
    public static class End implements EndpointHandler {
        public final List<byte[]> messages = new ArrayList<>();
        public final List<TransportException> completions = new ArrayList<>();
        public Endpoint endpoint;
        public boolean connected;
        public boolean closed;
        public TransportException cause;

        @Override
        public void onConnected(Endpoint source) {
            connected = true;
        }

        @Override
        public void onMessage(Endpoint source, Message message) {
            messages.add(message.toByteArray());
        }

        @Override
        public void onCompletion(Endpoint source, Completion completion) {
            completions.add(completion.failure());
        }

        @Override
        public void onClosed(Endpoint source, TransportException failure) {
            closed = true;
            cause = failure;
        }
    }

    /// A listener that accepts everyone.
    public static final class Server implements ListenerHandler {
        public final List<End> accepted = new ArrayList<>();
        public final List<TransportException> turnedAway = new ArrayList<>();
        public final Worker worker;
        public final InetSocketAddress address;
        public Supplier<End> ends = End::new;

        public Server(Worker worker) {
            this.worker = worker;
            address = worker.listen(ANY_PORT, this).address();
        }

        @Override
        public void onRequest(ConnectionRequest request) {
            End end = ends.get();
            end.endpoint = worker.accept(request, end);
            accepted.add(end);
        }

        @Override
        public void onTurnedAway(TransportException cause) {
            turnedAway.add(cause);
        }
    }

    private final List<Worker> workers = new ArrayList<>();

    /// Closing one waits for the other, which nobody polls meanwhile, so that wait is kept short.
    public static Fabric.Builder builder() {
        return Fabric.builder().closeTimeout(Duration.ofMillis(100));
    }

    public Worker worker(Fabric.Builder options) {
        workers.add(options.open().newWorker());
        return workers.getLast();
    }

    /// Connects, and polls until that has worked at both ends or failed.
    public End connect(Worker worker, Server server, EndpointOptions options) {
        End end = new End();
        end.endpoint = worker.connect(server.address, options, end);
        until(() -> end.closed || (end.connected && server.accepted.getLast().connected));
        return end;
    }

    public End connect(Worker worker, Server server) {
        return connect(worker, server, DefaultEndpointOptions.NONE);
    }

    public void until(BooleanSupplier condition) {
        for (long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(30); !condition.getAsBoolean(); ) {
            assertThat(System.nanoTime() - end).as("still waiting").isNegative();
            workers.forEach(Worker::poll);
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        workers.forEach(worker -> worker.fabric().close());
    }
}
