package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// A byte stream over the best transport that both ends reach. Thread-safe, as Netty's channels are.
///
/// A write succeeds once the transport has a copy. Closing delivers those, unless `SO_LINGER` is 0.
@SuppressWarnings("exports")
public final class VerbenaSocketChannel extends AbstractVerbenaChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final VerbenaSocketChannelConfig config = new VerbenaSocketChannelConfig(this);
    private final StreamReader reader = new StreamReader(this);
    private final OutboundBytes writer = new OutboundBytes(reader.stream);
    private @Nullable ConnectionRequest request;
    private @Nullable Endpoint endpoint;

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
            try {
                if (endpoint != null) {
                    throw isActive() ? new AlreadyConnectedException() : new ConnectionPendingException();
                }
                if (from != null) {
                    doBind(from);
                }
                endpoint = settle().worker.connect(inet(to), config.toEndpointOptions(local), reader);
            } catch (RuntimeException e) {
                promise.tryFailure(e);
                return;
            }
            opening = promise;
            promise.addListener(done -> {
                if (done.isCancelled()) {
                    closeNow();
                }
            });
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
    }

    VerbenaSocketChannel(VerbenaServerSocketChannel parent, ConnectionRequest request, String transports) {
        super(parent);
        this.request = request;
        remote = request.remoteAddress();
        config.setOption(VerbenaChannelOption.TRANSPORT, transports);
    }

    /// Returns the name of the transport that carries the bytes, such as `verbs`, or null before it has connected.
    public @Nullable String transport() {
        return transport;
    }

    /// Returns why each other transport is not in use, by name. It is empty before the channel has connected.
    public Map<String, String> passedOver() {
        return transport == null ? Map.of() : requireNonNull(endpoint).passedOver();
    }

    /// Returns what the connection has carried, or null before it has connected.
    public @Nullable Counters counters() {
        return transport == null ? null : requireNonNull(endpoint).counters();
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
        return reader.shutDown || !isActive();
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
            reader.discard();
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
            reader.discard();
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

    /// The socket is made, and so bound, only when it connects.
    @Override
    protected void doBind(SocketAddress address) {
        if (local != null || endpoint != null) {
            throw new AlreadyBoundException();
        }
        local = inet(address);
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
        OutboundBytes.Outcome outcome = writer.write(queue, config.getWriteSpinCount());
        if (outcome == OutboundBytes.Outcome.NO_ROOM) {
            expectMore();
        }
        if (outcome == OutboundBytes.Outcome.YIELDED) {
            reader.roomSeen = true;
            schedule();
        } else if (outcome == OutboundBytes.Outcome.NO_ROOM && writer.hasEnded() && !reader.isDraining()) {
            // Failing a write closes the channel, so it waits until the peer's last bytes have been read.
            throw Failures.whileWriting(reader.cause);
        }
        blocked = outcome != OutboundBytes.Outcome.DONE;
    }

    @Override
    protected void doShutdownOutput() {
        outputShutDown = true;
        reader.stream.shutdownOutput();
    }

    /// An accepted channel is registered only after its handshake, so that its handlers find it active.
    @Override
    void finishRegistering(ChannelPromise promise) {
        if (request == null) {
            super.finishRegistering(promise);
            return;
        }
        opening = promise;
        try {
            endpoint = settle().worker.accept(request, config.toEndpointOptions(null), reader);
            request = null;
        } catch (RuntimeException e) {
            failToOpen(e);
        }
    }

    @Override
    boolean hasInput() {
        return reader.hasBytes();
    }

    @Override
    void onReady() {
        if (opening != null && reader.connected) {
            open(opening, requireNonNull(endpoint));
        } else if (opening != null && reader.closed) {
            failToOpen(Failures.whileConnecting(reader.cause));
        }
        if (isActive()) {
            reader.read();
        }
        if (isActive() && (reader.roomSeen || (blocked && writer.hasEnded()))) {
            reader.roomSeen = false;
            blocked = false;
            ((SocketUnsafe) unsafe()).flush0();
        }
    }

    @Override
    void release() {
        reader.discard();
        if (request != null) {
            request.reject("the server could not make a channel for it");
        }
        if (endpoint != null && config.getSoLinger() == 0) {
            endpoint.abort();
        } else if (endpoint != null) {
            endpoint.close();
        }
        if (opening != null) {
            failToOpen(new ClosedChannelException());
        }
    }

    private void open(ChannelPromise promise, Endpoint connected) {
        opening = null;

        local = connected.localAddress();
        remote = connected.remoteAddress();
        transport = connected.lane(Lane.Role.MESSAGES).transport();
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
        if (!"tcp".equals(transport)) {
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
