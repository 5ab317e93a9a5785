package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.EndpointOptions;
import dev.verbena.TransportException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The call that makes a client's connection, trying each address of its host.
public final class Connect extends Call<Connection> {
    private final InetSocketAddress address;
    private final EndpointOptions options;
    private @Nullable DefaultConnection connection;
    private @Nullable TransportException unanswered;
    private @Nullable Iterator<InetAddress> others;

    public Connect(Loop loop, InetSocketAddress address, EndpointOptions options) {
        super(loop);
        this.address = address;
        this.options = options;
    }

    @Override
    void start() {
        dial(address);
    }

    @Override
    String delay() {
        return "there was no connection";
    }

    @Override
    void withdraw(RuntimeException why) {
        if (connection != null) {
            connection.abort();
        }
        fail(why);
    }

    /// A connection that was made gives up its place on the loop by itself.
    @Override
    void cleanUp() {
        if (connection == null) {
            loop.connections.decrementAndGet();
        }
    }

    private void dial(InetSocketAddress target) {
        DefaultConnection made = new DefaultConnection(loop, this::succeed, this::onFailed);
        made.events.attach(loop.worker.connect(target, options, made.events));
        connection = made;
    }

    private void onFailed(TransportException cause) {
        boolean named = !address.isUnresolved()
                && !address.getHostString().equals(address.getAddress().getHostAddress());
        boolean silent = cause.kind() == TransportException.Kind.UNREACHABLE
                || cause.kind() == TransportException.Kind.TIMED_OUT;
        if (isDone() || !named || !silent) {
            fail(cause);
            return;
        }
        connection = null;
        loop.connections.incrementAndGet();
        unanswered = unanswered == null
                ? cause
                : new TransportException(cause.kind(), unanswered.getMessage() + "; then " + cause.getMessage(), cause);
        if (others != null) {
            dialNext(others);
            return;
        }
        // A look-up may wait for a name server, which the loop must not.
        Thread.startVirtualThread(() -> {
            Iterator<InetAddress> found = otherAddresses().iterator();
            if (!loop.execute(() -> dialNext(found))) {
                loop.ended.join();
                fail(cause);
            }
        });
    }

    private void dialNext(Iterator<InetAddress> rest) {
        others = rest;
        if (isDone() || !rest.hasNext() || !loop.worker.isOpen()) {
            fail(requireNonNull(unanswered));
            return;
        }
        try {
            dial(new InetSocketAddress(rest.next(), address.getPort()));
        } catch (IllegalStateException closing) {
            fail(requireNonNull(unanswered));
        }
    }

    /// A caller may have given an address any name. Then the name's addresses are not what it meant.
    private List<InetAddress> otherAddresses() {
        try {
            List<InetAddress> all = new ArrayList<>(List.of(InetAddress.getAllByName(address.getHostString())));
            return all.removeIf(address.getAddress()::equals) ? all : List.of();
        } catch (UnknownHostException e) {
            return List.of();
        }
    }
}
