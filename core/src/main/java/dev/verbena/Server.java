package dev.verbena;

import dev.verbena.core.blocking.DefaultServer;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/// A listening socket whose clients are [Connection]s. Thread-safe. Either accept them, or have it serve requests.
///
/// Clients connect without waiting for `accept`. Past 4,096 that nobody has accepted, they are rejected.
public sealed interface Server extends AutoCloseable permits DefaultServer {
    /// Returns the bound address, with the real port.
    InetSocketAddress address();

    /// Returns the next client, which the caller must close.
    ///
    /// @throws TransportException of kind `CANCELLED` if the server is closed
    /// @throws IllegalStateException if it serves requests
    Connection accept() throws InterruptedException;

    Connection accept(Duration timeout) throws InterruptedException;

    CompletableFuture<Connection> acceptAsync(Duration timeout);

    /// Answers every client's requests, each on a virtual thread, until the server is closed. An interrupt closes
    /// it.
    ///
    /// A client is held back while it has 16,384 requests, or 64 MiB of them and their replies, unanswered.
    void serve(RequestHandler handler) throws InterruptedException;

    /// As [#serve], and returns at once. The server's threads do not keep the JVM alive.
    void start(RequestHandler handler);

    /// As [#start(RequestHandler)], on an executor. `Runnable::run` is the fastest, for a handler that never waits.
    void start(RequestHandler handler, Executor executor);

    /// Stops listening, and closes the clients that it serves and those that nobody has accepted.
    @Override
    void close();
}
