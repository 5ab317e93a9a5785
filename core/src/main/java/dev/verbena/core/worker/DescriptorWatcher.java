package dev.verbena.core.worker;

import static dev.verbena.ffi.libc.Epoll.EPOLLIN;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_ADD;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_MOD;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.epoll_event;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// One thread for the whole process, which waits on descriptors for virtual threads. A native wait of their own
/// would hold their carriers.
final class DescriptorWatcher {
    private static final int EPOLLONESHOT = 1 << 30;
    private static final int BATCH = 256;
    private static volatile @Nullable DescriptorWatcher instance;

    private final int epoll;
    private final Map<Integer, Thread> parked = new ConcurrentHashMap<>();

    private DescriptorWatcher() throws IOException {
        epoll = (int) Errno.check("epoll_create1", Epoll.epoll_create1.callForErrno(Libc.O_CLOEXEC));
        Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name("verbena-watcher")
                .start(this::run);
    }

    /// Parks until a descriptor is readable. As with any park, it may return sooner.
    static void park(int descriptor, long nanos) throws IOException {
        DescriptorWatcher watcher = instance;
        (watcher != null ? watcher : start()).parkOn(descriptor, nanos);
    }

    private static synchronized DescriptorWatcher start() throws IOException {
        DescriptorWatcher watcher = instance != null ? instance : new DescriptorWatcher();
        instance = watcher;
        return watcher;
    }

    /// Closing a descriptor takes it out of the set, so nothing else needs to.
    private void parkOn(int descriptor, long nanos) throws IOException {
        parked.put(descriptor, Thread.currentThread());
        try {
            try (Arena arena = Arena.ofConfined()) {
                long event = arena.allocate(epoll_event.SIZE, 8).address();
                epoll_event.events.set(event, EPOLLIN | EPOLLONESHOT);
                RawMemory.setInt(epoll_event.data.in(event), descriptor);
                if (Epoll.epoll_ctl.callForErrno(epoll, EPOLL_CTL_MOD, descriptor, event) < 0) {
                    Errno.check("epoll_ctl", Epoll.epoll_ctl.callForErrno(epoll, EPOLL_CTL_ADD, descriptor, event));
                }
            }
            LockSupport.parkNanos(nanos);
        } finally {
            parked.remove(descriptor);
        }
    }

    private void run() {
        long events =
                Arena.global().allocate((long) BATCH * epoll_event.SIZE, 8).address();
        while (true) {
            try {
                long count = Epoll.epoll_wait.callForErrno(epoll, events, BATCH, -1);
                for (long i = 0; i < count; i++) {
                    LockSupport.unpark(
                            parked.get(RawMemory.getInt(epoll_event.data.in(events + i * epoll_event.SIZE))));
                }
            } catch (OutOfMemoryError full) {
                // An event may be lost, and nobody else would wake these threads.
                parked.values().forEach(LockSupport::unpark);
            }
        }
    }
}
