package dev.verbena.nio.socket;

import dev.verbena.core.upgrade.MovableConnection;
import dev.verbena.core.upgrade.UpgradeLog;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.nio.engine.Engine;
import dev.verbena.nio.engine.Engines;
import dev.verbena.nio.jdk.Jdk;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/// A TCP channel that has moved, or still may. One that never will is forgotten, and costs nothing more.
///
/// Each direction moves by itself, as [Input] and [Output] describe. Locks are taken in this order: the JDK's, the
/// engine's, and then the monitors of this package, one at a time.
public final class Connection extends MovableConnection {
    private static final DescriptorTable<Connection> ALL = new DescriptorTable<>();
    private static final EpollSet.Interest[] NO_INTERESTS = {};

    public final Input input = new Input(this);
    public final Output output = new Output(this);

    final SocketChannel channel;
    final FileDescriptor fd;
    final int number;

    /// Set once, when a stream is up and the peer has been told so.
    volatile @Nullable Bridge bridge;

    /// The events that the bridge answers for, and those of them that are ready.
    volatile int moved;

    volatile int ready;
    volatile boolean inputShut;
    volatile boolean outputShut;
    volatile boolean closed;

    private volatile EpollSet.Interest[] interests = NO_INTERESTS;

    private Connection(SocketChannel channel, FileDescriptor fd) {
        super(channel.isConnected());
        this.channel = channel;
        this.fd = fd;
        number = Jdk.number(fd);
    }

    public static void track(SocketChannel channel) {
        FileDescriptor fd = Jdk.descriptorOf(channel);
        if (of(fd) == null && channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
            Connection connection = new Connection(channel, fd);
            ALL.put(connection.number, connection);
            if (channel.isConnected()) {
                connection.awaitKnock();
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    public static @Nullable Connection of(FileDescriptor fd) {
        Connection connection = ALL.get(Jdk.number(fd));
        return connection != null && connection.fd == fd ? connection : null;
    }

    public static @Nullable Connection of(int number) {
        return ALL.get(number);
    }

    /// Comes before the descriptor is closed, and so before its number is used again.
    public static void forget(FileDescriptor fd) {
        Connection connection = of(fd);
        if (connection != null) {
            ALL.remove(connection.number, connection);
        }
    }

    @Override
    protected InetSocketAddress local() {
        return (InetSocketAddress) channel.socket().getLocalSocketAddress();
    }

    @Override
    protected InetSocketAddress remote() {
        return (InetSocketAddress) channel.socket().getRemoteSocketAddress();
    }

    @Override
    protected boolean hasSecret() {
        return Engines.hasSecret();
    }

    @Override
    protected @Nullable String obstacle() {
        try {
            return channel.socket().getOOBInline() ? "it takes urgent data" : super.obstacle();
        } catch (IOException e) {
            return "it closed";
        }
    }

    @Override
    protected CompletableFuture<InetSocketAddress> offer(InetAddress host, byte[] token) throws IOException {
        return CompletableFuture.completedFuture(Bridges.offer(this, host, token));
    }

    @Override
    protected void takeUp(InetSocketAddress from, InetSocketAddress to, byte[] token) throws IOException {
        Bridges.connect(this, from, to, token);
    }

    @Override
    protected void onStay() {
        ALL.remove(number, this);
    }

    /// The JDK waits here after a read or a write found nothing to do, and tries again however that ends.
    ///
    /// @param nanos 0 for no limit
    public void park(int event, long nanos) throws IOException {
        Bridge stream = bridge;
        if (stream != null && (event == Epoll.POLLIN ? input.hasMoved() : output.hasMoved())) {
            stream.await(event, nanos);
        } else {
            Jdk.park(channel, event, event == Epoll.POLLIN ? input.limitWait(nanos) : nanos);
        }
    }

    public void shutDown(int how) {
        Bridge stream = bridge;
        if (stream != null) {
            // What has come already must not count as coming afterwards.
            stream.engine.pollNow();
        }
        if (how == Jdk.SHUT_RD) {
            inputShut = true;
        } else {
            outputShut = true;
        }
        update();
    }

    public void close() {
        closed = true;
        String reason = settleOnClose();
        Bridge stream = bridge;
        if (stream != null) {
            stream.close();
        } else if (reason != null && channel.isConnected()) {
            UpgradeLog.note(() -> this + " stayed on TCP: " + reason);
        }
    }

    /// Returns the engine of the selector that had it last, if that is still open.
    @Nullable
    Engine selectorsEngine() throws IOException {
        EpollSet.Interest[] all = interests;
        return all.length == 0 || channel.isBlocking() ? null : all[all.length - 1].set.engine();
    }

    /// Takes a stream, unless the connection has closed or must stay.
    synchronized boolean attach(Bridge stream) {
        if (!settleOnBridge()) {
            return false;
        }
        // A reader that expects the end uses the bridge.
        bridge = stream;
        input.expectEnd();
        return true;
    }

    /// Has the bridge act on a change in either direction.
    void update() {
        Bridge stream = bridge;
        if (stream != null) {
            stream.update();
        }
    }

    /// Tells the selectors what is new. The caller has the engine.
    void publish(int nowMoved, int nowReady) {
        boolean news = nowMoved != moved || (nowReady & ~ready) != 0;
        if (nowReady != ready) {
            ready = nowReady;
        }
        if (news) {
            moved = nowMoved;
            for (EpollSet.Interest interest : interests) {
                interest.check();
            }
        }
    }

    EpollSet.Interest interestOf(EpollSet set) {
        for (EpollSet.Interest interest : interests) {
            if (interest.set.equals(set)) {
                return interest;
            }
        }
        EpollSet.Interest added = new EpollSet.Interest(set, this);
        synchronized (this) {
            List<EpollSet.Interest> kept = new ArrayList<>(Arrays.asList(interests));
            kept.removeIf(interest -> interest.set.isClosed());
            kept.add(added);
            interests = kept.toArray(NO_INTERESTS);
        }
        return added;
    }
}
