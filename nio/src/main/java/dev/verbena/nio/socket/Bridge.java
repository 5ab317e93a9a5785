package dev.verbena.nio.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.ByteStream;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.core.socket.ByteBuffers;
import dev.verbena.core.upgrade.Offer;
import dev.verbena.core.upgrade.Prologue;
import dev.verbena.core.upgrade.UpgradeLog;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.nio.engine.Engine;
import dev.verbena.nio.engine.Spinner;
import dev.verbena.nio.jdk.Jdk;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The byte stream that takes a connection over, and makes it end as a socket would. The engine's lock guards it.
///
/// Until it is attached, a failure leaves the connection on TCP. From then on the peer may have written to it, so a
/// failure is a reset.
final class Bridge implements Offer.Caller {
    private static final int ECONNRESET = 104;
    private static final long SEAM_NANOS = 100_000_000;

    final Engine engine;

    private final Connection connection;
    private final String name;
    private final byte[] token;
    private final boolean client;
    private final Consumer<@Nullable String> onOutcome;
    private final ByteStream stream = ByteStream.create(_ -> advance());
    private final Allowance allowance = new Allowance(stream);
    private final Prologue prologue;
    private final Waiter reader = new Waiter();
    private final Waiter writer = new Waiter();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final PostedRead posted = new PostedRead();

    private boolean attached;
    private boolean heardCount;
    private boolean sentCount;
    private boolean sentSeam;
    private boolean closed;

    /// Whether the JVM is exiting. Threads that still run then find no bytes and no room, and so report no errors.
    private boolean frozen;

    private boolean wroteAfterPeerClosed;
    private boolean wasReset;
    private volatile boolean seamHasCome;
    private volatile boolean peerEndedOutput;
    private volatile @Nullable TransportException failure;

    /// The thread that is blocked in one direction.
    private static final class Waiter {
        final Spinner spinner = new Spinner();
        volatile @Nullable Thread thread;
    }

    /// @param onOutcome is told null once the bridge is attached, or else why it never will be
    Bridge(
            Connection connection,
            String name,
            Engine engine,
            byte[] token,
            boolean client,
            Consumer<@Nullable String> onOutcome) {
        this.connection = connection;
        this.name = name;
        this.engine = engine;
        this.token = token;
        this.client = client;
        this.onOutcome = onOutcome;
        prologue = new Prologue(token, client);
    }

    long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        long room = Buffers.room(targets, offset, length);
        if (room == 0) {
            return 0;
        }
        engine.enter();
        try {
            long count = take(targets, offset, length, room);
            if (count > 0 || !isReadable()) {
                return count > 0 ? count : Jdk.UNAVAILABLE;
            }
            if (connection.closed) {
                throw new AsynchronousCloseException();
            }
            if (!connection.inputShut && !closed) {
                requireWholeInput();
                if (wasReset()) {
                    throw new SocketException("Connection reset");
                }
            }
            return Jdk.EOF;
        } finally {
            leave();
        }
    }

    /// Goes on with a read that took the last byte from TCP.
    long readAcrossSeam(ByteBuffer[] targets, int offset, int length) throws IOException {
        update();
        long start = System.nanoTime();
        while ((connection.ready & Epoll.EPOLLIN) == 0 && !seamHasCome && System.nanoTime() - start < SEAM_NANOS) {
            LockSupport.parkNanos(SEAM_NANOS / 1000);
            engine.pollNow();
        }
        engine.enter();
        try {
            return take(targets, offset, length, ByteBuffers.remaining(targets, offset, length));
        } finally {
            leave();
        }
    }

    int available() {
        engine.enter();
        try {
            engine.poll();
            return stream.available();
        } finally {
            leave();
        }
    }

    long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        engine.enter();
        try {
            if (frozen) {
                return 0;
            }
            if (closed) {
                throw new AsynchronousCloseException();
            }
            if (!sentSeam || !stream.isWritable()) {
                engine.poll();
                advance();
            }
            requireUnbroken();
            if (connection.outputShut) {
                // The kernel's write would report a reset, and so clear it.
                var _ = TcpState.takeError(connection.number);
                throw new IOException("Broken pipe");
            }
            if (!requireNonNull(stream.endpoint()).isConnected()) {
                return writeAfterPeerClosed(sources, offset, length);
            }
            if (sentSeam) {
                return stream.write(sources, offset, length);
            }
            long count = stream.write(Prologue.withSeam(sources, offset, length), 0, length + 1);
            sentSeam = count > 0;
            return Math.max(count - 1, 0);
        } finally {
            leave();
        }
    }

    /// Waits once for an event, and may return without it.
    void await(int event, long nanos) throws IOException {
        Waiter waiter = event == Epoll.EPOLLIN ? reader : writer;
        for (waiter.spinner.begin(); waiter.spinner.spins(); ) {
            engine.pollIfFree();
            if ((connection.ready & event) != 0) {
                return;
            }
        }
        waiter.thread = Thread.currentThread();
        try {
            engine.await(() -> (connection.ready & event) != 0, nanos);
        } finally {
            waiter.thread = null;
        }
        waiter.spinner.slept((connection.ready & event) != 0);
    }

    void update() {
        engine.enter();
        try {
            advance();
        } finally {
            engine.exit();
        }
    }

    /// Delivers what was written. Where the kernel would then reset the connection, so does this.
    void close() {
        int linger = TcpState.linger(connection.number);
        engine.enter();
        try {
            engine.poll();
            if (linger == 0 || (failure != null && !peerEndedOutput)) {
                reset();
            } else if (stream.available() > 0) {
                // The JDK ends the output of a registered channel first, so its peer reads a clean end.
                if (connection.channel.isRegistered() && !connection.channel.isBlocking()) {
                    shutDownTcp(Jdk.SHUT_WR);
                    TcpState.reset(connection.number);
                } else {
                    reset();
                }
            }
            closeStream();
        } finally {
            leave();
        }
        if (linger > 0 && connection.channel.isBlocking()) {
            awaitEnd(TimeUnit.SECONDS.toNanos(linger));
        }
    }

    /// Closes for an exit or an offer's end, and returns whether the peer may be waiting for that.
    boolean abandon(boolean evenIfAttached) {
        engine.enter();
        try {
            if (evenIfAttached || !attached) {
                frozen = !closed;
                closeStream();
            }
            return attached || !client;
        } finally {
            leave();
        }
    }

    boolean awaitEnd(long nanos) {
        try {
            return ended.await(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /// A client moves its output only once the server has named its count.
    boolean peerMayHaveMoved() {
        return client || connection.output.total() != 0;
    }

    void requireWholeInput() throws SocketException {
        TransportException cause = failure;
        if (cause != null && !peerEndedOutput) {
            throw new SocketException("Connection reset", cause);
        }
    }

    void requireUnbroken() throws IOException {
        TransportException cause = failure;
        if (cause != null) {
            throw new IOException("Broken pipe", cause);
        }
    }

    @Override
    public void dismiss() {
        abandon(false);
    }

    @Override
    public void onConnected(Endpoint endpoint) {
        stream.onConnected(endpoint);
    }

    @Override
    public void onMessage(Endpoint endpoint, Message message) {
        if (message.length() == 0) {
            peerEndedOutput = true;
        } else if (attached && !closed && connection.inputShut && connection.outputShut && heardCount) {
            // The kernel too resets a peer that writes to a socket which is shut down both ways.
            reset();
            closeStream();
        }
        stream.onMessage(endpoint, message);
    }

    @Override
    public void onWritable(Endpoint endpoint) {
        stream.onWritable(endpoint);
    }

    @Override
    public void onClosed(Endpoint endpoint, @Nullable TransportException cause) {
        failure = cause;
        try {
            if (!attached) {
                onOutcome.accept(cause == null ? "it closed while moving" : UpgradeLog.reason(cause));
            } else if (cause != null) {
                UpgradeLog.note(() -> name + " broke: " + cause.getMessage());
                wakeTcpReader();
            } else if (!heardCount) {
                connection.input.stayOnTcp();
                UpgradeLog.note(() -> name + " stays on TCP: it closed while moving");
            }
            stream.onClosed(endpoint, cause);
        } finally {
            ended.countDown();
            Bridges.remove(this);
        }
    }

    /// Bytes that arrive during the polls go straight to the targets.
    private long take(ByteBuffer[] targets, int offset, int length, long room) {
        posted.begin(targets, offset, length);
        try {
            posted.fillFrom(stream);
            for (long before = -1; posted.count() < room && posted.count() > before; ) {
                before = posted.count();
                engine.poll();
                posted.fillFrom(stream);
            }
            return posted.count();
        } finally {
            posted.end();
        }
    }

    /// Does what is due after any change.
    private void advance() {
        Endpoint endpoint = stream.endpoint();
        if (!closed && endpoint != null && !(seamHasCome && sentCount)) {
            advancePrologue(endpoint);
        }
        if (sentCount && connection.outputShut) {
            stream.shutdownOutput();
        }
        posted.tryToFillFrom(stream);
        publish();
    }

    private void advancePrologue(Endpoint endpoint) {
        prologue.readFrom(stream);
        if (!attached && prologue.hasToken() && (!client || endpoint.isConnected())) {
            attached = prologue.tokenIs(token) && !Bridges.isExiting() && connection.attach(this);
            if (!attached) {
                closeStream();
                return;
            }
            onOutcome.accept(null);
            if (client) {
                Prologue.send(stream, ByteBuffer.wrap(token));
            } else {
                connection.output.move();
            }
        }
        if (attached && !heardCount && prologue.hasCount()) {
            heardCount = connection.input.endAt(prologue.count());
            if (!heardCount) {
                endpoint.abort();
                closed = true;
                return;
            }
            connection.output.move();
            UpgradeLog.note(() ->
                    name + " moved to " + endpoint.lane(Lane.Role.MESSAGES).transport());
        }
        if (attached && !sentCount && connection.output.total() != 0) {
            sentCount = true;
            Prologue.send(stream, Prologue.count(connection.output.total()));
        }
        seamHasCome = prologue.isWhole();
    }

    /// On one host, TCP's reset reaches the peer at once. Between hosts the stream's clean end could overtake it.
    private void reset() {
        TcpState.reset(connection.number);
        Endpoint endpoint = requireNonNull(stream.endpoint());
        if (!endpoint.remoteAddress().getAddress().isLoopbackAddress()) {
            endpoint.abort();
        }
    }

    private void closeStream() {
        if (!closed && sentCount) {
            stream.shutdownOutput();
        }
        closed = true;
        stream.close();
    }

    private boolean isReadable() {
        return !frozen && (stream.isReadable() || connection.inputShut);
    }

    private void leave() {
        try {
            publish();
        } finally {
            engine.exit();
        }
    }

    private void publish() {
        if (!attached) {
            return;
        }
        allowance.review();
        int moved =
                (connection.input.hasMoved() ? Epoll.EPOLLIN : 0) | (connection.output.hasMoved() ? Epoll.EPOLLOUT : 0);
        int ready =
                moved & ((isReadable() ? Epoll.EPOLLIN : 0) | (!frozen && stream.isWritable() ? Epoll.EPOLLOUT : 0));
        int news = ready & ~connection.ready;
        connection.publish(moved, ready);
        if ((news & Epoll.EPOLLIN) != 0) {
            engine.wake(reader.thread);
        }
        if ((news & Epoll.EPOLLOUT) != 0) {
            engine.wake(writer.thread);
        }
    }

    /// The kernel takes one write, and learns only from the answer that nobody reads it.
    private long writeAfterPeerClosed(ByteBuffer[] sources, int offset, int length) throws IOException {
        if (wasReset() || wroteAfterPeerClosed) {
            throw new IOException(wasReset ? "Connection reset by peer" : "Broken pipe");
        }
        wroteAfterPeerClosed = true;
        return Buffers.skipAll(sources, offset, length);
    }

    /// A peer that resets does so on TCP, before it closes its bridge.
    private boolean wasReset() {
        int error = wasReset ? 0 : TcpState.takeError(connection.number);
        wasReset |= error == ECONNRESET;
        wroteAfterPeerClosed |= error != 0;
        return wasReset;
    }

    /// A reader that has not moved yet waits on TCP, where no more may come.
    private void wakeTcpReader() {
        if (!closed && !peerEndedOutput && !connection.input.hasMoved()) {
            shutDownTcp(Jdk.SHUT_RD);
        }
    }

    private void shutDownTcp(int how) {
        try {
            Jdk.shutdown(connection.fd, how);
        } catch (IOException e) {
            UpgradeLog.note(() -> name + " could not be shut down: " + UpgradeLog.reason(e));
        }
    }
}
