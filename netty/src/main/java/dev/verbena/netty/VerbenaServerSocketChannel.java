package dev.verbena.netty;

import dev.verbena.ConnectionRequest;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.core.socket.TcpListener;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.upgrade.Doorkeeper;
import dev.verbena.core.upgrade.UpgradeSettings;
import dev.verbena.core.upgrade.WorkerSockets;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/// Listens on an ordinary TCP address for [VerbenaSocketChannel]s. Thread-safe, as Netty's channels are.
///
/// Without [VerbenaChannelOption#PLAIN_TCP], a client that speaks another protocol is turned away, and never reaches
/// the pipeline.
@SuppressWarnings("exports")
public final class VerbenaServerSocketChannel extends AbstractVerbenaChannel implements ServerSocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    /// What NIO takes a backlog of 0 for.
    private static final int DEFAULT_BACKLOG = 50;

    private static final System.Logger LOG = System.getLogger(VerbenaServerSocketChannel.class.getName());

    private final TcpListener socket = openSocket();
    private final VerbenaServerSocketChannelConfig config = new VerbenaServerSocketChannelConfig(this, socket);
    private final ArrayDeque<ConnectionRequest> requests = new ArrayDeque<>();
    private volatile @Nullable InetSocketAddress local;

    /// Once bound, it has a listener, or else watches the socket itself for plain clients.
    private @Nullable Listener listener;

    private WorkerSockets.@Nullable Watch watch;
    private boolean watching;

    private final class Doorman implements ListenerHandler {
        @Override
        public void onRequest(ConnectionRequest request) {
            if (!wantsToRead() && requests.size() >= config.getBacklog()) {
                request.reject("it is not accepting, and its backlog is full; try again later");
            } else {
                requests.add(request);
                schedule();
            }
        }

        /// An exception in the pipeline would make Netty stop accepting for a second.
        @Override
        public void onTurnedAway(TransportException cause) {
            LOG.log(System.Logger.Level.INFO, cause.getMessage());
        }
    }

    /// Makes a channel that has yet to be bound.
    public VerbenaServerSocketChannel() {
        super(null);
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isActive() {
        return isOpen() && local != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return localAddress();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return null;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new AbstractUnsafe() {
            @Override
            public void connect(SocketAddress to, @Nullable SocketAddress from, ChannelPromise promise) {
                promise.tryFailure(onlyAccepts());
            }
        };
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        if (local != null) {
            throw new AlreadyBoundException();
        }
        if (config.isPlainTcp()) {
            var _ = UpgradeSettings.current();
        }
        WorkerSockets sockets = settle().sockets;
        socket.listen(inet(address), config.getBacklog() > 0 ? config.getBacklog() : DEFAULT_BACKLOG);
        InetSocketAddress bound = socket.localAddress();
        if (config.isPlainTcp()) {
            watch = sockets.watch(socket, _ -> schedule());
            Doorkeeper.listening(this, bound, sockets::hasSecret);
            schedule();
        } else {
            listener = sockets.listen(socket, new Doorman());
        }
        local = bound;
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        throw onlyAccepts();
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer queue) {
        throw onlyAccepts();
    }

    @Override
    boolean hasInput() {
        return !requests.isEmpty() || (watch != null && !watching);
    }

    @Override
    void onDeregistered() {
        if (watch != null) {
            watch.stop();
            watching = false;
        }
    }

    @Override
    void onReady() throws IOException {
        if (watch != null) {
            acceptPlainClients(watch);
            return;
        }
        if (!hasInput() || !wantsToRead()) {
            return;
        }
        do {
            readPending = false;
            pipeline().fireChannelRead(new VerbenaSocketChannel(this, requests.remove(), config.transports()));
        } while (hasInput() && config.isAutoRead());
        pipeline().fireChannelReadComplete();
    }

    /// Closing the listener rejects its requests.
    @Override
    void release() {
        requests.clear();
        if (listener != null) {
            listener.close();
            return;
        }
        onDeregistered();
        Doorkeeper.listenerClosing(this);
        socket.close();
    }

    private void acceptPlainClients(WorkerSockets.Watch watched) throws IOException {
        int count = 0;
        try {
            for (; count < METADATA.defaultMaxMessagesPerRead() && isOpen() && wantsToRead(); count++) {
                TcpSocket client = socket.accept();
                if (client == null) {
                    break;
                }
                readPending = false;
                pipeline().fireChannelRead(new VerbenaSocketChannel(this, client, config.transports()));
            }
        } catch (IOException e) {
            // The bootstrap's handler then stops reading for a second, as it does on NIO.
            pipeline().fireExceptionCaught(e);
        }
        if (count > 0) {
            pipeline().fireChannelReadComplete();
        }
        watching = isOpen() && wantsToRead();
        watched.want(watching, false);
    }

    private static TcpListener openSocket() {
        try {
            return TcpListener.open();
        } catch (IOException e) {
            throw new ChannelException("could not open a socket: " + e.getMessage() + "; check `ulimit -n`", e);
        }
    }

    private static UnsupportedOperationException onlyAccepts() {
        return new UnsupportedOperationException("a server channel only accepts; use one of its children");
    }
}
