package dev.verbena.core.shm;

import dev.verbena.TransportException;
import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/// Gets a link its peer's ring and bell: through `/proc` if that works, or else over a Unix socket.
///
/// The server chooses. For a socket, it connects to the client's and sends its descriptors before it answers in the
/// handshake. The client sends its own back, and rings the server's bell so that it takes them.
final class LinkSetup {
    /// The ring, the bell's page and its pipe.
    private static final int DESCRIPTORS = 3;

    /// A server's connection to a client that has yet to send its descriptors.
    private record Call(UnixSocket socket, LinkAddress client) {}

    private final ShmLink link;
    private final ShmDriver driver;
    private final int number;
    private final SharedFile.Ticket ring;
    private boolean client;
    private boolean started;
    private long calledSocket;
    private @Nullable Call call;

    LinkSetup(ShmLink link, ShmDriver driver, int number, SharedFile.Ticket ring) {
        this.link = link;
        this.driver = driver;
        this.number = number;
        this.ring = ring;
    }

    byte[] address() {
        // Only a client gives its address before it has the peer's.
        client |= !started;
        LinkAddress.Contact contact = client
                ? new LinkAddress.Contact(
                        driver.namespaces, driver.listener.id, driver.listener.expect(token(number, ring)))
                : new LinkAddress.Contact(driver.namespaces, calledSocket, "");
        return new LinkAddress(
                        LinkAddress.VERSION, user(), Namespaces.PROCESS, number, ring, driver.bell.address, contact)
                .encode();
    }

    void start(byte[] peerAddress) {
        started = true;
        LinkAddress peer = LinkAddress.decode(peerAddress);
        LinkAddress.Contact contact = peer.contact();
        try {
            if (contact == null || (client && contact.socket() == 0)) {
                openThroughProc(peer);
            } else if (client) {
                answerServer(peer);
            } else {
                reachClient(peer, contact);
            }
        } catch (IOException e) {
            throw refusal(e, peer);
        } finally {
            driver.listener.forget(token(number, ring));
        }
    }

    /// Takes the client's descriptors if they were awaited and have come, and returns whether the wait has ended.
    boolean resume() {
        Call waiting = call;
        if (waiting == null || waiting.socket().peek() == null) {
            return false;
        }
        call = null;
        try (UnixSocket socket = waiting.socket()) {
            receive(socket, waiting.client());
        } catch (IOException e) {
            link.fail(refusal(e, waiting.client()));
        } catch (Throwable thrown) {
            link.fail(thrown);
        }
        return true;
    }

    void close() {
        driver.listener.forget(token(number, ring));
        if (call != null) {
            call.socket().close();
            call = null;
        }
    }

    private void openThroughProc(LinkAddress peer) throws IOException {
        requireSameUser(peer);
        if (peer.process() <= 0) {
            throw new IOException("it gave no process");
        }
        link.attach(peer.process(), peer);
    }

    private void reachClient(LinkAddress peer, LinkAddress.Contact contact) throws IOException {
        if (driver.namespaces.isOtherHostThan(contact.namespaces())) {
            throw new IOException("it is on another host");
        }
        if (driver.namespaces.sharesIdsWith(contact.namespaces())) {
            requireSameUser(peer);
            try {
                openThroughProc(peer);
                return;
            } catch (IOException ignored) {
                // A security policy can close /proc between containers that share their processes.
            }
        }
        UnixSocket socket = UnixSocket.open();
        call = new Call(socket, peer);
        connect(socket, contact);
        socket.requireSameUser();
        send(socket, token(peer.number(), peer.ring()));
        calledSocket = contact.socket();
    }

    private void answerServer(LinkAddress peer) throws IOException {
        byte[] token = token(number, ring);
        try (UnixSocket socket = driver.listener.take(token)) {
            receive(socket, peer);
            send(socket, token);
        }
        link.ring();
    }

    private void send(UnixSocket socket, byte[] token) throws IOException {
        Doorbell.Address bell = driver.bell.address;
        socket.send(token, ring.descriptor(), bell.page().descriptor(), bell.pipe());
    }

    /// The link checks and reopens what came, as it would another process's descriptors.
    private void receive(UnixSocket socket, LinkAddress peer) throws IOException {
        try (Undo closing = new Undo()) {
            link.attach(SharedFile.SELF, peer.at(socket.receive(DESCRIPTORS, closing)));
        }
    }

    /// Tries the folder first, because other users cannot crowd the socket there.
    private static void connect(UnixSocket socket, LinkAddress.Contact contact) throws IOException {
        String name = DescriptorListener.nameOf(contact.socket());
        String ours;
        try (SocketFolder folder = new SocketFolder()) {
            int error = socket.connect(folder.pathOf(name));
            if (error == 0) {
                return;
            }
            ours = switch (error) {
                case Errno.ENOENT -> folder.shown + " does not have the client's socket";
                case Errno.EACCES -> folder.shown + " or the client's socket in it belongs to another user";
                default -> "the client's socket in " + folder.shown + " fails (" + Errno.describe(error) + ")";
            };
        } catch (IOException e) {
            ours = e.getMessage();
        }
        int error = socket.connect("\0" + name);
        if (error != 0) {
            String cause = error == Errno.ECONNREFUSED
                    ? "it is in another container, with another network namespace"
                    : "its abstract socket is crowded or forbidden: " + Errno.describe(error);
            String theirs = contact.trouble().isEmpty() ? "" : "; at the client, " + contact.trouble();
            throw new IOException(cause + theirs + "; at the server, " + ours);
        }
    }

    /// The random part of a ring's name proves that the sender was given the client's address.
    private static byte[] token(int number, SharedFile.Ticket ring) {
        return new Encoder().int32(number).int64(ring.high()).int64(ring.low()).toBytes();
    }

    private static void requireSameUser(LinkAddress peer) throws IOException {
        if (peer.user() != user()) {
            throw new IOException("it runs as another user");
        }
    }

    private static int user() {
        return (int) Fcntl.geteuid.call();
    }

    private static TransportException refusal(IOException cause, LinkAddress peer) {
        String needs = peer.contact() == null
                ? "with an older release, shm needs one user, one host and one process namespace"
                : "shm needs one user and one host, and containers need one network namespace, or one folder that both"
                        + " mount and name in " + SocketFolder.VARIABLE;
        return new TransportException(
                TransportException.Kind.NO_TRANSPORT,
                "the peer's memory cannot be mapped (" + cause.getMessage() + "); " + needs,
                cause);
    }
}
