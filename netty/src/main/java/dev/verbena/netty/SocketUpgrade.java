package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.Endpoint;
import dev.verbena.EndpointOptions;
import dev.verbena.TransportException;
import dev.verbena.core.socket.TcpSocket;
import dev.verbena.core.upgrade.MovableConnection;
import dev.verbena.core.upgrade.Offer;
import dev.verbena.core.upgrade.Prologue;
import dev.verbena.core.upgrade.UpgradeLog;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/// Moves a plain connection to a bridge, as the NIO agent does. Belongs to the event loop, but for what the
/// doorkeeper calls.
///
/// Each side names how many bytes it puts on TCP in all, which is one more than it has so far.
final class SocketUpgrade extends MovableConnection {
    private static final long UNKNOWN = Long.MAX_VALUE;

    final VerbenaSocketChannel channel;
    final TcpSocket socket;

    private final VerbenaIoHandler loop;
    private final List<Offer> offers = new ArrayList<>(0);
    private @Nullable SocketBridge dialed;
    private @Nullable SocketBridge bridge;
    private long sent;
    private long received;
    private long outputTotal = UNKNOWN;
    private long inputTotal = UNKNOWN;
    private boolean heardCount;
    private boolean outputShutDown;

    SocketUpgrade(VerbenaSocketChannel channel, TcpSocket socket, VerbenaIoHandler loop) {
        super(channel.parent() != null);
        this.channel = channel;
        this.socket = socket;
        this.loop = loop;
    }

    @Override
    protected InetSocketAddress local() {
        return requireNonNull(channel.localAddress());
    }

    @Override
    protected InetSocketAddress remote() {
        return requireNonNull(channel.remoteAddress());
    }

    @Override
    protected boolean hasSecret() {
        return loop.sockets.hasSecret();
    }

    @Override
    protected CompletableFuture<InetSocketAddress> offer(InetAddress host, byte[] token) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Offer offer = new Offer(
                            this,
                            loop.worker,
                            options().build(),
                            onOutcome -> new SocketBridge(this, token, false, onOutcome),
                            () -> {});
                    InetSocketAddress address = offer.listen(host);
                    offers.add(offer);
                    return address;
                },
                loop.worker);
    }

    @Override
    protected void takeUp(InetSocketAddress from, InetSocketAddress to, byte[] token) {
        loop.worker.execute(() -> {
            try {
                SocketBridge next = new SocketBridge(this, token, true, failure -> {
                    if (failure != null) {
                        stay(failure);
                    }
                });
                loop.worker.connect(to, options().localAddress(from).build(), next);
                dialed = next;
            } catch (RuntimeException e) {
                stay(UpgradeLog.reason(e));
            }
        });
    }

    @Nullable
    SocketBridge bridge() {
        return bridge;
    }

    /// Returns the bridge once all of TCP's bytes have been read.
    @Nullable
    SocketBridge movedInput() {
        return received >= inputTotal ? bridge : null;
    }

    /// Returns the bridge once our count is named, after which TCP takes only one more byte.
    @Nullable
    SocketBridge namedOutput() {
        return outputTotal == UNKNOWN ? null : bridge;
    }

    boolean outputHasMoved() {
        return sent >= outputTotal;
    }

    /// Returns whether the peer may have written to the bridge, and has yet to say so.
    boolean awaitsCount() {
        return bridge != null && !heardCount && !bridge.closed;
    }

    /// Returns why the bridge broke, if bytes may have been lost with it.
    @Nullable
    TransportException failure() {
        return bridge == null ? null : bridge.cause;
    }

    void sent(long count) {
        sent += count;
        carried(count);
    }

    void received(long count) {
        received += count;
        carried(count);
    }

    /// Takes a bridge, unless the connection has closed or must stay.
    boolean attach(SocketBridge candidate) {
        if (!settleOnBridge()) {
            return false;
        }
        bridge = candidate;
        return true;
    }

    /// Takes the peer's count, and returns false if more than that has come.
    boolean endInputAt(long total, Endpoint endpoint) {
        if (total < received || total <= 0) {
            return false;
        }
        inputTotal = total;
        heardCount = true;
        nameOutput();
        channel.movedTo(endpoint);
        UpgradeLog.note(() -> this + " moved to " + channel.transport());
        return true;
    }

    void nameOutput() {
        if (outputTotal == UNKNOWN) {
            outputTotal = sent + 1;
            Prologue.send(requireNonNull(bridge).stream, Prologue.count(outputTotal));
            if (outputShutDown) {
                shutdownOutput();
            }
        }
    }

    void shutdownOutput() {
        outputShutDown = true;
        SocketBridge named = namedOutput();
        if (named != null) {
            named.stream.shutdownOutput();
        }
    }

    void close(boolean reset) {
        String reason = settleOnClose();
        if (reason != null && channel.transport() != null) {
            UpgradeLog.note(() -> this + " stayed on TCP: " + reason);
        }
        offers.forEach(Offer::end);
        if (dialed != null) {
            dialed.dismiss();
        }
        if (bridge != null && reset) {
            requireNonNull(bridge.stream.endpoint()).abort();
        } else if (bridge != null) {
            shutdownOutput();
        }
        if (bridge != null) {
            bridge.discard();
            bridge.stream.close();
        }
    }

    private EndpointOptions.Builder options() {
        if (!channel.isOpen()) {
            throw new IllegalStateException("it closed");
        }
        String named = channel.config().getOption(VerbenaChannelOption.TRANSPORT);
        return bridgeOptions(
                named.isEmpty()
                        ? loop.worker.fabric().transports()
                        : List.of(named.strip().toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1)));
    }
}
