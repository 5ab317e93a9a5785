package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_ADD;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_DEL;
import static dev.verbena.ffi.libc.Epoll.EPOLL_CTL_MOD;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ofi.binding.Constants.FI_ETOOSMALL;
import static dev.verbena.ofi.binding.Constants.FI_GETWAIT;

import dev.verbena.ffi.CallTarget;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.epoll_event;
import dev.verbena.ffi.libc.Epoll.pollfd;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ofi.binding.Structs.fi_wait_pollfd;
import dev.verbena.ofi.binding.Tables.fi_ops;
import dev.verbena.ofi.binding.Tables.fid;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/// One descriptor for a completion queue that polls a set of them. Belongs to the queue's thread.
///
/// With `FI_WAIT_FD`, tcp 1.17 keeps its sockets in an epoll set, which adds a microsecond to every
/// message. So that queue is opened with `FI_WAIT_POLLFD`, and its sockets are put in an epoll set of
/// ours only while its user is one who sleeps.
final class PollSetMirror {
    private static final MethodHandle CONTROL = fi_ops.control.handle(false);
    private static final MethodHandle EPOLL_CTL = Epoll.epoll_ctl.handle();

    /// A user who polls this often without arming is spinning.
    private static final int POLLS_BEFORE_CLEARING = 10_000;

    private final NativeBlocks blocks;
    private final long queue;
    private final int epoll;
    private final CallTarget control = new CallTarget(fi_ops.control);
    private final MemorySegment request;
    private final MemorySegment event;
    private MemorySegment entries;

    /// What our set holds for each of the provider's entries. Events of 0 mean nothing.
    private int[] descriptors = new int[16];

    private int[] events = new int[16];
    private int count;
    private long generation;
    private int pollsSinceArming;

    PollSetMirror(long queue, NativeBlocks blocks) {
        this.queue = queue;
        this.blocks = blocks;
        request = blocks.allocate(fi_wait_pollfd.SIZE, Long.BYTES);
        event = blocks.allocate(epoll_event.SIZE, Long.BYTES);
        entries = blocks.allocate(16L * pollfd.SIZE, Long.BYTES);
        epoll = (int) OfiException.check("epoll_create1", Epoll.epoll_create1.callForErrno(O_CLOEXEC));
    }

    static boolean isWorthwhile(FabricInfo info) {
        return info.provider().equals("tcp") && Libfabric.version().equals("1.17");
    }

    int descriptor() {
        return epoll;
    }

    void polled() {
        if (count > 0 && ++pollsSinceArming > POLLS_BEFORE_CLEARING) {
            clear();
        }
    }

    /// Makes our set match the provider's. Call it after `fi_trywait`, which brings that one up to date.
    void update() {
        pollsSinceArming = 0;
        int size = fetch();
        // A descriptor's number may have been closed and reused, which only the generation tells.
        if (generation != fi_wait_pollfd.change_index.get(request.address()) || !holdsSameDescriptors(size)) {
            generation = fi_wait_pollfd.change_index.get(request.address());
            clear();
        }
        count = size;
        // Entry 0 serves the provider's own blocking poll, and stays readable for everyone else.
        for (int i = 1; i < size; i++) {
            descriptors[i] = pollfd.fd.getInt(entry(i));
            int wanted = descriptors[i] < 0 ? 0 : pollfd.events.getInt(entry(i));
            if (wanted != events[i]) {
                int operation = events[i] == 0 ? EPOLL_CTL_ADD : wanted == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
                if (change(operation, descriptors[i], wanted) < 0) {
                    throw OfiException.of("epoll_ctl", ENOMEM, "; check fs.epoll.max_user_watches");
                }
                events[i] = wanted;
            }
        }
    }

    void close() {
        Libc.close.call(epoll);
    }

    private boolean holdsSameDescriptors(int size) {
        boolean same = size == count;
        for (int i = 1; same && i < size; i++) {
            same = descriptors[i] == pollfd.fd.getInt(entry(i));
        }
        return same;
    }

    /// Removing a descriptor fails if it has been closed, which removed it already.
    private void clear() {
        for (int i = 1; i < count; i++) {
            if (events[i] != 0) {
                change(EPOLL_CTL_DEL, descriptors[i], 0);
                events[i] = 0;
            }
        }
        count = 0;
    }

    private int fetch() {
        while (true) {
            fi_wait_pollfd.nfds.set(request.address(), descriptors.length);
            fi_wait_pollfd.fd.set(request.address(), entries.address());
            int status;
            try {
                status =
                        (int) CONTROL.invokeExact(control.in(fid.ops.get(queue)), queue, FI_GETWAIT, request.address());
            } catch (Throwable t) {
                throw Downcalls.rethrow(t);
            }
            int size = fi_wait_pollfd.nfds.getInt(request.address());
            if (status != -FI_ETOOSMALL) {
                OfiException.check("fi_control(FI_GETWAIT)", status);
                return size;
            }
            entries = blocks.allocate(2L * size * pollfd.SIZE, Long.BYTES);
            descriptors = Arrays.copyOf(descriptors, 2 * size);
            events = Arrays.copyOf(events, 2 * size);
        }
    }

    private long entry(int index) {
        return entries.address() + (long) index * pollfd.SIZE;
    }

    /// `poll` and `epoll` give their events the same numbers.
    private int change(int operation, int descriptor, int wanted) {
        epoll_event.events.set(event.address(), wanted);
        try {
            return (int) EPOLL_CTL.invokeExact(epoll, operation, descriptor, event.address());
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }
}
