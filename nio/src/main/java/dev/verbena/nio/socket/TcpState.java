package dev.verbena.nio.socket;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;

/// What a bridge asks of the TCP socket beside it, and the JDK has no call for.
final class TcpState {
    private TcpState() {}

    /// Returns the error that is pending on a socket, or 0, and clears it.
    static int takeError(int socket) {
        return (int) option(socket, Sockets.SO_ERROR);
    }

    /// Returns the linger time in seconds, or -1 if it is off.
    static int linger(int socket) {
        long linger = option(socket, Sockets.SO_LINGER);
        return (int) linger == 0 ? -1 : (int) (linger >>> Integer.SIZE);
    }

    /// Sends a reset now. The JDK closes a descriptor only when its selectors have let go of it.
    static void reset(int socket) {
        try (Scratch scratch = new Scratch()) {
            // An address of zeros has the family AF_UNSPEC.
            Sockets.connect.call(socket, scratch.allocate(SocketAddresses.ROOM), SocketAddresses.ROOM);
        }
    }

    private static long option(int socket, int name) {
        try (Scratch scratch = new Scratch()) {
            long value = scratch.int64(0);
            Sockets.getsockopt.call(socket, Sockets.SOL_SOCKET, name, value, scratch.int32(Long.BYTES));
            return RawMemory.getLong(value);
        }
    }
}
