package dev.verbena.core.handshake;

import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.worker.Connector;
import dev.verbena.core.worker.DefaultWorker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// A listener, with the clients that it has not yet handed over.
///
/// At its limits it stops accepting, so that later clients wait in the kernel's backlog.
public final class DefaultListener implements Listener, Connector.Listening {
    /// Clients that have not finished their hello, and requests that no worker has answered.
    private static final int MOST_GREETING = 1024;

    private static final int MOST_WAITING = 4096;

    /// A silent client keeps its place for half of the connect timeout. Once the backlog has not been empty for that
    /// long, it gets only a sixteenth, so that a client behind a full backlog of silent ones is still in time.
    private static final int PATIENT_SHARE = 2;

    private static final int HURRIED_SHARE = 16;

    final @Nullable Secret secret;

    private final DefaultWorker worker;
    private final TcpListener socket;
    private final InetSocketAddress address;
    private final ListenerHandler handler;
    private final Set<PendingConnectionRequest> waiting = ConcurrentHashMap.newKeySet();
    private final SequencedSet<PendingConnectionRequest> greeting = new LinkedHashSet<>();
    private boolean closed;
    private boolean failing;

    /// The time from which silent clients get the shorter wait. It is set when the listener pauses, and cleared once
    /// the kernel's backlog is empty.
    private long hurryFrom = Long.MAX_VALUE;

    private DefaultListener(DefaultWorker worker, TcpListener socket, ListenerHandler handler, @Nullable Secret secret)
            throws IOException {
        this.secret = secret;
        this.worker = worker;
        this.socket = socket;
        this.handler = handler;
        address = socket.localAddress();
    }

    public static DefaultListener open(
            DefaultWorker worker, InetSocketAddress address, ListenerHandler handler, @Nullable Secret secret) {
        String failed = "could not listen on " + Failures.show(address);
        if (address.isUnresolved()) {
            throw Failures.prefixed(failed, Failures.unknownHost());
        }
        try {
            return open(worker, worker.poller.listen(address), handler, secret);
        } catch (IOException e) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    failed + ": " + e.getMessage() + "; choose a free port on one of this host's addresses",
                    e);
        }
    }

    /// Takes over a socket, and closes it on failure.
    public static DefaultListener open(
            DefaultWorker worker, TcpListener socket, ListenerHandler handler, @Nullable Secret secret)
            throws IOException {
        try {
            DefaultListener listener = new DefaultListener(worker, socket, handler, secret);
            listener.attach();
            worker.listeners.add(listener);
            return listener;
        } catch (IOException | RuntimeException | Error thrown) {
            socket.close();
            throw thrown;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        worker.runOrPost(this::closeNow);
    }

    @Override
    public void closeNow() {
        closed = true;
        socket.close();
        List.copyOf(waiting).forEach(request -> request.expire("the listener has closed"));
        worker.listeners.remove(this);
    }

    void offer(PendingConnectionRequest request) {
        worker.countWork();
        try {
            handler.onRequest(request);
        } catch (Throwable thrown) {
            request.reject("the server's listener failed");
            Failures.LOG.log(System.Logger.Level.WARNING, "a listener's handler threw", thrown);
        } finally {
            worker.dropClaims();
        }
    }

    void report(TransportException cause) {
        worker.countWork();
        try {
            handler.onTurnedAway(cause);
        } catch (Throwable thrown) {
            Failures.LOG.log(System.Logger.Level.WARNING, "a listener's handler threw", thrown);
        } finally {
            worker.dropClaims();
        }
    }

    void greeted(PendingConnectionRequest request) {
        greeting.remove(request);
    }

    /// Safe from any thread.
    void forget(PendingConnectionRequest request) {
        waiting.remove(request);
    }

    private void attach() throws IOException {
        socket.attach(worker.poller, _ -> acceptSome());
    }

    private void acceptSome() {
        try {
            for (int left = 64; left > 0 && !closed; left--) {
                if (isFull()) {
                    pause();
                    break;
                }
                TcpSocket client = socket.accept();
                if (client == null) {
                    hurryFrom = Long.MAX_VALUE;
                    break;
                }
                failing = false;
                admit(client);
            }
        } catch (IOException e) {
            pause();
            if (!failing) {
                failing = true;
                report(new TransportException(
                        TransportException.Kind.RESOURCE,
                        "could not accept a client: " + e.getMessage() + "; check `ulimit -n`",
                        e));
            }
        }
    }

    private boolean isFull() {
        int share = worker.timers.hasPassed(hurryFrom) ? HURRIED_SHARE : PATIENT_SHARE;
        return waiting.size() - greeting.size() >= MOST_WAITING
                || (greeting.size() >= MOST_GREETING && !greeting.getFirst().hasUsedShareOfTimeout(share));
    }

    /// The oldest silent client makes way, so that a crowd of them cannot shut out one that speaks.
    private void admit(TcpSocket client) {
        PendingConnectionRequest request = null;
        try {
            if (greeting.size() >= MOST_GREETING) {
                greeting.getFirst().makeWay(MOST_GREETING + " later clients came before it finished its hello");
            }
            request = new PendingConnectionRequest(worker, this, client);
            if (closed) {
                request.expire("the listener has closed");
                return;
            }
            waiting.add(request);
            greeting.add(request);
            request.greet();
        } catch (RuntimeException | Error thrown) {
            if (request == null) {
                client.close();
            } else {
                request.dropIfGreeting();
            }
            throw thrown;
        }
    }

    /// Stops accepting for now. Waiting clients keep the socket readable, so it is detached from the poller, or the
    /// worker would spin.
    private void pause() {
        long patience = worker.settings.connectTimeout().toNanos() / PATIENT_SHARE;
        hurryFrom = Math.min(hurryFrom, worker.timers.deadlineIn(patience));
        // The timer comes first, or a failure in between would leave the listener deaf for ever.
        worker.timers.watch(_ -> !tryResume());
        socket.detach();
    }

    private boolean tryResume() {
        if (closed) {
            return true;
        }
        if (isFull()) {
            return false;
        }
        try {
            attach();
            return true;
        } catch (IOException stillFailing) {
            return false;
        }
    }
}
