package dev.verbena.ffi.libc;

import static dev.verbena.ffi.libc.Sockets.AF_INET;
import static dev.verbena.ffi.libc.Sockets.AF_INET6;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Sockets.sockaddr_in;
import dev.verbena.ffi.libc.Sockets.sockaddr_in6;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/// Converts between Java's socket addresses and C's.
public final class SocketAddresses {
    /// Enough room for either family.
    public static final int ROOM = sockaddr_in6.SIZE;

    private SocketAddresses() {}

    /// Returns the `sockaddr` bytes of a resolved address.
    public static byte[] encode(InetSocketAddress address) {
        short port = Short.reverseBytes((short) address.getPort());
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(ROOM);
            if (address.getAddress() instanceof Inet6Address host) {
                sockaddr_in6.sin6_family.set(struct, AF_INET6);
                sockaddr_in6.sin6_port.set(struct, port);
                sockaddr_in6.sin6_scope_id.set(struct, host.getScopeId());
                RawMemory.setBytes(sockaddr_in6.sin6_addr.in(struct), host.getAddress());
                return RawMemory.getBytes(struct, sockaddr_in6.SIZE);
            }
            sockaddr_in.sin_family.set(struct, AF_INET);
            sockaddr_in.sin_port.set(struct, port);
            RawMemory.setBytes(
                    sockaddr_in.sin_addr.in(struct), address.getAddress().getAddress());
            return RawMemory.getBytes(struct, sockaddr_in.SIZE);
        }
    }

    /// Reads a `sockaddr`. An IPv4 address mapped into IPv6 comes back as IPv4.
    ///
    /// @return null if the family is not IP
    public static @Nullable InetSocketAddress decode(long struct) {
        int family = sockaddr_in.sin_family.getInt(struct);
        int port = Short.toUnsignedInt(Short.reverseBytes((short) sockaddr_in.sin_port.get(struct)));
        try {
            if (family == AF_INET) {
                byte[] host = RawMemory.getBytes(sockaddr_in.sin_addr.in(struct), 4);
                return new InetSocketAddress(InetAddress.getByAddress(host), port);
            }
            if (family != AF_INET6) {
                return null;
            }
            byte[] host = RawMemory.getBytes(sockaddr_in6.sin6_addr.in(struct), 16);
            int scope = sockaddr_in6.sin6_scope_id.getInt(struct);
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(host) : Inet6Address.getByAddress(null, host, scope), port);
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }
}
