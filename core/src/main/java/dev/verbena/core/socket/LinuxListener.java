package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.ECONNABORTED;
import static dev.verbena.ffi.libc.Errno.EHOSTDOWN;
import static dev.verbena.ffi.libc.Errno.EHOSTUNREACH;
import static dev.verbena.ffi.libc.Errno.ENETDOWN;
import static dev.verbena.ffi.libc.Errno.ENETUNREACH;
import static dev.verbena.ffi.libc.Errno.EPROTO;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static dev.verbena.ffi.libc.Sockets.SOL_SOCKET;
import static dev.verbena.ffi.libc.Sockets.SO_REUSEADDR;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// A listening socket on Linux.
final class LinuxListener extends LinuxDescriptor implements TcpListener {
    /// Linux reports a new connection's own error from `accept`, though the listener is well.
    private static final Set<Integer> CLIENT_FAILURES =
            Set.of(ECONNABORTED, EPROTO, ENETDOWN, ENETUNREACH, EHOSTDOWN, EHOSTUNREACH);

    private LinuxListener(Family family) throws IOException {
        super(Sockets.SOCK_STREAM, family);
    }

    static LinuxListener open(Family family) throws IOException {
        LinuxListener listener = new LinuxListener(family);
        try {
            listener.setOption(SOL_SOCKET, SO_REUSEADDR, 1);
            return listener;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    static LinuxListener open(InetSocketAddress address) throws IOException {
        LinuxListener listener = open(Family.of(address));
        try {
            listener.listen(address, BACKLOG);
            return listener;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    @Override
    public void listen(InetSocketAddress address, int backlog) throws IOException {
        bind(address);
        checked(Sockets.listen.callForErrno(descriptor(), backlog));
    }

    @Override
    public @Nullable TcpSocket accept() throws IOException {
        try (Scratch scratch = new Scratch()) {
            long peer = scratch.allocate(SocketAddresses.ROOM);
            long result = Sockets.accept4.callForErrno(
                    descriptor(), peer, scratch.int32(SocketAddresses.ROOM), O_NONBLOCK | O_CLOEXEC);
            if (result == -EAGAIN || CLIENT_FAILURES.contains((int) -result)) {
                return null;
            }
            int client = checked(result);
            try {
                return LinuxSocket.adopt(family, client, requireNonNull(SocketAddresses.decode(peer)));
            } catch (RuntimeException | Error thrown) {
                Libc.close.call(client);
                throw thrown;
            }
        }
    }
}
