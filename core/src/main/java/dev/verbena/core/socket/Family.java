package dev.verbena.core.socket;

import dev.verbena.ffi.libc.SocketAddresses;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/// The addresses that a socket takes.
enum Family {
    IPV4,

    /// IPv6, with IPv4 mapped into it.
    BOTH;

    /// The JDK knows whether the host has IPv6, and whether the user wants it.
    private static final class Jdk {
        static final boolean HAS_IPV6 = hasIpv6();

        private static boolean hasIpv6() {
            try {
                SocketChannel.open(StandardProtocolFamily.INET6).close();
            } catch (UnsupportedOperationException e) {
                return false;
            } catch (IOException noDescriptor) {
                // The JDK checks the family before it opens a socket, so this failure means that IPv6 is supported.
            }
            return true;
        }
    }

    static Family of(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address ? BOTH : IPV4;
    }

    /// Returns the family of NIO's sockets.
    static Family preferred() {
        return Jdk.HAS_IPV6 ? BOTH : IPV4;
    }

    /// Java gives "any address" in either family, and it means any of this one.
    byte[] encode(InetSocketAddress address) throws SocketException {
        InetAddress host = address.getAddress();
        if (host.isAnyLocalAddress()) {
            host = InetAddress.ofLiteral(this == BOTH ? "::" : "0.0.0.0");
        } else if (this == IPV4 && of(address) == BOTH) {
            throw new SocketException("Protocol family unavailable");
        } else if (this != of(address)) {
            host = mapped(host);
        }
        return SocketAddresses.encode(new InetSocketAddress(host, address.getPort()));
    }

    private static InetAddress mapped(InetAddress four) {
        byte[] six = ByteBuffer.allocate(16)
                .putLong(0)
                .putInt(0xFFFF)
                .put(four.getAddress())
                .array();
        try {
            return Inet6Address.getByAddress(null, six, -1);
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }
}
