package dev.verbena.core.socket;

import dev.verbena.ffi.NativeAccess;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// A listening socket.
public interface TcpListener extends Pollable {
    /// How many connections the kernel should queue. It lowers this to its own limit.
    int BACKLOG = 4096;

    /// Makes a socket that has yet to listen. As in NIO, "any address" then covers both IPv4 and IPv6.
    static TcpListener open() throws IOException {
        return NativeAccess.obstacle() == null ? LinuxListener.open(Family.preferred()) : NioListener.open();
    }

    void listen(InetSocketAddress address, int backlog) throws IOException;

    /// Returns the next client, unattached, or null if none waits.
    @Nullable
    TcpSocket accept() throws IOException;
}
