package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.EndpointOptions;
import dev.verbena.Lane;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.upgrade.WorkerSockets;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// A byte stream over the best transport that both ends reach. Thread-safe, as Netty's channels are.
///
/// A write succeeds once the transport has a copy. Closing delivers those, unless `SO_LINGER` is 0.
@SuppressWarnings("exports")
public final class VerbenaSocketChannel extends AbstractVerbenaChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
    private static final String PLAIN = "plain";

    /// Set at the input's end, or when the user wants no more.
    volatile boolean inputShutDown;

    boolean roomSeen;

    private final TcpSocket socket;
    private final VerbenaSocketChannelConfig config;
    private @Nullable ConnectionRequest request;

    /// Once it connects, it has a stream whose endpoint owns the socket, or else uses the socket as it is.
    private @Nullable ChannelStream stream;

    private @Nullable PlainSocket plain;
    private @Nullable OutboundBytes writer;
    private volatile @Nullable Endpoint endpoint;

    /// Waits for the handshake: a client's `connect`, or an accepted channel's `register`.
    private @Nullable ChannelPromise opening;

    /// Whether writing waits for room, or for other channels to have their turn.
    private boolean blocked;

    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile @Nullable String transport;
    private volatile boolean outputShutDown;

    private final class SocketUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (writer != null) {
                promise.tryFailure(isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            opening = promise;
            try {
                if (from != null) {
                    doBind(from);
                }
                dial(inet(to), promise);
            } catch (IOException | RuntimeException e) {
                failToOpen(annotateConnectException(e, to));
                return;
            }
            promise.addListener(done -> {
                if (done.isCancelled()) {
                    closeNow();
                }
            });
        }

        Throwable naming(IOException failure) {
            return annotateConnectException(failure, socket.remoteAddress());
        }

        @Override
        protected void flush0() {
            if (!blocked) {
                super.flush0();
            }
        }
    }

    /// Makes a channel that has yet to connect.
    public VerbenaSocketChannel() {
        super(null);
        try {
            socket = TcpSocket.open();
        } catch (IOException e) {
            throw new ChannelException("could not open a socket: " + e.getMessage() + "; check `ulimit -n`", e);
        }
        config = new VerbenaSocketChannelConfig(this, socket);
    }

    VerbenaSocketChannel(VerbenaServerSocketChannel parent, ConnectionRequest request, String transports) {
        this(parent, WorkerSockets.socketOf(request), transports);
        this.request = request;
        config.setOption(VerbenaChannelOption.PLAIN_TCP, false);
    }

    /// Makes a channel for a plain client.
    VerbenaSocketChannel(VerbenaServerSocketChannel parent, TcpSocket socket, String transports) {
        super(parent);
        this.socket = socket;
        remote = socket.remoteAddress();
        config = new VerbenaSocketChannelConfig(this, socket);
        config.setOption(VerbenaChannelOption.TRANSPORT, transports);
        config.setOption(VerbenaChannelOption.PLAIN_TCP, true);
    }

    /// Returns the name of the transport that carries the bytes, such as `verbs`, or null before it has connected.
    /// It is `plain` for a connection of [VerbenaChannelOption#PLAIN_TCP] that has not moved.
    public @Nullable String transport() {
        return transport;
    }

    /// Returns why each other transport is not in use, by name. It is empty until it has one of Verbena's.
    public Map<String, String> passedOver() {
        Endpoint connected = connectedEndpoint();
        return connected == null ? Map.of() : connected.passedOver();
    }

    /// Returns what the connection has carried on one of Verbena's transports, or null until it has one.
    public @Nullable Counters counters() {
        Endpoint connected = connectedEndpoint();
        return connected == null ? null : connected.counters();
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public boolean isActive() {
        return isOpen() && transport != null;
    }

    @Override
    public boolean isInputShutdown() {
        return inputShutDown || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutDown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whileActive(promise, () -> {
            discardInput();
            promise.trySuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whileActive(promise, () -> ((SocketUnsafe) unsafe()).shutdownOutput(promise));
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return whileActive(promise, () -> {
            discardInput();
            ((SocketUnsafe) unsafe()).shutdownOutput(promise);
        });
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new SocketUnsafe();
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remote;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (local != null || writer != null) {
            throw new AlreadyBoundException();
        }
        socket.bind(inet(address));
        local = socket.localAddress();
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException("cannot write a "
                + message.getClass().getName() + "; add an encoder that makes a ByteBuf or a FileRegion of it");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer queue) throws Exception {
        OutboundBytes bytes = requireNonNull(writer);
        OutboundBytes.Outcome outcome = bytes.write(queue, config.getWriteSpinCount());
        if (outcome == OutboundBytes.Outcome.YIELDED) {
            roomSeen = true;
            schedule();
        } else if (outcome == OutboundBytes.Outcome.NO_ROOM) {
            expectMore();
            // Failing a write closes the channel, so it waits until the peer's last bytes have been read.
            if (bytes.sink.hasEnded() && !requireNonNull(stream()).isDraining()) {
                throw Failures.whileWriting(requireNonNull(stream()).cause);
            }
        }
        blocked = outcome != OutboundBytes.Outcome.DONE;
    }

    @Override
    protected void doShutdownOutput() throws IOException {
        outputShutDown = true;
        if (plain != null) {
            plain.shutdownOutput();
        } else {
            requireNonNull(stream).stream.shutdownOutput();
        }
    }

    /// An accepted channel is registered only after its handshake, so that its handlers find it active.
    @Override
    void finishRegistering(ChannelPromise promise) {
        if (parent() == null || writer != null) {
            super.finishRegistering(promise);
            return;
        }
        opening = promise;
        try {
            if (request == null) {
                usePlainSocket();
                openPlain(promise);
                return;
            }
            endpoint = settle().worker.accept(request, config.toEndpointOptions(), useStream());
            request = null;
            config.restoreSocketOptions();
        } catch (IOException | RuntimeException e) {
            failToOpen(e);
        }
    }

    @Override
    boolean hasInput() {
        return plain != null ? plain.hasInput() : stream != null && stream.hasBytes();
    }

    @Override
    void onReady() throws IOException {
        if (opening != null) {
            advanceOpening(opening);
        }
        if (isActive() && plain != null) {
            plain.read();
        } else if (isActive()) {
            requireNonNull(stream).read();
        }
        if (isActive() && (roomSeen || (blocked && requireNonNull(writer).sink.hasEnded()))) {
            roomSeen = false;
            blocked = false;
            ((SocketUnsafe) unsafe()).flush0();
        }
        if (plain != null) {
            plain.updateWatch();
        }
    }

    @Override
    void onDeregistered() {
        if (plain != null) {
            plain.stopWatching();
        }
    }

    @Override
    boolean isDelivering() {
        ChannelStream current = stream();
        return current != null && current.connected && !current.closed;
    }

    @Override
    void release() {
        discardInput();
        boolean reset = config.getSoLinger() == 0;
        Endpoint own = endpoint;
        if (plain != null) {
            plain.close(reset);
        } else if (request != null) {
            request.reject("the server could not make a channel for it");
        } else if (own == null) {
            socket.close();
        } else if (reset) {
            own.abort();
        } else {
            own.close();
        }
        if (opening != null) {
            failToOpen(new ClosedChannelException());
        }
    }

    void onEndpointClosed() {
        if (!isOpen() && !isDelivering()) {
            leaveLoop();
        }
    }

    void movedTo(Endpoint connected) {
        endpoint = connected;
        transport = connected.lane(Lane.Role.MESSAGES).transport();
    }

    /// Tells the pipeline that no more bytes will come.
    ///
    /// @param failure null for a clean end
    void endInput(@Nullable IOException failure) {
        inputShutDown = true;
        readPending = false;
        pipeline().fireChannelReadComplete();
        if (failure != null) {
            pipeline().fireExceptionCaught(failure);
        }
        if (config.isAllowHalfClosure() && isOpen()) {
            pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        } else {
            closeNow();
        }
    }

    /// NIO takes "any address" to mean this host.
    private void dial(InetSocketAddress to, ChannelPromise promise) throws IOException {
        EndpointOptions options = config.toEndpointOptions();
        socket.connect(
                to.getAddress().isAnyLocalAddress()
                        ? new InetSocketAddress(InetAddress.getLoopbackAddress(), to.getPort())
                        : to);
        if (!config.isPlainTcp()) {
            endpoint = settle().sockets.connect(socket, options, useStream());
            config.restoreSocketOptions();
            return;
        }
        usePlainSocket();
        int millis = config.getConnectTimeoutMillis();
        if (millis > 0) {
            Runnable giveUp = () ->
                    failToOpen(new ConnectTimeoutException("connection timed out after " + millis + " ms: " + to));
            Future<?> timeout = eventLoop().schedule(giveUp, millis, TimeUnit.MILLISECONDS);
            promise.addListener(_ -> timeout.cancel(false));
        }
    }

    private ChannelStream useStream() {
        stream = new ChannelStream(this);
        writer = new OutboundBytes(stream);
        return stream;
    }

    private void usePlainSocket() {
        plain = new PlainSocket(this, socket, settle());
        writer = new OutboundBytes(plain);
        schedule();
    }

    private @Nullable ChannelStream stream() {
        return plain != null ? plain.upgrade.bridge() : stream;
    }

    private @Nullable Endpoint connectedEndpoint() {
        return transport == null ? null : endpoint;
    }

    private void discardInput() {
        inputShutDown = true;
        ChannelStream current = stream();
        if (current != null) {
            current.discard();
        }
    }

    private void advanceOpening(ChannelPromise promise) {
        if (plain != null) {
            try {
                if (plain.finishConnect()) {
                    openPlain(promise);
                }
            } catch (IOException e) {
                failToOpen(((SocketUnsafe) unsafe()).naming(e));
            }
        } else if (requireNonNull(stream).connected) {
            Endpoint connected = requireNonNull(endpoint);
            local = connected.localAddress();
            remote = connected.remoteAddress();
            movedTo(connected);
            open(promise);
        } else if (stream.closed) {
            failToOpen(Failures.whileConnecting(stream.cause));
        }
    }

    private void openPlain(ChannelPromise promise) throws IOException {
        local = socket.localAddress();
        remote = socket.remoteAddress();
        transport = PLAIN;
        if (parent() != null) {
            requireNonNull(plain).upgrade.awaitKnock();
        }
        open(promise);
    }

    private void open(ChannelPromise promise) {
        opening = null;
        boolean wanted = promise.trySuccess();
        // Registering has fired it for an accepted channel.
        if (parent() == null) {
            pipeline().fireChannelActive();
        }
        if (!wanted) {
            closeNow();
        }
    }

    private void failToOpen(Throwable cause) {
        ChannelPromise promise = requireNonNull(opening);
        opening = null;
        if (!isRegistered()) {
            doDeregister();
        }
        promise.tryFailure(cause);
        if (isOpen()) {
            closeNow();
        }
    }

    /// Says that a bulk transfer is under way, so that the event loop does not sleep between two of its pieces.
    /// A socket has room for many pieces, and spinning on it takes its lock from the sender.
    void expectMore() {
        if (!"tcp".equals(transport) && !PLAIN.equals(transport)) {
            settle().inBulkTransfer = true;
        }
    }

    private ChannelFuture whileActive(ChannelPromise promise, Runnable action) {
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> {
                var _ = whileActive(promise, action);
            });
        } else if (isActive()) {
            action.run();
        } else {
            promise.tryFailure(isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
        }
        return promise;
    }
}
