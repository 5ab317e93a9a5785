package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.EndpointHandler;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.diagnostics.Reports;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.handshake.Handshake;
import dev.verbena.core.rma.Operation;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.tcp.StreamOwner;
import dev.verbena.core.wire.Abort;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.core.worker.Timers;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// One connection's life, from its handshake to `onClosed`. Belongs to the worker's thread.
///
/// Events only change state and schedule the session. Teardown, and every callback but `onConnected`
/// and `onMessage`, waits for [#service], so nothing is freed under a caller's feet.
public final class Session implements StreamOwner, Timers.Timed {
    private enum State {
        CONNECTING,
        OPEN,
        /// Nothing new is accepted, and what was accepted is finishing.
        CLOSING,
        /// The peer has gone cleanly, and only a paused inbox is left.
        LINGERING,
        ENDING,
        CLOSED
    }

    public final DefaultWorker loop;
    final InetSocketAddress remoteAddress;
    final DefaultEndpoint endpoint;
    public final Callbacks callbacks;
    public final DefaultEndpointOptions options;
    public final EndpointCounters counters = new EndpointCounters();
    final Inbox inbox = new Inbox(this);
    final CloseHandshake closeHandshake = new CloseHandshake();
    public final Operation completion = new Operation(-1);

    private final boolean initiator;
    private final Deadlines deadlines;
    private final List<Link> links = new ArrayList<>();
    private State state = State.CONNECTING;
    private @Nullable PeerSocket socket;
    private @Nullable Handshake handshake;
    private @Nullable Established established;
    private @Nullable TransportException failure;
    private boolean admitted;
    private boolean closedHere;
    private boolean scheduled;
    private boolean watched;
    private boolean wantsRoom;
    private boolean roomSeen;

    public Session(
            DefaultWorker loop,
            InetSocketAddress remoteAddress,
            DefaultEndpointOptions options,
            EndpointHandler handler,
            boolean initiator) {
        this.loop = loop;
        this.remoteAddress = remoteAddress;
        this.options = options;
        this.initiator = initiator;
        deadlines = new Deadlines(loop.fabric.settings, loop.timers);
        endpoint = new DefaultEndpoint(this, loop);
        callbacks = new Callbacks(this, endpoint, handler);
        loop.sessions.add(this);
    }

    /// Takes one of the fabric's places, or throws a failure of the given kind.
    void admit(Kind refusal) {
        loop.fabric.admission.enter(refusal);
        admitted = true;
    }

    /// Takes over a socket, on which the listener may already have sent the preamble.
    void begin(TcpSocket raw, boolean preambleSent, Function<PeerSocket, Handshake> side) throws IOException {
        try {
            socket = new PeerSocket(this, raw, initiator, preambleSent);
        } catch (RuntimeException e) {
            raw.close();
            throw e;
        }
        handshake = side.apply(socket);
        deadlines.startConnecting(handshake);
        watch();
        socket.start();
    }

    /// Takes over a link that the handshake chose.
    public void keep(Link link) {
        links.add(link);
    }

    public void open(ChosenLinks chosen) {
        established = Established.of(this, chosen);
        long took = System.nanoTime() - requireNonNull(handshake).startedAt;
        handshake = null;
        state = State.OPEN;
        deadlines.clear();
        socket().setUrgent(false);
        roomMayExist();
        schedule();
        endpoint.opened(chosen.messages());
        Reports.connected(endpoint, initiator, took);
        callbacks.connected();
    }

    @Nullable
    Established established() {
        return established;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean isDelivering() {
        return state == State.OPEN || state == State.CLOSING || state == State.LINGERING;
    }

    /// Notes that the user was refused, so that `onWritable` follows.
    void wantRoom() {
        wantsRoom = true;
    }

    void setPaused(boolean paused) {
        inbox.setPaused(paused && !closedHere);
        schedule();
    }

    public void beginClose() {
        closedHere = true;
        endpoint.refuseWork(null);
        setPaused(false);
        if (state == State.CONNECTING) {
            state = State.ENDING;
        } else if (state == State.OPEN) {
            startClosing();
        }
    }

    /// Ends the session at its next service. Returns false if it was already ending.
    boolean fail(RuntimeException cause) {
        if (state == State.ENDING || state == State.CLOSED) {
            return false;
        }
        failure = cause instanceof TransportException known
                ? known
                : new TransportException(Kind.DEVICE, "the transport failed with " + cause, cause);
        state = State.ENDING;
        schedule();
        return true;
    }

    void socketEnded(TransportException cause) {
        if (closeHandshake.isComplete()) {
            schedule();
        } else {
            fail(cause);
        }
    }

    public void sendControl(int type, int argument, Encoder body) {
        try {
            if (socket != null) {
                socket.send(type, argument, body);
            }
        } catch (TransportException e) {
            fail(e);
        }
    }

    void onControl(int type, int argument, Decoder body) {
        schedule();
        if (type == Frames.ABORT) {
            fail(Abort.decode(argument, body));
        } else if (state == State.CONNECTING) {
            requireNonNull(handshake).onFrame(type, argument, body);
        } else if (state != State.ENDING && established != null) {
            switch (type) {
                case Frames.GOODBYE -> closeHandshake.onGoodbye(body);
                case Frames.DONE -> closeHandshake.onDone();
                case Frames.LEASE -> established.leases().onLease(argument, body);
                case Frames.RETURN -> established.leases().onReturn(argument);
                case Frames.GRANT, Frames.REVOKE -> established.imports().onFrame(type, argument, body);
                case Frames.ANSWER, Frames.PROVED, Frames.DECLINE -> {} // Late news of an abandoned attempt.
                default -> throw Frames.violation("a frame of type " + type);
            }
        }
    }

    void consumed(int length) {
        if (established != null && socket != null) {
            established.chosen().messages().consumed(length);
        }
    }

    public void schedule() {
        if (!scheduled && state != State.CLOSED) {
            scheduled = true;
            loop.schedule(this);
        }
    }

    public void watch() {
        if (!watched) {
            watched = true;
            loop.timers.watch(this);
        }
    }

    public void service() {
        scheduled = false;
        try {
            if (state == State.CONNECTING) {
                requireNonNull(handshake).advance();
            }
            inbox.drain();
            if (established != null && (state == State.OPEN || state == State.CLOSING)) {
                advance(established);
            } else if (state == State.CONNECTING) {
                socket().flush();
            }
        } catch (RuntimeException e) {
            fail(e);
        }
        if (state == State.ENDING || (state == State.LINGERING && inbox.isEmpty())) {
            end();
        }
    }

    private void advance(Established parts) {
        PeerSocket peer = socket();
        parts.operations().post();
        parts.operations().complete();
        if (state == State.OPEN && closeHandshake.peerHasFinished(counters.messagesReceived)) {
            startClosing();
            // `onClosed` waits for a paused inbox, and a sender must not wait for room meanwhile.
            if (wantsRoom && !inbox.isEmpty()) {
                callbacks.writable();
            }
        }
        if (state == State.OPEN && wantsRoom && roomSeen) {
            wantsRoom = false;
            roomSeen = false;
            callbacks.writable();
        }
        if (state == State.CLOSING && parts.operations().isEmpty()) {
            closeHandshake.advance(peer, counters);
        }
        if (state == State.ENDING) {
            return;
        }
        if (!closeHandshake.saidDone()) {
            parts.chosen().flush();
        }
        peer.flush();
        if (closeHandshake.isComplete() && peer.writer.isEmpty()) {
            state = State.LINGERING;
            deadlines.clear();
            releaseResources();
        }
    }

    private void startClosing() {
        state = State.CLOSING;
        socket().setUrgent(true);
        deadlines.startClosing();
        watch();
    }

    /// The socket goes first, so that the peer has our reason by the time that its link breaks.
    private void releaseResources() {
        if (socket == null) {
            return;
        }
        boolean unexplained = failure == null && established == null;
        socket.close(unexplained ? new TransportException(Kind.CANCELLED, "it closed while connecting") : failure);
        socket = null;
        try {
            if (handshake != null) {
                handshake.abandon();
            }
            links.forEach(Link::destroy);
        } catch (RuntimeException e) {
            Failures.LOG.log(System.Logger.Level.WARNING, "destroying a link failed", e);
        }
        if (established != null) {
            established.imports().releaseAll();
            established.leases().endAll(closeHandshake.peerSaidGoodbye());
        }
    }

    private void end() {
        state = State.CLOSED;
        releaseResources();
        loop.sessions.remove(this);
        if (admitted) {
            loop.fabric.admission.leave();
        }
        TransportException cause = null;
        if (failure != null) {
            String peer = Failures.show(remoteAddress);
            String connecting = initiator ? "could not connect to " : "could not accept ";
            cause = Failures.prefixed(
                    established == null ? connecting + peer : "lost the connection to " + peer, failure);
            if (established != null) {
                established.operations().cancelAll(cause);
            }
        }
        endpoint.refuseWork(cause);
        Reports.ended(endpoint, cause);
        callbacks.closed(cause);
    }

    @Override
    public boolean tick(long elapsedNanos) {
        try {
            watched = false;
            if (socket != null && state != State.ENDING) {
                boolean unsettled = socket.tick(elapsedNanos);
                watched = deadlines.tick(elapsedNanos, established == null ? null : established.operations())
                        || unsettled;
            }
            if (state == State.CONNECTING) {
                requireNonNull(handshake).tick(elapsedNanos);
            }
        } catch (TransportException e) {
            fail(e);
        }
        return watched;
    }

    @Override
    public boolean isInitiator() {
        return initiator;
    }

    @Override
    public InetSocketAddress localAddress() {
        return socket().localAddress();
    }

    @Override
    public int earlierAttempts() {
        return handshake == null ? 0 : handshake.earlierAttempts;
    }

    @Override
    public void proved(Link link) {
        if (handshake != null) {
            handshake.proved(link);
            schedule();
        }
    }

    @Override
    public void received(MemorySegment buffer, long offset, int length) {
        inbox.receive(buffer, offset, length);
        if (closeHandshake.peerSaidGoodbye()) {
            schedule();
        }
    }

    @Override
    public void pieceDone(int transferId, long value, @Nullable TransportException cause) {
        requireNonNull(established).operations().pieceDone(transferId, value, cause);
        schedule();
    }

    @Override
    public void roomMayExist() {
        roomSeen = wantsRoom;
        if (wantsRoom || (established != null && established.operations().hasUnposted())) {
            schedule();
        }
    }

    @Override
    public void needsFlush() {
        schedule();
    }

    @Override
    public void failed(Link link, TransportException cause) {
        if (handshake != null && handshake.failed(link, cause)) {
            schedule();
        } else if (!closeHandshake.saidDone()) {
            deadlines.linkBroke(cause);
            watch();
        }
    }

    @Override
    public void carryData(FrameReader.Receiver receiver) {
        socket().carryData(receiver);
    }

    @Override
    public FrameReader reader() {
        return socket().reader;
    }

    @Override
    public FrameWriter writer() {
        return socket().writer;
    }

    @Override
    public void flushSoon() {
        socket().flushSoon();
    }

    @Override
    public void flushNow() {
        socket().flush();
    }

    private PeerSocket socket() {
        return requireNonNull(socket);
    }
}
