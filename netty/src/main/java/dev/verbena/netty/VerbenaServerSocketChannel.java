package dev.verbena.netty;

import dev.verbena.ConnectionRequest;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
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
/// A client that speaks another protocol is turned away, and never reaches the pipeline.
@SuppressWarnings("exports")
public final class VerbenaServerSocketChannel extends AbstractVerbenaChannel implements ServerSocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
    private static final System.Logger LOG = System.getLogger(VerbenaServerSocketChannel.class.getName());

    private final VerbenaServerSocketChannelConfig config = new VerbenaServerSocketChannelConfig(this);
    private final ArrayDeque<ConnectionRequest> requests = new ArrayDeque<>();
    private volatile @Nullable Listener listener;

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
        return isOpen() && listener != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        Listener bound = listener;
        return bound == null ? null : bound.address();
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
        if (listener != null) {
            throw new AlreadyBoundException();
        }
        try {
            listener = settle().worker.listen(inet(address), new Doorman());
        } catch (TransportException e) {
            throw Failures.whileBinding(e);
        }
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
        return !requests.isEmpty();
    }

    @Override
    void onReady() {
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
        Listener bound = listener;
        if (bound != null) {
            bound.close();
        }
    }

    private static UnsupportedOperationException onlyAccepts() {
        return new UnsupportedOperationException("a server channel only accepts; use one of its children");
    }
}
