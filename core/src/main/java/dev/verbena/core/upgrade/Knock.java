package dev.verbena.core.upgrade;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.shm.UnixSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// A client's request to move one connection. Belongs to the doorkeeper's thread.
final class Knock implements Exchange {
    static final String NO_SECRET = "the peer is on another host, and there is no secret";

    private static final String NO_AGENT = "no agent answered for the server";
    private static final Duration ON_THIS_HOST = Duration.ofSeconds(30);
    private static final Duration ACROSS_HOSTS = Duration.ofSeconds(1);

    /// The server may not have opened its door, or accepted the connection, so far. Each pause is four times the
    /// last.
    private static final int TRIES = 6;

    private static final Duration FIRST_PAUSE = Duration.ofMillis(25);

    private final Doorkeeper keeper;
    private final MovableConnection connection;
    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private @Nullable UnixSocket unix;
    private @Nullable Datagrams udp;
    private DoorFormat.@Nullable Reply reply;

    Knock(Doorkeeper keeper, MovableConnection connection) {
        this.keeper = keeper;
        this.connection = connection;
        local = connection.local();
        remote = connection.remote();
    }

    void start() {
        String obstacle = connection.prepareToMove();
        byte[] request = DoorFormat.encode(new DoorFormat.Request(local, remote));
        try {
            if (obstacle != null) {
                connection.stay(obstacle);
            } else if (isOnThisHost(remote.getAddress())) {
                knockOnThisHost(request);
            } else if (!UpgradeSettings.current().reaches(remote.getAddress())) {
                connection.stay("the server is on another host, outside verbena.nio.subnets");
            } else if (!connection.hasSecret()) {
                connection.stay(NO_SECRET);
            } else {
                udp = new Datagrams(new InetSocketAddress(local.getAddress(), 0));
                udp.socket.send(request, remote);
                keeper.add(this, udp.socket.descriptor(), ACROSS_HOSTS);
            }
        } catch (IOException | RuntimeException e) {
            end(Failures.reason(e));
        }
    }

    @Override
    public boolean advance() throws IOException {
        if (udp != null) {
            udp.receive(datagram -> reply = reply == null && datagram.from().getPort() == remote.getPort()
                    ? DoorFormat.reply(datagram.bytes())
                    : reply);
            return reply != null;
        }
        byte[] message = requireNonNull(unix).peek();
        reply = message == null ? null : DoorFormat.reply(message);
        return message != null;
    }

    @Override
    public void end(@Nullable String failure) {
        if (unix != null) {
            unix.close();
        }
        if (udp != null) {
            udp.socket.close();
        }
        if (reply == null) {
            tryLater(failure == null ? NO_AGENT : failure);
            return;
        }
        switch (reply.answer()) {
            case OFFER -> accept(reply);
            case UNKNOWN -> tryLater(reply.answer().text);
            case REFUSED -> connection.stay(reply.answer().text);
        }
    }

    private boolean isOnThisHost(InetAddress host) throws IOException {
        return host.isLoopbackAddress()
                || host.equals(local.getAddress())
                || NetworkInterface.getByInetAddress(host) != null;
    }

    /// Nothing is sent before the kernel has vouched for the door's user.
    private void knockOnThisHost(byte[] request) throws IOException {
        unix = UnixSocket.open();
        if (unix.connect(DoorFormat.name(remote.getAddress(), remote.getPort())) != 0
                && unix.connect(DoorFormat.name(InetAddress.ofLiteral("0.0.0.0"), remote.getPort())) != 0) {
            throw new IOException(NO_AGENT);
        }
        try {
            unix.requireSameUser();
        } catch (IOException e) {
            throw new IOException("the server's door is not trusted, as " + e.getMessage(), e);
        }
        unix.send(request);
        keeper.add(this, unix.descriptor(), ON_THIS_HOST);
    }

    /// Whatever a reply says, the bridge goes only to the host that the connection goes to.
    private void accept(DoorFormat.Reply offer) {
        InetAddress named = offer.address().getAddress();
        InetAddress host = udp != null
                ? remote.getAddress()
                : named.isLoopbackAddress() ? named : InetAddress.getLoopbackAddress();
        try {
            connection.takeUp(
                    new InetSocketAddress(udp != null ? local.getAddress() : host, 0),
                    new InetSocketAddress(host, offer.address().getPort()),
                    offer.token());
        } catch (IOException | RuntimeException e) {
            connection.stay(Failures.reason(e));
        }
    }

    private void tryLater(String reason) {
        connection.leavePlace();
        int tries = connection.failedToMove(reason);
        if (tries < TRIES) {
            keeper.schedule(connection::tryAgain, FIRST_PAUSE.multipliedBy(1L << (2 * (tries - 1))));
        } else {
            connection.giveUp();
        }
    }
}
