package dev.verbena.core.socket;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Sockets;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The system calls on the data path. Each returns its result, or the negated errno.
///
/// None is a `critical` call: the saving is lost in a system call's cost, and a large copy would hold
/// up the JVM's safepoints.
final class Syscalls {
    private static final MethodHandle SEND = Sockets.send.handleForErrno();
    private static final MethodHandle RECV = Sockets.recv.handleForErrno();
    private static final MethodHandle READ = Libc.read.handleForErrno();
    private static final MethodHandle WRITE = Libc.write.handleForErrno();
    private static final MethodHandle EPOLL_WAIT = Epoll.epoll_wait.handleForErrno();
    private static final MethodHandle EPOLL_CTL = Epoll.epoll_ctl.handleForErrno();
    private static final MethodHandle GETSOCKOPT = Sockets.getsockopt.handleForErrno();
    private static final MethodHandle TIMERFD_SETTIME = Epoll.timerfd_settime.handleForErrno();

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
    static int drainCounter(MemorySegment errno, int descriptor, long scratch) {
        try {
            return outcome((long) READ.invokeExact(errno, descriptor, scratch, 8L), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int addToCounter(MemorySegment errno, int descriptor, long addend) {
        try {
            return outcome((long) WRITE.invokeExact(errno, descriptor, addend, 8L), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int epollWait(MemorySegment errno, int epoll, long events, int count, int timeoutMillis) {
        try {
            return outcome((int) EPOLL_WAIT.invokeExact(errno, epoll, events, count, timeoutMillis), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int epollCtl(MemorySegment errno, int epoll, int operation, int descriptor, long event) {
        try {
            return outcome((int) EPOLL_CTL.invokeExact(errno, epoll, operation, descriptor, event), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int getsockopt(MemorySegment errno, int socket, int level, int name, long value, long length) {
        try {
            return outcome((int) GETSOCKOPT.invokeExact(errno, socket, level, name, value, length), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    static int setTimer(MemorySegment errno, int timer, long time) {
        try {
            return outcome((int) TIMERFD_SETTIME.invokeExact(errno, timer, 0, time, 0L), errno);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private static int outcome(long result, MemorySegment errno) {
        return result < 0 ? -ErrnoBlock.read(errno) : (int) result;
    }
}
