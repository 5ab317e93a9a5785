package dev.verbena.core.upgrade;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.shm.UnixSocket;
import dev.verbena.core.socket.UdpSocket;
import dev.verbena.ffi.Undo;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/// Where clients ask to move their connections to one listening address. Belongs to the doorkeeper's thread.
///
/// On this host it is an abstract Unix socket that is named after the address. For other hosts it is the UDP port
/// with the same number. Anyone can ask there, but only a client with the secret can take up the offer.
final class Door {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int MOST_AT_ONCE = 64;

    final InetSocketAddress address;

    /// How many channels listen on the address.
    int listeners;

    private final Doorkeeper keeper;

    /// A request that comes again gets the same offer.
    private final Map<DoorFormat.Request, CompletableFuture<byte[]>> offers = new HashMap<>();

    private @Nullable UnixSocket unix;
    private @Nullable Datagrams udp;
    private boolean udpWanted;
    private boolean complained;

    private static final class Tokens {
        static final SecureRandom RANDOM = new SecureRandom();
    }

    /// A client on this host that has yet to be answered.
    private final class Visit implements Exchange {
        private final UnixSocket client;
        private @Nullable CompletableFuture<byte[]> reply;

        Visit(UnixSocket client) {
            this.client = client;
        }

        @Override
        public boolean advance() throws IOException {
            byte[] message = client.peek();
            DoorFormat.Request request = message == null || reply != null ? null : DoorFormat.request(message);
            if (request != null) {
                // Closing with the request unread would reset the socket under the reply.
                try (Undo undo = new Undo()) {
                    client.receive(0, undo);
                }
                reply = answer(request, InetAddress.getLoopbackAddress());
                var _ = reply.thenRun(keeper::wake);
            }
            if (reply != null && reply.isDone()) {
                client.send(reply.join());
                return true;
            }
            return message != null && request == null;
        }

        @Override
        public void end(@Nullable String failure) {
            client.close();
        }
    }

    Door(Doorkeeper keeper, InetSocketAddress address, boolean crossesHosts) {
        this.keeper = keeper;
        this.address = address;
        udpWanted = !address.getAddress().isLoopbackAddress() && crossesHosts;
    }

    /// Takes the names that it lacks, and returns whether it has them all. Another process may hold one for a
    /// while.
    boolean open() {
        try {
            if (udp == null && udpWanted) {
                udp = new Datagrams(address);
                keeper.watch(udp.socket.descriptor());
            }
        } catch (IOException e) {
            udpWanted = false;
            UpgradeLog.warn("connections from other hosts to " + Failures.show(address)
                    + " stay on TCP, as its UDP port cannot be had: " + Failures.reason(e));
        }
        try {
            if (unix == null) {
                unix = UnixSocket.listen(DoorFormat.name(address.getAddress(), address.getPort()));
                keeper.watch(unix.descriptor());
            }
        } catch (IOException e) {
            if (!complained) {
                complained = true;
                UpgradeLog.note(
                        () -> "the door of " + Failures.show(address) + " cannot be opened yet: " + Failures.reason(e));
            }
        }
        return unix != null;
    }

    void serve() {
        try {
            if (udp != null) {
                udp.receive(this::onDatagram);
            }
            for (int i = 0; i < MOST_AT_ONCE && unix != null; i++) {
                UnixSocket client = unix.accept();
                if (client == null) {
                    break;
                }
                admit(client);
            }
        } catch (IOException e) {
            // With no descriptor to accept with, the door would stay readable.
            UpgradeLog.note(
                    () -> "the door of " + Failures.show(address) + " closes for a while: " + Failures.reason(e));
            closeUnix();
            keeper.reviewSoon();
        }
    }

    void closeUdp() {
        udpWanted = false;
        if (udp != null) {
            udp.socket.close();
            udp = null;
        }
    }

    void closeUnix() {
        if (unix != null) {
            unix.close();
            unix = null;
        }
    }

    private void admit(UnixSocket client) {
        try {
            client.requireSameUser();
            keeper.add(new Visit(client), client.descriptor(), PATIENCE);
        } catch (IOException stranger) {
            client.close();
        }
    }

    private void onDatagram(UdpSocket.Datagram datagram) {
        DoorFormat.Request request = DoorFormat.request(datagram.bytes());
        if (request == null) {
            return;
        }
        InetSocketAddress from = datagram.from();
        boolean itsOwn = from.getAddress().equals(request.client().getAddress());
        var _ = (itsOwn ? answer(request, null) : CompletableFuture.completedFuture(refusal(DoorFormat.Answer.UNKNOWN)))
                .thenAcceptAsync(reply -> send(reply, from), Doorkeeper::later);
    }

    private void send(byte[] reply, InetSocketAddress to) {
        try {
            if (udp != null) {
                udp.socket.send(reply, to);
            }
        } catch (IOException e) {
            UpgradeLog.note(() -> "no answer could be sent to " + Failures.show(to) + ": " + Failures.reason(e));
        }
    }

    /// A proxy or NAT changes an address or a port, so only the client's own connection matches.
    ///
    /// @param host where to listen for the bridge, or null for the connection's own address
    private CompletableFuture<byte[]> answer(DoorFormat.Request request, @Nullable InetAddress host) {
        MovableConnection connection = MovableConnection.waitingFor(request);
        if (connection == null || request.server().getPort() != address.getPort()) {
            return CompletableFuture.completedFuture(refusal(DoorFormat.Answer.UNKNOWN));
        }
        CompletableFuture<byte[]> reply = offers.get(request);
        if (reply == null || host != null) {
            byte[] token = new byte[DoorFormat.TOKEN_SIZE];
            Tokens.RANDOM.nextBytes(token);
            reply = offer(connection, host, token).handle((at, failure) -> {
                if (failure == null) {
                    return DoorFormat.encode(new DoorFormat.Reply(DoorFormat.Answer.OFFER, at, token));
                }
                connection.stay(Failures.reason(
                        failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure));
                return refusal(DoorFormat.Answer.REFUSED);
            });
            offers.put(request, reply);
            keeper.schedule(() -> offers.remove(request), Offer.TIME);
        }
        return reply;
    }

    private static CompletableFuture<InetSocketAddress> offer(
            MovableConnection connection, @Nullable InetAddress host, byte[] token) {
        try {
            String obstacle = host == null && !connection.hasSecret() ? Knock.NO_SECRET : connection.prepareToMove();
            if (obstacle != null) {
                throw new IOException(obstacle);
            }
            return connection.offer(host != null ? host : connection.local().getAddress(), token);
        } catch (IOException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static byte[] refusal(DoorFormat.Answer answer) {
        return DoorFormat.encode(DoorFormat.Reply.of(answer));
    }
}
