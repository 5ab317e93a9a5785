package dev.verbena.core.handshake;

import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.worker.DefaultWorker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// A listener, with the clients that it has not yet handed over.
public final class DefaultListener implements Listener {
    /// Clients that have not finished their hello, and requests that no worker has answered.
    private static final int MOST_GREETING = 1024;

    private static final int MOST_WAITING = 4096;

    private final DefaultWorker loop;
    private final TcpListener socket;
    private final InetSocketAddress address;
    private final ListenerHandler handler;
    private final Set<PendingConnectionRequest> waiting = ConcurrentHashMap.newKeySet();
    private final SequencedSet<PendingConnectionRequest> greeting = new LinkedHashSet<>();
    private boolean closed;
    private boolean failing;

    private DefaultListener(DefaultWorker loop, TcpListener socket, ListenerHandler handler) throws IOException {
        this.loop = loop;
        this.socket = socket;
        this.handler = handler;
        address = socket.localAddress();
    }

    public static DefaultListener open(DefaultWorker loop, InetSocketAddress address, ListenerHandler handler) {
        String failed = "could not listen on " + Failures.show(address);
        if (address.isUnresolved()) {
            throw Failures.prefixed(failed, Failures.unknownHost());
        }
        TcpListener socket = null;
        try {
            socket = loop.poller.listen(address);
            DefaultListener listener = new DefaultListener(loop, socket, handler);
            listener.attach();
            loop.listeners.add(listener);
            return listener;
        } catch (IOException e) {
            if (socket != null) {
                socket.close();
            }
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    failed + ": " + e.getMessage() + "; choose a free port on one of this host's addresses",
                    e);
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        loop.runOrPost(this::closeNow);
    }

    public void closeNow() {
        closed = true;
        socket.close();
        loop.listeners.remove(this);
        List.copyOf(waiting).forEach(request -> request.expire("the listener has closed"));
    }

    void offer(PendingConnectionRequest request) {
        loop.countWork();
        try {
            handler.onRequest(request);
        } catch (Throwable thrown) {
            request.reject("the server's listener failed");
            Failures.LOG.log(System.Logger.Level.WARNING, "a listener's handler threw", thrown);
        }
    }

    void report(TransportException cause) {
        loop.countWork();
        try {
            handler.onTurnedAway(cause);
        } catch (Throwable thrown) {
            Failures.LOG.log(System.Logger.Level.WARNING, "a listener's handler threw", thrown);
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
        socket.attach(loop.poller, _ -> acceptSome());
    }

    private void acceptSome() {
        try {
            for (int left = 64; left > 0 && !closed; left--) {
                TcpSocket client = socket.accept();
                if (client == null) {
                    break;
                }
                failing = false;
                PendingConnectionRequest request = new PendingConnectionRequest(loop, this, client);
                admit(request);
            }
        } catch (IOException e) {
            rest(e);
        }
    }

    /// The oldest silent client makes way, so that a crowd of them cannot shut out one that speaks.
    private void admit(PendingConnectionRequest request) {
        if (greeting.size() == MOST_GREETING) {
            greeting.getFirst().turnAway(crowded(MOST_GREETING + " later clients came before it finished its hello"));
        }
        if (waiting.size() - greeting.size() >= MOST_WAITING) {
            request.turnAway(crowded(MOST_WAITING + " requests are waiting for the server's answer"));
        } else if (closed) {
            request.expire("the listener has closed");
        } else {
            waiting.add(request);
            greeting.add(request);
            request.greet();
        }
    }

    private static TransportException crowded(String reason) {
        return new TransportException(TransportException.Kind.RESOURCE, reason + "; try again later");
    }

    /// The client stays queued, so the socket stays readable: without a rest the worker would spin.
    private void rest(IOException cause) {
        socket.detach();
        loop.timers.watch(_ -> {
            try {
                if (!closed) {
                    attach();
                }
                return false;
            } catch (IOException stillFailing) {
                return true;
            }
        });
        if (!failing) {
            failing = true;
            report(new TransportException(
                    TransportException.Kind.RESOURCE,
                    "could not accept a client: " + cause.getMessage() + "; check `ulimit -n`",
                    cause));
        }
    }
}
