package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_PS_TCP;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_PS_UDP;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.Rdmacm.rdma_cm_event;
import dev.verbena.verbs.binding.Rdmacm.rdma_event_channel;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Waiter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Where the connection manager reports on identifiers. Thread-safe. Closing it closes its identifiers.
@SuppressWarnings("exports")
public final class CmChannel implements AutoCloseable {
    final long channel;
    final Lifetime lifetime;

    /// By address. Guarded by [ConnectionManager#LOCK].
    final Map<Long, CmId> ids = new HashMap<>();

    private final Waiter waiter;

    private CmChannel(long channel) {
        this.channel = channel;
        Runnable destroy = () -> Rdmacm.rdma_destroy_event_channel.call(channel);
        Waiter made = Waiter.orElse(rdma_event_channel.fd.getInt(channel), destroy);
        waiter = made;
        lifetime = new Lifetime("event channel", () -> {
            made.close();
            destroy.run();
        });
    }

    /// Opens a channel, and loads librdmacm.
    public static CmChannel open() {
        Verbs.load();
        long channel = SignalGuard.around(() -> Calls.attempt(Rdmacm.rdma_create_event_channel));
        if (channel < 0) {
            throw Calls.failure(
                    "rdma_create_event_channel",
                    channel,
                    "; it needs an RDMA device, and /dev/infiniband/rdma_cm from the rdma_ucm module");
        }
        return new CmChannel(channel);
    }

    /// Opens an identifier, which is like a socket.
    ///
    /// @param type `RC`, or `UD` to look up a datagram service
    public CmId openId(QueuePair.Type type) {
        if (type != QueuePair.Type.RC && type != QueuePair.Type.UD) {
            throw new IllegalArgumentException(
                    "the connection manager serves RC and UD; connect " + type + " queue pairs by hand");
        }
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            return lifetime.holding(() -> {
                synchronized (ConnectionManager.LOCK) {
                    Calls.run(
                            Rdmacm.rdma_create_id,
                            channel,
                            result,
                            0,
                            type == QueuePair.Type.RC ? RDMA_PS_TCP : RDMA_PS_UDP);
                    return new CmId(this, RawMemory.getLong(result), type);
                }
            });
        }
    }

    /// Waits for an event. A timeout of zero only looks.
    ///
    /// @return null if none came
    public @Nullable CmEvent await(Duration timeout) {
        return waiter.await(lifetime, timeout, this::read);
    }

    /// Waits for an event that must be of one type.
    ///
    /// @throws VerbsException naming the event that came instead, or the timeout
    public CmEvent expect(CmEvent.Type type, Duration timeout) {
        CmEvent event = await(timeout);
        if (event == null) {
            throw new VerbsException(ETIMEDOUT, "no " + type + " came within " + timeout.toMillis() + " ms");
        }
        if (event.type() != type) {
            throw new VerbsException(event.errno(), "expected " + type + ", but got " + event);
        }
        return event;
    }

    /// Makes the current or the next [#await] return.
    public void wakeUp() {
        waiter.wakeUp(lifetime);
    }

    /// Returns a descriptor that is readable while an event waits. Never read or close it.
    public int descriptor() {
        return lifetime.holding(waiter::descriptor);
    }

    /// Closes the channel with its identifiers.
    @Override
    public void close() {
        wakeUp();
        lifetime.close();
        List<CmId> open;
        synchronized (ConnectionManager.LOCK) {
            open = List.copyOf(ids.values());
        }
        open.forEach(CmId::close);
    }

    /// Destroying an identifier waits for its events to be acknowledged, so no user code runs before that.
    private @Nullable CmEvent read() {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            synchronized (ConnectionManager.LOCK) {
                long status = lifetime.isOpen() ? Calls.attempt(Rdmacm.rdma_get_cm_event, channel, result) : -EAGAIN;
                if (status == -EAGAIN) {
                    return null;
                }
                Calls.check("rdma_get_cm_event", status);
                long event = RawMemory.getLong(result);
                try {
                    CmId listener = ids.get(rdma_cm_event.listen_id.get(event));
                    long address = rdma_cm_event.id.get(event);
                    CmId id = listener != null ? new CmId(this, address, listener.type) : ids.get(address);
                    return new CmEvent(requireNonNull(id), listener, event);
                } finally {
                    Rdmacm.rdma_ack_cm_event.call(event);
                }
            }
        }
    }
}
