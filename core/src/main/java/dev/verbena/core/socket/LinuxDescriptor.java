package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static dev.verbena.ffi.libc.Sockets.AF_INET;
import static dev.verbena.ffi.libc.Sockets.AF_INET6;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;

/// What Linux's listening and connected sockets have in common.
abstract class LinuxDescriptor implements Pollable {
    final Family family;

    private int descriptor;
    private @Nullable EpollPoller poller;
    private int events = Epoll.EPOLLIN;

    /// Takes over a descriptor.
    LinuxDescriptor(Family family, int descriptor) {
        this.family = family;
        this.descriptor = descriptor;
    }

    /// Makes a socket.
    LinuxDescriptor(int type, Family family) throws IOException {
        this(
                family,
                checked(Sockets.socket.callForErrno(
                        family == Family.BOTH ? AF_INET6 : AF_INET, type | O_NONBLOCK | O_CLOEXEC, 0)));
        if (family == Family.BOTH) {
            try (Scratch scratch = new Scratch()) {
                Sockets.setsockopt.call(
                        descriptor, Sockets.IPPROTO_IPV6, Sockets.IPV6_V6ONLY, scratch.int32(0), Integer.BYTES);
            }
        }
    }

    /// Like `Errno.check`, but with NIO's types and words: the system's reason alone.
    static int checked(long result) throws IOException {
        if (result >= 0) {
            return (int) result;
        }
        String reason = Errno.describe((int) -result);
        throw switch ((int) -result) {
            case Errno.ECONNREFUSED, Errno.ETIMEDOUT, Errno.ENOTCONN -> new ConnectException(reason);
            case Errno.EHOSTUNREACH -> new NoRouteToHostException(reason);
            case Errno.EADDRINUSE, Errno.EADDRNOTAVAIL, Errno.EACCES -> new BindException(reason);
            default -> new SocketException(reason);
        };
    }

    /// Returns -1 once closed, which every system call refuses.
    public final int descriptor() {
        return descriptor;
    }

    @Override
    public final void attach(Poller target, Poller.Ready ready) throws IOException {
        EpollPoller epoll = (EpollPoller) target;
        epoll.add(descriptor, ready);
        poller = epoll;
        events = Epoll.EPOLLIN;
    }

    @Override
    public final void detach() {
        if (poller != null) {
            poller.remove(descriptor);
            poller = null;
        }
    }

    public final void wantRead(boolean wanted) {
        want(Epoll.EPOLLIN, wanted);
    }

    public final void wantWrite(boolean wanted) {
        want(Epoll.EPOLLOUT, wanted);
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
    public final synchronized int getOption(TcpOption option) throws IOException {
        requireOpen();
        try (Scratch scratch = new Scratch()) {
            long value = scratch.int32(0);
            checked(Sockets.getsockopt.callForErrno(
                    descriptor, option.level, option.number, value, scratch.int32(Integer.BYTES)));
            // Linux doubles a buffer's size, and NIO hides that.
            return RawMemory.getInt(value) / (option == TcpOption.SO_SNDBUF || option == TcpOption.SO_RCVBUF ? 2 : 1);
        }
    }

    @Override
    public final synchronized void setOption(TcpOption option, int value) throws IOException {
        requireOpen();
        setOption(option.level, option.number, value);
        if (option == TcpOption.IP_TOS && family == Family.BOTH) {
            setOption(Sockets.IPPROTO_IPV6, Sockets.IPV6_TCLASS, value);
        }
    }

    public final void bind(InetSocketAddress address) throws IOException {
        checked(callWith(Sockets.bind, address));
    }

    /// Synchronized with the options, or they could reach whatever took the descriptor's number next.
    @Override
    public synchronized void close() {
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
    final long callWith(CFunction function, InetSocketAddress address) throws IOException {
        byte[] encoded = family.encode(address);
        try (Scratch scratch = new Scratch()) {
            return function.callForErrno(descriptor, scratch.bytes(encoded), encoded.length);
        }
    }

    private void want(int event, boolean wanted) {
        int next = wanted ? events | event : events & ~event;
        if (poller != null && next != events) {
            events = next;
            poller.modify(descriptor, next);
        }
    }

    private void requireOpen() throws ClosedChannelException {
        if (descriptor < 0) {
            throw new ClosedChannelException();
        }
    }
}
