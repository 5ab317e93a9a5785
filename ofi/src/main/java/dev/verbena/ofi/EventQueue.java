package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.EINTR;
import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;
import static dev.verbena.ofi.binding.Constants.FI_CONNECTED;
import static dev.verbena.ofi.binding.Constants.FI_CONNREQ;
import static dev.verbena.ofi.binding.Constants.FI_EAVAIL;
import static dev.verbena.ofi.binding.Constants.FI_SHUTDOWN;

import dev.verbena.ffi.Countdown;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Structs.fi_eq_cm_entry;
import dev.verbena.ofi.binding.Structs.fi_eq_err_entry;
import dev.verbena.ofi.binding.Tables.fi_ops_eq;
import dev.verbena.ofi.binding.Tables.fi_ops_fabric;
import dev.verbena.ofi.binding.Tables.fid_eq;
import dev.verbena.ofi.binding.Tables.fid_fabric;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/// Where MSG endpoints and their listeners report connections. Thread-safe.
@SuppressWarnings("exports")
public final class EventQueue implements AutoCloseable {
    private static final int ENTRY_ROOM = 1024;

    /// Clients that keep coming must not keep the queue from closing.
    private static final int MOST_READS_AT_CLOSE = 4096;

    final OfiFabric fabric;
    final long queue;
    final Lifetime lifetime;
    final Map<Long, MsgEndpoint> endpoints = new ConcurrentHashMap<>();
    final Map<Long, PassiveEndpoint> listeners = new ConcurrentHashMap<>();

    private final Waiting waiting;

    /// One thread reads at a time, because an error's data is valid only until the next read.
    private final ReentrantLock reading = new ReentrantLock();

    EventQueue(OfiFabric fabric, Waiting waiting, long queue) {
        this.fabric = fabric;
        this.waiting = waiting;
        this.queue = queue;
        lifetime = new Lifetime("event queue", () -> {
            rejectUnread();
            listeners.keySet().forEach(Fids::close);
            Fids.close(queue);
        });
        lifetime.dependOn(fabric.lifetime, this::close);
    }

    /// Returns the next event, or null if none was ready. Never sleeps.
    ///
    /// Only [#arm] says that the queue is empty: an event that was for a closed object gives null too.
    ///
    /// @throws OfiException for an error that concerns no endpoint
    public @Nullable Event poll() {
        return read(0);
    }

    /// Like [#poll], but waits until the time is up or the thread is interrupted. The interrupt status is kept.
    public @Nullable Event await(Duration timeout) {
        long start = System.nanoTime();
        Event event = poll();
        for (long left = Countdown.left(start, timeout);
                event == null && left > 0;
                left = Countdown.left(start, timeout)) {
            if (waiting == Waiting.POLL) {
                Countdown.nap(start, left);
            }
            event = read(waiting == Waiting.POLL ? 0 : Countdown.sleepMillis(left));
        }
        return event;
    }

    /// Returns a descriptor to sleep on after [#arm]. Never read or close it.
    public int descriptor() {
        waiting.requireDescriptor();
        return lifetime.holding(() -> Fids.waitDescriptor(queue));
    }

    /// Returns true if the [#descriptor] will turn readable when there is work, and false if there is work now.
    public boolean arm() {
        waiting.requireDescriptor();
        try (Scratch scratch = new Scratch()) {
            return lifetime.holding(() -> Fids.maySleep(fi_ops_fabric.trywait.call(
                    fid_fabric.ops.get(fabric.fabric), fabric.fabric, scratch.int64(queue), 1)));
        }
    }

    /// Closes the queue with its endpoints and listeners.
    @Override
    public void close() {
        lifetime.close();
    }

    private @Nullable Event read(int timeoutMillis) {
        lifetime.retain();
        if (!reading.tryLock()) {
            lifetime.release();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(timeoutMillis, 1)));
            return null;
        }
        try (Scratch scratch = new Scratch()) {
            long table = fid_eq.ops.get(queue);
            long type = scratch.int32(0);
            long entry = scratch.allocate(ENTRY_ROOM);
            long size = timeoutMillis == 0
                    ? fi_ops_eq.read.call(table, queue, type, entry, ENTRY_ROOM, 0)
                    : fi_ops_eq.sread.call(table, queue, type, entry, ENTRY_ROOM, timeoutMillis, 0);
            if (size == -EAGAIN || size == -EINTR || size == -ETIMEDOUT) {
                return null;
            }
            if (size == -FI_EAVAIL) {
                return readError(scratch);
            }
            return decode(RawMemory.getInt(type), entry, OfiException.check("fi_eq_read", size));
        } finally {
            reading.unlock();
            lifetime.release();
        }
    }

    /// A provider frees its unread events, but not the connections that they stand for.
    ///
    /// tcp takes a client in one read and reports it in the next, so one empty read proves nothing.
    private void rejectUnread() {
        try (Scratch scratch = new Scratch()) {
            long table = fid_eq.ops.get(queue);
            long type = scratch.int32(0);
            long entry = scratch.allocate(ENTRY_ROOM);
            for (int reads = 0, empty = 0; !listeners.isEmpty() && empty < 2 && reads < MOST_READS_AT_CLOSE; reads++) {
                long size = fi_ops_eq.read.call(table, queue, type, entry, ENTRY_ROOM, 0);
                if (size == -FI_EAVAIL) {
                    size = fi_ops_eq.readerr.call(table, queue, scratch.allocate(fi_eq_err_entry.ROOM), 0);
                } else if (size > 0) {
                    // The listeners have closed, so decoding a connection request rejects it.
                    decode(RawMemory.getInt(type), entry, size);
                }
                empty = size > 0 ? 0 : empty + 1;
            }
        }
    }

    /// An event of an object that has since closed gives null.
    private @Nullable Event decode(int type, long entry, long size) {
        long object = fi_eq_cm_entry.fid.get(entry);
        byte[] data =
                RawMemory.getBytes(fi_eq_cm_entry.data.in(entry), Math.max(0, size - fi_eq_cm_entry.data.offset()));
        if (type == FI_CONNREQ) {
            FabricInfo info = new FabricInfo(fi_eq_cm_entry.info.get(entry), Set.of());
            PassiveEndpoint listener = listeners.get(object);
            return listener == null ? null : listener.receive(info, data);
        }
        MsgEndpoint endpoint = endpoints.get(object);
        if (endpoint != null && type == FI_CONNECTED) {
            endpoint.connected();
            // The acceptor is sent no data, though tcp 2.x reports some.
            return new Event.Connected(endpoint, endpoint.isAcceptor() ? new byte[0] : data);
        }
        if (endpoint != null && type == FI_SHUTDOWN) {
            endpoint.disconnected();
            return new Event.Disconnected(endpoint);
        }
        return null;
    }

    private @Nullable Event readError(Scratch scratch) {
        long entry = scratch.allocate(fi_eq_err_entry.ROOM);
        long status = fi_ops_eq.readerr.call(fid_eq.ops.get(queue), queue, entry, 0);
        // Another thread may have closed the endpoint since, which takes its errors out of the queue.
        if (status == -EAGAIN || OfiException.check("fi_eq_readerr", status) == 0) {
            return null;
        }
        OfiException cause = OfiException.of("the connection", fi_eq_err_entry.err.getInt(entry), "");
        MsgEndpoint endpoint = endpoints.get(fi_eq_err_entry.fid.get(entry));
        if (endpoint == null) {
            throw cause;
        }
        long data = fi_eq_err_entry.err_data.get(entry);
        endpoint.disconnected();
        return new Event.Failed(
                endpoint, cause, RawMemory.getBytes(data, data == 0 ? 0 : fi_eq_err_entry.err_data_size.get(entry)));
    }
}
