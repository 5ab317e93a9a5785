package dev.verbena.core.upgrade;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.diagnostics.Failures;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// A server's listener for one connection's bridge. Whoever comes without the token gets no byte of it. Belongs to
/// the worker's thread.
public final class Offer implements ListenerHandler {
    /// It covers a client that has yet to load its transports.
    static final Duration TIME = Duration.ofSeconds(30);

    private static final int MOST_CALLERS = 8;

    private final MovableConnection connection;
    private final Worker worker;
    private final EndpointOptions options;
    private final Function<Consumer<@Nullable String>, Caller> newCaller;
    private final Runnable onUnused;
    private final List<Caller> callers = new ArrayList<>();
    private @Nullable Listener listener;
    private @Nullable Future<?> expiry;
    private boolean used;
    private boolean ended;

    /// A bridge whose peer has yet to show the token.
    public interface Caller extends EndpointHandler {
        /// Closes it, unless the connection has taken it.
        void dismiss();
    }

    /// @param newCaller makes a bridge, which reports null once the connection has taken it, or else why it never
    ///     will
    public Offer(
            MovableConnection connection,
            Worker worker,
            EndpointOptions options,
            Function<Consumer<@Nullable String>, Caller> newCaller,
            Runnable onUnused) {
        this.connection = connection;
        this.worker = worker;
        this.options = options;
        this.newCaller = newCaller;
        this.onUnused = onUnused;
    }

    /// Listens until the client has come or the time is up, and returns the address.
    public InetSocketAddress listen(InetAddress host) {
        listener = worker.listen(new InetSocketAddress(host, 0), this);
        expiry = worker.schedule(this::end, TIME);
        connection.failedToMove("the client did not take up the offer");
        return listener.address();
    }

    public void end() {
        if (ended) {
            return;
        }
        ended = true;
        requireNonNull(expiry).cancel(false);
        requireNonNull(listener).close();
        callers.forEach(Caller::dismiss);
        if (!used) {
            onUnused.run();
            Doorkeeper.later(connection::giveUp);
        }
    }

    @Override
    public void onRequest(ConnectionRequest request) {
        if (callers.size() == MOST_CALLERS) {
            request.reject("it no longer offers to move this connection");
            return;
        }
        callers.add(newCaller.apply(this::onOutcome));
        worker.accept(request, options, callers.getLast());
    }

    @Override
    public void onTurnedAway(TransportException cause) {
        onOutcome(Failures.reason(cause));
    }

    private void onOutcome(@Nullable String failure) {
        if (failure == null) {
            used = true;
            if (worker.isOpen()) {
                worker.execute(this::end);
            }
        } else {
            connection.failedToMove(failure);
        }
    }
}
