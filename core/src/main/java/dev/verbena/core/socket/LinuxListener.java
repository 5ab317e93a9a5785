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
import static dev.verbena.ffi.libc.Sockets.IPPROTO_IPV6;
import static dev.verbena.ffi.libc.Sockets.IPV6_V6ONLY;
import static dev.verbena.ffi.libc.Sockets.SOL_SOCKET;
import static dev.verbena.ffi.libc.Sockets.SO_REUSEADDR;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// A listening socket on Linux.
final class LinuxListener extends LinuxDescriptor implements TcpListener {
    /// Linux reports a new connection's own error from `accept`, though the listener is well.
    private static final Set<Integer> CLIENT_FAILURES =
            Set.of(ECONNABORTED, EPROTO, ENETDOWN, ENETUNREACH, EHOSTDOWN, EHOSTUNREACH);

    private LinuxListener(int descriptor) {
        super(descriptor);
    }

    static LinuxListener bind(InetSocketAddress address) throws IOException {
        LinuxListener listener = new LinuxListener(newSocket(address));
        try {
            listener.setOption(SOL_SOCKET, SO_REUSEADDR, 1);
            if (address.getAddress() instanceof Inet6Address) {
                listener.setOption(IPPROTO_IPV6, IPV6_V6ONLY, 0);
            }
            checked(listener.callWith(Sockets.bind, address));
            checked(Sockets.listen.callForErrno(listener.descriptor(), BACKLOG));
            return listener;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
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
                return LinuxSocket.adopt(client, requireNonNull(SocketAddresses.decode(peer)));
            } catch (RuntimeException | Error thrown) {
                Libc.close.call(client);
                throw thrown;
            }
        }
    }
}
