package dev.verbena.core.socket;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Sockets;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The system calls on the data path. Each returns a negative number if it fails.
///
/// Only `send` and `recv` return the negated errno. Capturing it makes garbage until the JIT has fully
/// compiled the caller, which takes long for a call that is made once a millisecond.
///
/// None is a `critical` call: the saving is lost in a system call's cost, and a large copy would hold
/// up the JVM's safepoints.
final class Syscalls {
    private static final MethodHandle SEND = Sockets.send.handleForErrno();
    private static final MethodHandle RECV = Sockets.recv.handleForErrno();
    private static final MethodHandle READ = Libc.read.handle();
    private static final MethodHandle WRITE = Libc.write.handle();
    private static final MethodHandle EPOLL_WAIT = Epoll.epoll_wait.handle();
    private static final MethodHandle EPOLL_CTL = Epoll.epoll_ctl.handle();
    private static final MethodHandle GETSOCKOPT = Sockets.getsockopt.handle();
    private static final MethodHandle TIMERFD_SETTIME = Epoll.timerfd_settime.handle();

    private Syscalls() {}

    static int send(MemorySegment errno, int socket, long address, long length, int flags) {
        try {
            return outcome((long) SEND.invokeExact(errno, socket, address, length, flags), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int recv(MemorySegment errno, int socket, long address, long length) {
        try {
            return outcome((long) RECV.invokeExact(errno, socket, address, length, 0), errno);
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

    private static int outcome(long result, MemorySegment errno) {
        return result < 0 ? -ErrnoBlock.read(errno) : (int) result;
    }
}
