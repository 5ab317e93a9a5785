package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Epoll.CLOCK_MONOTONIC;
import static dev.verbena.ffi.libc.Epoll.EPOLLIN;
import static dev.verbena.ffi.libc.Epoll.EPOLLOUT;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_ADD;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_DEL;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_MOD;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.epoll_event;
import dev.verbena.ffi.libc.Epoll.itimerspec;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Linux's poller: one epoll set, with an eventfd for waking and a timerfd for alarms.
final class EpollPoller implements Poller {
    private static final int BATCH = 64;
    private static final Ready IGNORE = _ -> {};

    private final NativeBlocks blocks = new NativeBlocks();
    private final MemorySegment one = blocks.allocateFrom(JAVA_LONG, 1);
    private final MemorySegment events = blocks.allocate((long) BATCH * epoll_event.SIZE, 8);
    private final MemorySegment scratch = blocks.allocate(itimerspec.SIZE, 8);

    /// By descriptor. If one is closed and reused within a batch, its new owner gets a false alarm.
    private @Nullable Ready[] owners = new Ready[64];

    private int epoll = -1;
    private int waker = -1;
    private int alarm = -1;

    EpollPoller() throws IOException {
        try {
            epoll = (int) Errno.check("epoll_create1", Epoll.epoll_create1.callForErrno(O_CLOEXEC));
            waker = (int) Errno.check("eventfd", Epoll.eventfd.callForErrno(0, O_CLOEXEC | O_NONBLOCK));
            alarm = (int) Errno.check(
                    "timerfd_create", Epoll.timerfd_create.callForErrno(CLOCK_MONOTONIC, O_CLOEXEC | O_NONBLOCK));
            for (int counter : new int[] {waker, alarm}) {
                add(counter, _ -> Syscalls.drainCounter(counter, scratch.address()));
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public TcpSocket connect(InetSocketAddress address, @Nullable InetSocketAddress from) throws IOException {
        return LinuxSocket.dial(address, from);
    }

    @Override
    public TcpListener listen(InetSocketAddress address) throws IOException {
        return LinuxListener.open(address);
    }

    @Override
    public void watch(int descriptor) throws IOException {
        add(descriptor, IGNORE);
    }

    void add(int descriptor, Ready ready) throws IOException {
        // Growing comes first, or running out of memory would leave a descriptor that is ready and has no owner.
        if (descriptor >= owners.length) {
            owners = Arrays.copyOf(owners, 2 * descriptor);
        }
        Errno.check(
                "epoll_ctl",
                Epoll.epoll_ctl.callForErrno(epoll, EPOLL_CTL_ADD, descriptor, event(descriptor, EPOLLIN)));
        owners[descriptor] = ready;
    }

    void modify(int descriptor, int events) {
        control(EPOLL_CTL_MOD, descriptor, events);
    }

    void remove(int descriptor) {
        control(EPOLL_CTL_DEL, descriptor, 0);
        owners[descriptor] = null;
    }

    @Override
    public void poll(int timeoutMillis) throws IOException {
        int count = Syscalls.epollWait(epoll, events.address(), BATCH, timeoutMillis);
        if (count < 0) {
            // A signal is the usual cause, so only a second failure counts.
            count = (int) Errno.check("epoll_wait", Epoll.epoll_wait.callForErrno(epoll, events.address(), BATCH, 0));
        }
        for (int i = 0; i < count && isOpen(); i++) {
            long event = events.address() + (long) i * epoll_event.SIZE;
            Ready owner = owners[RawMemory.getInt(epoll_event.data.in(event))];
            if (owner != null) {
                owner.onReady((epoll_event.events.get(event) & EPOLLOUT) != 0);
            }
        }
    }

    /// Synchronized with [#close], or it could write to whatever took the descriptor's number next.
    @Override
    public synchronized void wake() {
        if (waker >= 0) {
            Syscalls.addToCounter(waker, one.address());
        }
    }

    @Override
    public int descriptor() {
        return epoll;
    }

    @Override
    public void setAlarm(long nanos) {
        if (!isOpen()) {
            return;
        }
        scratch.fill((byte) 0);
        itimerspec.it_value$tv_sec.set(scratch.address(), nanos / 1_000_000_000);
        itimerspec.it_value$tv_nsec.set(scratch.address(), nanos % 1_000_000_000);
        Syscalls.setTimer(alarm, scratch.address());
    }

    @Override
    public synchronized void close() {
        for (int descriptor : new int[] {alarm, waker, epoll}) {
            if (descriptor >= 0) {
                Libc.close.call(descriptor);
            }
        }
        epoll = -1;
        waker = -1;
        alarm = -1;
        blocks.free();
    }

    private boolean isOpen() {
        return epoll >= 0;
    }

    private void control(int operation, int descriptor, int wanted) {
        Syscalls.epollCtl(epoll, operation, descriptor, event(descriptor, wanted));
    }

    /// A socket can outlive its poller, and then gets a null pointer for a call that fails anyway.
    private long event(int descriptor, int wanted) {
        if (!isOpen()) {
            return 0;
        }
        epoll_event.events.set(scratch.address(), wanted);
        RawMemory.setInt(epoll_event.data.in(scratch.address()), descriptor);
        return scratch.address();
    }
}
