package dev.verbena.nio.engine;

import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.nio.jdk.Jdk;
import java.io.IOException;

/// Ends a wait on an epoll set, from any thread.
///
/// One descriptor that is always readable serves every set: ringing enables it for one event. So a selector needs
/// no further descriptor, and there is nothing to drain.
public final class Bell {
    private static final int EPOLLONESHOT = 1 << 30;

    private static volatile int alwaysReadable = -1;

    private Bell() {}

    /// Comes before any ring.
    static synchronized void prepare() throws IOException {
        if (alwaysReadable < 0) {
            alwaysReadable = (int) Errno.check("eventfd", Epoll.eventfd.callForErrno(1, Libc.O_CLOEXEC));
        }
    }

    public static void ring(int epoll) {
        if (Jdk.epollControl(epoll, Epoll.EPOLL_CTL_MOD, alwaysReadable, Epoll.EPOLLIN | EPOLLONESHOT) != 0) {
            Jdk.epollControl(epoll, Epoll.EPOLL_CTL_ADD, alwaysReadable, Epoll.EPOLLIN | EPOLLONESHOT);
        }
    }

    public static boolean is(int descriptor) {
        return descriptor == alwaysReadable;
    }
}
