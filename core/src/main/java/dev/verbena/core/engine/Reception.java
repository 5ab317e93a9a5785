package dev.verbena.core.engine;

import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// A listener, with the clients that it has not yet handed over.
public final class Reception implements Listener {
    /// Clients that have not finished their hello, and requests that no worker has answered.
    private static final int MOST_GREETING = 1024;

    private static final int MOST_WAITING = 4096;

    private final EventLoop loop;
    private final TcpListener socket;
    private final InetSocketAddress address;
    private final ListenerHandler handler;
    private final Set<Visitor> waiting = ConcurrentHashMap.newKeySet();
    private final SequencedSet<Visitor> greeting = new LinkedHashSet<>();
    private boolean closed;
    private boolean failing;

    private Reception(EventLoop loop, TcpListener socket, ListenerHandler handler) throws IOException {
        this.loop = loop;
        this.socket = socket;
        this.handler = handler;
        address = socket.localAddress();
    }

    static Reception open(EventLoop loop, InetSocketAddress address, ListenerHandler handler) {
        String failed = "could not listen on " + Failures.show(address);
        if (address.isUnresolved()) {
            throw Failures.prefixed(failed, Failures.unknownHost());
        }
        TcpListener socket = null;
        try {
            socket = loop.poller.listen(address);
            Reception reception = new Reception(loop, socket, handler);
            reception.attach();
            loop.listeners.add(reception);
            return reception;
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

    void closeNow() {
        closed = true;
        socket.close();
        loop.listeners.remove(this);
        List.copyOf(waiting).forEach(visitor -> visitor.expire("the listener has closed"));
    }

    void offer(Visitor visitor) {
        loop.countWork();
        try {
            handler.onRequest(visitor);
        } catch (Throwable thrown) {
            visitor.reject("the server's listener failed");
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

    void greeted(Visitor visitor) {
        greeting.remove(visitor);
    }

    /// Safe from any thread.
    void forget(Visitor visitor) {
        waiting.remove(visitor);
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
                Visitor visitor = new Visitor(loop, this, client);
                admit(visitor);
            }
        } catch (IOException e) {
            rest(e);
        }
    }

    /// The oldest silent client makes way, so that a crowd of them cannot shut out one that speaks.
    private void admit(Visitor visitor) {
        if (greeting.size() == MOST_GREETING) {
            greeting.getFirst().turnAway(crowded(MOST_GREETING + " later clients came before it finished its hello"));
        }
        if (waiting.size() - greeting.size() >= MOST_WAITING) {
            visitor.turnAway(crowded(MOST_WAITING + " requests are waiting for the server's answer"));
        } else if (closed) {
            visitor.expire("the listener has closed");
        } else {
            waiting.add(visitor);
            greeting.add(visitor);
            visitor.greet();
        }
    }

    private static TransportException crowded(String reason) {
        return new TransportException(TransportException.Kind.RESOURCE, reason + "; try again later");
    }

    /// The client stays queued, so the socket stays readable: without a rest the worker would spin.
    private void rest(IOException cause) {
        socket.detach();
        loop.ticker.watch(_ -> {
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
