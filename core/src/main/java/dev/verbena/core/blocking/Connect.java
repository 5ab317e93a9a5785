package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.EndpointOptions;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// The call that makes a client's connection.
public final class Connect extends Call<Connection> {
    private final InetSocketAddress address;
    private final EndpointOptions options;
    private @Nullable DefaultConnection connection;

    public Connect(Loop loop, InetSocketAddress address, EndpointOptions options) {
        super(loop);
        this.address = address;
        this.options = options;
    }

    @Override
    void start() {
        DefaultConnection made = new DefaultConnection(loop, this::succeed, this::fail);
        made.events.attach(loop.worker.connect(address, options, made.events));
        connection = made;
    }

    @Override
    String delay() {
        return "there was no connection";
    }

    @Override
    void withdraw(RuntimeException why) {
        requireNonNull(connection).abort();
        fail(why);
    }

    /// A connection that was made gives up its place on the loop by itself.
    @Override
    void cleanUp() {
        if (connection == null) {
            loop.connections.decrementAndGet();
        }
    }
}
