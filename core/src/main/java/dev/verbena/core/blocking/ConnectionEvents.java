package dev.verbena.core.blocking;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A connection's handler. It passes each event to the part that waits for it, and decides when to pause.
final class ConnectionEvents implements EndpointHandler {
    /// Long enough for a failing endpoint to have said why.
    private static final Duration WAIT_FOR_CAUSE = Duration.ofMillis(10);

    final Loop loop;
    final Receives receives = new Receives(this);
    final Requests requests = new Requests(this);
    final Operations operations = new Operations(this);
    final CallQueue<EndpointCall<?>> sends = new CallQueue<>();
    final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    @Nullable
    Replies replies;

    @Nullable
    StreamCalls stream;

    /// Messages are left with the endpoint until it is known whether they are a stream's.
    boolean listening;

    boolean sentData;
    boolean closedHere;

    /// Why no call can start any more.
    @Nullable
    TransportException end;

    /// A failure that may have lost data, until a call has reported it.
    final AtomicReference<@Nullable TransportException> unreported = new AtomicReference<>();

    private final Runnable whenConnected;
    private final Consumer<TransportException> whenFailed;
    private @Nullable Endpoint endpoint;
    private boolean paused;

    ConnectionEvents(Loop loop, Runnable whenConnected, Consumer<TransportException> whenFailed) {
        this.loop = loop;
        this.whenConnected = whenConnected;
        this.whenFailed = whenFailed;
    }

    void attach(Endpoint made) {
        endpoint = made;
    }

    Endpoint endpoint() {
        return requireNonNull(endpoint);
    }

    /// Throws unless a call can start.
    void requireOpen() {
        if (end != null) {
            unreported.set(null);
            throw end;
        }
    }

    void requireMessages() {
        if (stream != null) {
            throw new IllegalStateException("the connection carries a stream; open another for messages and requests");
        }
    }

    /// Lets messages come, unless some part has no room for them.
    void listen() {
        listening = true;
        updatePause();
    }

    void updatePause() {
        boolean wanted = !listening || receives.wantsPause() || (replies != null && replies.isFull());
        if (wanted != paused && end == null) {
            paused = wanted;
            if (wanted) {
                endpoint().pause();
            } else {
                endpoint().resume();
            }
        }
    }

    /// Notes that the calls of a queue found no room. A paused endpoint whose peer has closed would never say more.
    void refused(CallQueue<?> queue) {
        if (!endpoint().isConnected() && loop.worker.isOpen()) {
            var _ = loop.worker.schedule(() -> queue.failAll(peerClosed()), WAIT_FOR_CAUSE);
        }
    }

    void beginClose() {
        if (!closedHere) {
            closedHere = true;
            receives.discard();
            endCalls(new TransportException(Kind.CANCELLED, "the connection to " + peer() + " is closed"));
            if (stream != null) {
                stream.bytes.close();
            } else {
                endpoint().close();
            }
        }
    }

    @Override
    public void onConnected(Endpoint source) {
        updatePause();
        whenConnected.run();
    }

    @Override
    public void onLargeMessage(Endpoint source, int length) {
        if (stream == null && !closedHere) {
            receives.onLargeMessage(length);
        }
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        if (stream != null) {
            stream.bytes.onMessage(source, message);
        } else if (closedHere) {
            return;
        } else if (!Envelope.isOn(message)) {
            receives.onMessage(message, 0);
        } else if (Envelope.kindOf(message) == Envelope.PLAIN) {
            receives.onMessage(message, Envelope.SIZE);
        } else {
            onRequestOrReply(message);
            receives.onOtherMessage();
        }
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        operations.onCompletion(completion);
    }

    @Override
    public void onWritable(Endpoint source) {
        EndpointCall.startAll(sends);
        EndpointCall.startAll(operations.waiting);
        if (stream != null) {
            stream.bytes.onWritable(source);
        }
    }

    @Override
    public void onClosed(Endpoint source, @Nullable TransportException cause) {
        if (cause != null && cause.kind() != Kind.CANCELLED && sentData) {
            unreported.set(cause);
        }
        boolean byPeer = cause == null && !closedHere && loop.worker.isOpen();
        TransportException reason = cause != null
                ? cause
                : byPeer ? peerClosed() : new TransportException(Kind.CANCELLED, "the fabric is closed");
        if (stream != null) {
            stream.bytes.onClosed(source, cause);
        }
        receives.onClosed(byPeer, reason);
        endCalls(reason);
        if (replies != null) {
            replies.onClosed();
        }
        loop.connections.decrementAndGet();
        whenFailed.accept(reason);
        closed.complete(true);
    }

    String peer() {
        return endpoint().remoteAddress().getHostString() + ":"
                + endpoint().remoteAddress().getPort();
    }

    private void onRequestOrReply(Message message) {
        long number = Envelope.numberOf(message);
        int kind = Envelope.kindOf(message);
        byte[] body = Envelope.copyOf(message, Envelope.SIZE);
        if (kind == Envelope.REPLY || kind == Envelope.FAILURE) {
            requests.onReply(number, body, kind == Envelope.FAILURE);
        } else {
            if (replies == null) {
                replies = Replies.refusing(this);
            }
            replies.onRequest(number, body);
        }
    }

    private void endCalls(TransportException reason) {
        if (end == null) {
            end = reason;
            if (!closedHere && !(sends.isEmpty() && requests.isEmpty() && operations.waiting.isEmpty())) {
                unreported.set(null);
            }
        }
        sends.failAll(reason);
        operations.waiting.failAll(reason);
        requests.failAll(reason);
        receives.failAll(reason);
        if (stream != null) {
            stream.failAll(reason);
        }
    }

    private TransportException peerClosed() {
        return new TransportException(Kind.PEER_LOST, peer() + " has closed the connection");
    }
}
