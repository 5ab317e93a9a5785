package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Connection;
import dev.verbena.ConnectionRequest;
import dev.verbena.Listener;
import dev.verbena.RequestHandler;
import dev.verbena.Server;
import dev.verbena.TransportException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A server. Its own state belongs to the listeners' loop, and each client goes to the loop that has the fewest.
public final class DefaultServer implements Server {
    private static final int BACKLOG = 4096;

    private final Loops loops;
    private final Loop loop;
    private final Listener listener;
    private final Runnable closer = this::closeOnLoop;
    private final CallQueue<Call<Connection>> accepts = new CallQueue<>();

    /// The clients that nobody has accepted, or that are being served.
    private final SequencedSet<DefaultConnection> clients = new LinkedHashSet<>();

    private final CompletableFuture<List<DefaultConnection>> closed = new CompletableFuture<>();
    private @Nullable Consumer<DefaultConnection> service;

    private DefaultServer(Loops loops, Loop loop, InetSocketAddress address) {
        this.loops = loops;
        this.loop = loop;
        listener = loop.worker.listen(address, this::onRequest);
        loop.closers.add(closer);
    }

    public static Server open(Loops loops, InetSocketAddress address) {
        Loop loop = loops.forListeners();
        return new Step<>(loop, () -> new DefaultServer(loops, loop, address)).awaitUninterruptibly();
    }

    @Override
    public InetSocketAddress address() {
        return listener.address();
    }

    @Override
    public Connection accept() throws InterruptedException {
        return new Accept().await();
    }

    @Override
    public Connection accept(Duration timeout) throws InterruptedException {
        return new Accept().await(timeout);
    }

    @Override
    public CompletableFuture<Connection> acceptAsync(Duration timeout) {
        return new Accept().future(timeout);
    }

    @Override
    public void serve(RequestHandler handler) throws InterruptedException {
        start(handler);
        CountDownLatch ended = new CountDownLatch(1);
        var _ = closed.thenRun(ended::countDown);
        try {
            ended.await();
        } finally {
            close();
        }
    }

    @Override
    public void start(RequestHandler handler) {
        start(handler, Thread::startVirtualThread);
    }

    @Override
    public void start(RequestHandler handler, Executor executor) {
        requireNonNull(handler, "handler");
        requireNonNull(executor, "executor");
        var _ = new Step<>(loop, () -> startOnLoop(client -> client.serve(handler, executor))).awaitUninterruptibly();
    }

    @Override
    public void close() {
        loop.runOrExecute(closer);
        closed.join().forEach(client -> client.events.loop.join(client.events.closed));
    }

    private final class Accept extends Call<Connection> {
        Accept() {
            super(DefaultServer.this.loop);
        }

        @Override
        void start() {
            requireIdle();
            if (clients.isEmpty()) {
                accepts.add(this);
            } else {
                succeed(clients.removeFirst());
            }
        }

        @Override
        String delay() {
            return "no client had connected";
        }
    }

    private boolean startOnLoop(Consumer<DefaultConnection> serving) {
        requireIdle();
        service = serving;
        accepts.failAll(serving());
        clients.removeIf(client -> client.events.closed.isDone());
        clients.forEach(serving);
        return true;
    }

    private void requireIdle() {
        if (closed.isDone()) {
            throw closedFailure();
        }
        if (service != null) {
            throw serving();
        }
    }

    private void onRequest(ConnectionRequest request) {
        if (service == null && clients.size() >= BACKLOG) {
            request.reject(BACKLOG + " clients are waiting for the server to accept them; try again later");
            return;
        }
        Loop home = loops.leastUsed();
        if (!home.execute(() -> accept(home, request))) {
            request.reject("the server is closing");
        }
    }

    /// Runs on the client's own loop.
    private void accept(Loop home, ConnectionRequest request) {
        DefaultConnection client =
                new DefaultConnection(home, made -> loop.runOrExecute(() -> onConnected(made)), _ -> {});
        try {
            client.events.attach(home.worker.accept(request, client.events));
        } catch (IllegalStateException closing) {
            request.reject("the server is closing");
        }
    }

    private void onConnected(DefaultConnection client) {
        Call<Connection> accept = accepts.first();
        if (closed.isDone()) {
            client.beginClose();
        } else if (accept != null) {
            accept.succeed(client);
        } else {
            clients.add(client);
            if (service != null) {
                service.accept(client);
            }
            // One that has ended is still accepted, so that its failure is seen.
            var _ = client.events.closed.thenRun(() -> loop.runOrExecute(() -> forget(client)));
        }
    }

    private void forget(DefaultConnection client) {
        if (service != null) {
            clients.remove(client);
        }
    }

    private void closeOnLoop() {
        listener.close();
        loop.closers.remove(closer);
        accepts.failAll(closedFailure());
        clients.forEach(DefaultConnection::beginClose);
        closed.complete(List.copyOf(clients));
        clients.clear();
    }

    private static TransportException closedFailure() {
        return new TransportException(TransportException.Kind.CANCELLED, "the server is closed");
    }

    private static IllegalStateException serving() {
        return new IllegalStateException("the server already answers requests; listen on another port for other uses");
    }
}
