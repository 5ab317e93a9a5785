package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Errno.EAGAIN;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Sockets;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The system calls on the data path. Each returns a negative number if it fails.
///
/// None is a `critical` call: the saving is lost in a system call's cost, and a large copy would hold
/// up the JVM's safepoints.
final class Syscalls {
    private static final MethodHandle SEND = Sockets.send.handle();
    private static final MethodHandle SEND_HOLDING = Sockets.send.handleHoldingSegment();
    private static final MethodHandle RECV = Sockets.recv.handle();
    private static final MethodHandle ERRNO_LOCATION = Libc.__errno_location.handle();
    private static final MethodHandle READ = Libc.read.handle();
    private static final MethodHandle WRITE = Libc.write.handle();
    private static final MethodHandle EPOLL_WAIT = Epoll.epoll_wait.handle();
    private static final MethodHandle EPOLL_CTL = Epoll.epoll_ctl.handle();
    private static final MethodHandle GETSOCKOPT = Sockets.getsockopt.handle();
    private static final MethodHandle TIMERFD_SETTIME = Epoll.timerfd_settime.handle();

    private Syscalls() {}

    /// Returns the negated errno if it fails.
    static int send(int socket, long address, long length, int flags) {
        try {
            long result = (long) SEND.invokeExact(socket, address, length, flags);
            return result >= 0 ? (int) result : explain(Sockets.send, socket, address, length, flags);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// The same, from inside a segment that another thread might try to free.
    static int send(int socket, long address, long length, int flags, MemorySegment held) {
        try {
            long result = (long) SEND_HOLDING.invokeExact(socket, address, length, flags, held);
            if (result < 0) {
                int errno = RawMemory.getInt((long) ERRNO_LOCATION.invokeExact());
                return errno > 0 ? -errno : -EAGAIN;
            }
            return (int) result;
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Returns the negated errno if it fails.
    static int recv(int socket, long address, long length) {
        try {
            long result = (long) RECV.invokeExact(socket, address, length, 0);
            return result >= 0 ? (int) result : explain(Sockets.recv, socket, address, length, 0);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Resets an eventfd or a timerfd, using eight bytes of scratch.
    static int drainCounter(int descriptor, long scratch) {
        try {
            return (int) (long) READ.invokeExact(descriptor, scratch, 8L);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int addToCounter(int descriptor, long addend) {
        try {
            return (int) (long) WRITE.invokeExact(descriptor, addend, 8L);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int epollWait(int epoll, long events, int count, int timeoutMillis) {
        try {
            return (int) EPOLL_WAIT.invokeExact(epoll, events, count, timeoutMillis);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int epollCtl(int epoll, int operation, int descriptor, long event) {
        try {
            return (int) EPOLL_CTL.invokeExact(epoll, operation, descriptor, event);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int getsockopt(int socket, int level, int name, long value, long length) {
        try {
            return (int) GETSOCKOPT.invokeExact(socket, level, name, value, length);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int setTimer(int timer, long time) {
        try {
            return (int) TIMERFD_SETTIME.invokeExact(timer, 0, time, 0L);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Capturing errno makes garbage unless C2 inlines the call, so it is read afterwards, when the JVM may have
    /// overwritten it. A false `EAGAIN` is harmless, since a broken socket stays broken. Any other value is
    /// believed only if the call fails again; the socket gives its real reason just once.
    private static int explain(CFunction function, int socket, long address, long length, int flags) throws Throwable {
        int errno = RawMemory.getInt((long) ERRNO_LOCATION.invokeExact());
        if (errno == EAGAIN) {
            return -EAGAIN;
        }
        int again = (int) function.callForErrno(socket, address, length, flags);
        return again > 0 || again == -EAGAIN || errno <= 0 ? again : -errno;
    }
}
