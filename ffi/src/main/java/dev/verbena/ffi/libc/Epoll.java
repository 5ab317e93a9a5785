package dev.verbena.ffi.libc;

import static dev.verbena.ffi.NativeLibrary.LIBC;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;

/// Linux's functions for waiting on descriptors, under their C names.
public final class Epoll {
    public static final int EPOLLIN = 1;
    public static final int EPOLLOUT = 4;
    public static final int EPOLL_CTL_ADD = 1;
    public static final int EPOLL_CTL_DEL = 2;
    public static final int EPOLL_CTL_MOD = 3;
    public static final int CLOCK_MONOTONIC = 1;
    public static final int POLLIN = 1;
    public static final int POLLRDHUP = 0x2000;

    public static final CFunction epoll_create1 = LIBC.function("int epoll_create1(int)");
    public static final CFunction epoll_ctl = LIBC.function("int epoll_ctl(int, int, int, struct epoll_event *)");
    public static final CFunction epoll_wait = LIBC.function("int epoll_wait(int, struct epoll_event *, int, int)");
    public static final CFunction eventfd = LIBC.function("int eventfd(unsigned int, int)");
    public static final CFunction timerfd_create = LIBC.function("int timerfd_create(int, int)");
    public static final CFunction timerfd_settime =
            LIBC.function("int timerfd_settime(int, int, const struct itimerspec *, struct itimerspec *)");
    public static final CFunction poll = LIBC.function("int poll(struct pollfd *, nfds_t, int)");

    public static final class epoll_event {
        private static final boolean PACKED = System.getProperty("os.arch", "").equals("amd64");
        private static final CStruct LAYOUT = new CStruct();
        public static final CField events = LAYOUT.int32();
        public static final CBytes data = LAYOUT.bytes(8, PACKED ? 4 : 8);
        public static final int SIZE = LAYOUT.size();
    }

    /// A `$` in a member's name stands for C's `.`.
    public static final class itimerspec {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField it_value$tv_sec = LAYOUT.skip(2, 8).int64();
        public static final CField it_value$tv_nsec = LAYOUT.int64();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class pollfd {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.int32();
        public static final CField events = LAYOUT.int16();
        public static final CField revents = LAYOUT.int16();
        public static final int SIZE = LAYOUT.size();
    }

    private Epoll() {}
}
