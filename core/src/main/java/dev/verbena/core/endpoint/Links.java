package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.handshake.Handshake;
import dev.verbena.core.large.LargeFormat;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.tcp.StreamOwner;
import dev.verbena.core.wire.Abort;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.ReceiveWindow;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// An endpoint's socket and links: it runs the handshake that chooses them, takes their reports, and destroys them.
final class Links implements StreamOwner, Handshake.Owner {
    private final DefaultEndpoint endpoint;
    private final boolean initiator;
    private final ArrayDeque<Link> kept = new ArrayDeque<>(2);
    private @Nullable PeerSocket socket;
    private @Nullable Handshake handshake;
    private @Nullable ChosenLinks chosen;
    private @Nullable TransportException refusal;
    private boolean stuck;

    /// The protocol version in the client's preamble, which the listener has already read.
    int clientVersion;

    Links(DefaultEndpoint endpoint, boolean initiator) {
        this.endpoint = endpoint;
        this.initiator = initiator;
    }

    /// Takes over a socket, on which the listener may already have sent the preamble.
    void begin(TcpSocket raw, boolean preambleSent, Supplier<Handshake> side) throws IOException {
        try {
            socket = new PeerSocket(endpoint, raw, initiator, preambleSent);
        } finally {
            if (socket == null) {
                raw.close();
            }
        }
        handshake = side.get();
        if (!initiator) {
            tellMessageLimit();
        }
        endpoint.deadlines.startConnecting(handshake);
        endpoint.watch();
        socket.start();
    }

    /// Tells the peer if it may send large messages. That is done as soon as its version is known.
    void tellMessageLimit() {
        int limit = endpoint.worker.settings.maxMessageSize();
        if (limit > LargeFormat.LARGEST_SMALL && peerVersion() >= 2) {
            sendControl(Frames.MESSAGE_LIMIT, limit, new Encoder());
        }
    }

    /// Returns null until the handshake has succeeded.
    @Nullable
    ChosenLinks chosen() {
        return chosen;
    }

    Handshake handshake() {
        return requireNonNull(handshake);
    }

    PeerSocket socket() {
        return requireNonNull(socket);
    }

    boolean isReleased() {
        return socket == null;
    }

    /// Returns whether a link could not be destroyed, so that its device may still touch memory.
    boolean isStuck() {
        return stuck;
    }

    void flush() {
        requireNonNull(chosen).messages().flush();
        endpoint.memory().rails.flush();
        socket().flush();
    }

    /// The socket goes first, so that the peer has our reason by the time that its link breaks. After an error this
    /// can be called again, and goes on where it stopped.
    void release(@Nullable TransportException failure) {
        if (socket != null) {
            boolean unexplained = failure == null && chosen == null;
            socket.close(unexplained ? new TransportException(Kind.CANCELLED, "it closed while connecting") : failure);
            socket = null;
        }
        handshake = null;
        while (!kept.isEmpty()) {
            try {
                discard(kept.getFirst());
            } catch (Throwable thrown) {
                Failures.LOG.log(System.Logger.Level.WARNING, "destroying a link failed", thrown);
            }
        }
    }

    @Override
    public void keep(Link link) {
        kept.add(link);
    }

    @Override
    public void discard(Link link) {
        kept.remove(link);
        try {
            link.destroy();
        } catch (RuntimeException | Error thrown) {
            stuck = true;
            throw thrown;
        }
    }

    @Override
    public void open(ChosenLinks result) {
        long took = System.nanoTime() - handshake().startedAt;
        socket().setUrgent(false);
        chosen = result;
        handshake = null;
        endpoint.open(result, took);
    }

    @Override
    public void sendControl(int type, int argument, Encoder body) {
        if (socket != null) {
            socket.send(type, argument, body);
        }
    }

    @Override
    public boolean isDialing() {
        return socket().isConnecting();
    }

    @Override
    public int peerVersion() {
        return initiator ? socket().reader.peerVersion() : clientVersion;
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
    public void proved(Link link) {
        if (handshake != null) {
            handshake.proved(link);
            endpoint.schedule();
        }
    }

    @Override
    public long received(ReceiveWindow window, MemorySegment buffer, long from, long to, long header) {
        long end = endpoint.inbox.receive(window, buffer, from, to, header);
        if (endpoint.closeHandshake.peerSaidGoodbye()) {
            endpoint.schedule();
        }
        return end;
    }

    @Override
    public boolean expectsMessages() {
        return !endpoint.closeHandshake.saidDone();
    }

    @Override
    public void pieceDone(int transferId, long value, @Nullable TransportException failure) {
        endpoint.memory().pieceDone(transferId, value, failure);
        endpoint.schedule();
    }

    @Override
    public void roomMayExist() {
        endpoint.roomMayExist();
    }

    @Override
    public void needsFlush() {
        endpoint.schedule();
    }

    @Override
    public void failed(Link link, Throwable cause) {
        if (cause instanceof Error) {
            // The heap may be full, and the link reports only once, so this path allocates nothing.
            endpoint.fail(cause);
        } else if (handshake != null && cause instanceof TransportException known && handshake.failed(link, known)) {
            endpoint.schedule();
        } else if (chosen != null && cause instanceof TransportException known && known.kind() == Kind.ACCESS) {
            abortAndSeeIfPeerLives(known);
        } else if (!failsOver(link, () -> cause)) {
            endpoint.fail(cause);
        }
    }

    /// A dying process may lose its keys before its socket closes, so its device refuses them too. A live peer answers
    /// our ABORT with its own, and a dead one's socket just ends.
    private void abortAndSeeIfPeerLives(TransportException refused) {
        if (refusal == null && socket != null) {
            refusal = refused;
            endpoint.deadlines.linkBroke(() -> refused);
            endpoint.watch();
            socket.abort(refused);
        }
    }

    /// Returns why the connection ended, given the peer's ABORT, which may be only an answer to ours.
    TransportException causeOfAbort(int code, Decoder body) {
        return refusal != null ? refusal : Abort.decode(code, body);
    }

    @Override
    public void disconnected(Link link, Supplier<TransportException> symptom) {
        if (handshake != null && handshake.failed(link, symptom.get())) {
            endpoint.schedule();
        } else if (expectsMessages() && !failsOver(link, symptom)) {
            endpoint.deadlines.linkBroke(symptom);
            endpoint.watch();
        }
    }

    private boolean failsOver(Link link, Supplier<? extends Throwable> cause) {
        return chosen != null
                && chosen.rails().size() > 1
                && endpoint.memory().rails.failOver(link, cause);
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

    @Override
    public void flushWithTail(MemorySegment source, long offset, int length) {
        socket().flushWithTail(source, offset, length);
    }

    @Override
    public int writeFrames(MemorySegment[] bodies, int count, int type, int lastType) {
        return socket().writeFrames(bodies, count, type, lastType);
    }
}
