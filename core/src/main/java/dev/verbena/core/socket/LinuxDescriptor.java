package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static dev.verbena.ffi.libc.Sockets.AF_INET;
import static dev.verbena.ffi.libc.Sockets.AF_INET6;
import static dev.verbena.ffi.libc.Sockets.SOCK_STREAM;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// What Linux's listening and connected sockets have in common.
abstract class LinuxDescriptor implements Pollable {
    private int descriptor;
    private @Nullable EpollPoller poller;

    LinuxDescriptor(int descriptor) {
        this.descriptor = descriptor;
    }

    static int newSocket(InetSocketAddress address) throws IOException {
        int family = address.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
        return checked(Sockets.socket.callForErrno(family, SOCK_STREAM | O_NONBLOCK | O_CLOEXEC, 0));
    }

    /// Like `Errno.check`, but in NIO's words: the system's reason alone.
    static int checked(long result) throws IOException {
        if (result < 0) {
            throw new IOException(Errno.describe((int) -result));
        }
        return (int) result;
    }

    /// Returns -1 once closed, which every system call refuses.
    final int descriptor() {
        return descriptor;
    }

    @Override
    public final void attach(Poller target, Poller.Ready ready) throws IOException {
        EpollPoller epoll = (EpollPoller) target;
        epoll.add(descriptor, ready);
        poller = epoll;
    }

    @Override
    public final void detach() {
        if (poller != null) {
            poller.remove(descriptor);
            poller = null;
        }
    }

    public final void wantWrite(boolean wanted) {
        if (poller != null) {
            poller.wantWrite(descriptor, wanted);
        }
    }

    @Override
    public final InetSocketAddress localAddress() throws IOException {
        try (Scratch scratch = new Scratch()) {
            long address = scratch.allocate(SocketAddresses.ROOM);
            checked(Sockets.getsockname.callForErrno(descriptor, address, scratch.int32(SocketAddresses.ROOM)));
            return requireNonNull(SocketAddresses.decode(address));
        }
    }

    @Override
    public void close() {
        if (descriptor >= 0) {
            detach();
            Libc.close.call(descriptor);
            descriptor = -1;
        }
    }

    final void setOption(int level, int name, int value) throws IOException {
        try (Scratch scratch = new Scratch()) {
            checked(Sockets.setsockopt.callForErrno(descriptor, level, name, scratch.int32(value), Integer.BYTES));
        }
    }

    /// Calls `bind` or `connect`.
    final long callWith(CFunction function, InetSocketAddress address) {
        byte[] encoded = SocketAddresses.encode(address);
        try (Scratch scratch = new Scratch()) {
            return function.callForErrno(descriptor, scratch.bytes(encoded), encoded.length);
        }
    }
}
