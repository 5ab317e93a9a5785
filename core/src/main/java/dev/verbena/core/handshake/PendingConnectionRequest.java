package dev.verbena.core.handshake;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.wire.Abort;
import dev.verbena.core.wire.BufferPool;
import dev.verbena.core.wire.FrameReader;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.core.worker.Timers;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A client between its TCP connection and a worker's answer.
///
/// Until its hello is whole, and it has proved any secret, only the listener's thread knows it. After that any
/// thread may answer, and whoever moves it out of `WAITING` owns the socket.
public final class PendingConnectionRequest implements ConnectionRequest, Timers.Timed {
    private static final int LONGEST_FRAME = 4096;

    private enum State {
        GREETING,
        WAITING,
        ANSWERED,
        EXPIRED
    }

    private final DefaultWorker worker;
    private final DefaultListener listener;
    private final TcpSocket socket;
    private final FrameReader reader;
    private final AtomicReference<State> state = new AtomicReference<>(State.GREETING);
    private @Nullable Hello hello;
    private byte @Nullable [] challenge;
    private boolean proved;
    private long nanosLeft;

    PendingConnectionRequest(DefaultWorker worker, DefaultListener listener, TcpSocket socket) {
        this.worker = worker;
        this.listener = listener;
        this.socket = socket;
        reader = new FrameReader(socket, worker.buffers, true, this::onFrame);
        reader.limit(LONGEST_FRAME);
        nanosLeft = worker.settings.connectTimeout().toNanos();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return socket.remoteAddress();
    }

    @Override
    public void reject(String reason) {
        requireNonNull(reason, "reason");
        if (state.compareAndSet(State.WAITING, State.ANSWERED)) {
            dismiss(reason);
        }
    }

    @Override
    public boolean tick(long elapsedNanos) {
        nanosLeft -= elapsedNanos;
        if (nanosLeft <= 0 && state.get() == State.GREETING) {
            turnAway(new TransportException(TransportException.Kind.TIMED_OUT, "no handshake came in time"));
        } else if (nanosLeft <= 0) {
            expire("the server did not accept it in time");
        }
        return state.get().compareTo(State.ANSWERED) < 0;
    }

    void greet() {
        try {
            socket.attach(worker.poller, _ -> readHello());
            worker.timers.watch(this);
        } catch (IOException e) {
            turnAway(new TransportException(TransportException.Kind.RESOURCE, Failures.reason(e), e));
            return;
        }
        readHello();
    }

    /// Takes the socket for a worker, or returns null if the request has expired.
    @Nullable
    public TcpSocket claim() {
        return switch (state.compareAndExchange(State.WAITING, State.ANSWERED)) {
            case WAITING -> {
                listener.forget(this);
                yield socket;
            }
            case EXPIRED -> null;
            case GREETING, ANSWERED -> throw new IllegalStateException("the request was already answered");
        };
    }

    /// Returns the socket for its options only. [#claim] takes it.
    public TcpSocket socket() {
        return socket;
    }

    public int version() {
        return reader.peerVersion();
    }

    public Hello hello() {
        return requireNonNull(hello);
    }

    @Nullable
    public Secret secret() {
        return listener.secret;
    }

    public boolean wasChallenged() {
        return challenge != null;
    }

    /// Returns the server's proof of the secret, which is empty if there is none.
    public byte[] ourProof() {
        Secret secret = secret();
        return secret == null
                ? new byte[0]
                : secret.proof(Secret.Side.SERVER, hello().nonce(), requireNonNull(challenge));
    }

    /// Called on the listener's thread.
    void expire(String reason) {
        if (state.get() == State.GREETING) {
            try {
                explain(reason);
            } finally {
                dropIfGreeting();
            }
        } else if (state.compareAndSet(State.WAITING, State.EXPIRED)) {
            dismiss(reason);
        }
    }

    /// Hangs up with no explanation, which needs no memory. Called on the listener's thread.
    void dropIfGreeting() {
        if (state.compareAndSet(State.GREETING, State.EXPIRED)) {
            listener.greeted(this);
            listener.forget(this);
            socket.close();
            reader.close();
        }
    }

    boolean hasUsedShareOfTimeout(int shares) {
        long timeout = worker.settings.connectTimeout().toNanos();
        return timeout - nanosLeft >= timeout / shares;
    }

    /// Frees this client's place among those whose hello the listener is waiting for. It becomes a request if its hello
    /// has arrived meanwhile, and is turned away otherwise.
    void makeWay(String reason) {
        readHello();
        if (state.get() == State.GREETING) {
            turnAway(new TransportException(TransportException.Kind.RESOURCE, reason + "; try again later"));
        }
    }

    /// After an unforeseen failure, part of the hello may have been read and lost, so the client cannot go on.
    private void readHello() {
        try {
            advanceHello();
        } catch (RuntimeException | Error thrown) {
            dropIfGreeting();
            throw thrown;
        }
    }

    private void advanceHello() {
        try {
            reader.read();
        } catch (IOException e) {
            turnAway(new TransportException(TransportException.Kind.PEER_LOST, "it left during the handshake", e));
            return;
        } catch (TransportException e) {
            turnAway(e);
            return;
        }
        if (proved && reader.isInsideFrame()) {
            turnAway(Frames.violation("it did not wait for an answer"));
        } else if (proved) {
            socket.detach();
            listener.greeted(this);
            state.set(State.WAITING);
            listener.offer(this);
        }
    }

    private void onFrame(int type, int argument, MemorySegment buffer, long offset, int length) {
        Decoder body = new Decoder(buffer.asSlice(offset, length).toArray(JAVA_BYTE));
        Secret secret = secret();
        if (type == Frames.HELLO && hello == null) {
            hello = Hello.decode(body);
            proved = secret == null;
            if (secret != null) {
                byte[] nonce = Secret.newNonce();
                say(writer -> writer.control(Frames.CHALLENGE, 0, new Encoder().bytes(nonce)));
                challenge = nonce;
            }
        } else if (type == Frames.PROOF && secret != null && challenge != null && !proved) {
            proved = secret.isProved(body.bytes(), Secret.Side.CLIENT, hello().nonce(), challenge);
            if (!proved) {
                throw new TransportException(TransportException.Kind.REJECTED, "the secret is wrong; " + Secret.REMEDY);
            }
        } else if (type == Frames.ABORT) {
            throw Abort.decode(argument, body);
        } else {
            throw Frames.violation("it did not begin with one hello");
        }
    }

    private void turnAway(TransportException cause) {
        expire(Failures.reason(cause));
        TransportException failure = Failures.prefixed("turned away " + Failures.show(remoteAddress()), cause);
        worker.reports.failed(remoteAddress(), failure);
        listener.report(failure);
    }

    private void dismiss(String reason) {
        try {
            listener.forget(this);
            explain(reason);
        } finally {
            socket.close();
        }
    }

    private void explain(String reason) {
        try {
            say(writer -> Abort.send(writer, TransportException.Kind.REJECTED, reason));
        } catch (TransportException noMemory) {
            Failures.LOG.log(System.Logger.Level.DEBUG, "a client was not told why it was rejected", noMemory);
        }
    }

    /// Sends one small frame, for which a fresh socket always has room. It uses a pool of its own, because any thread
    /// may call this and the worker's pool is not thread-safe.
    private void say(Consumer<FrameWriter> frame) {
        BufferPool pool = new BufferPool();
        try {
            FrameWriter writer = new FrameWriter(socket, pool, !wasChallenged());
            frame.accept(writer);
            writer.flush();
            writer.close();
        } finally {
            pool.close();
        }
    }
}
