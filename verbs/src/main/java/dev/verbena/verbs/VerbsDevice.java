package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ffi.libc.Errno.ENODATA;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.binding.VerbsStructs.ibv_async_event;
import dev.verbena.verbs.binding.VerbsStructs.ibv_device_attr_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_gid_entry;
import dev.verbena.verbs.binding.VerbsStructs.ibv_port_attr;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Context;
import dev.verbena.verbs.internal.LibraryQueues;
import dev.verbena.verbs.internal.QueueProvider;
import dev.verbena.verbs.internal.VendorResource;
import dev.verbena.verbs.internal.Waiter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// An open RDMA device. Thread-safe. Closing it closes all that was opened on it.
@SuppressWarnings("exports")
public final class VerbsDevice implements AutoCloseable {
    final long context;
    final Lifetime lifetime;

    /// The queues that an event can be about, by address.
    final Map<Long, Object> queues = new ConcurrentHashMap<>();

    /// What vendors' modules keep for this device, by type.
    final Map<Class<?>, Object> vendors = new ConcurrentHashMap<>();

    /// Replaced only before the device is handed to its user.
    volatile QueueProvider provider;

    /// Whether the context is librdmacm's, and so outlives this and may have other users.
    final boolean shared;

    /// Whether the provider takes memory from Java code.
    volatile boolean hasRingAllocator;

    private final DeviceInfo info;
    private final Waiter events;

    VerbsDevice(long context, boolean shared, Runnable release) {
        this.context = context;
        this.shared = shared;
        provider = new LibraryQueues(new Context(context));
        info = new DeviceInfo(ibv_context.device.get(context));
        Waiter waiter = Waiter.orElse(ibv_context.async_fd.getInt(context), release);
        events = waiter;
        lifetime = new Lifetime("device", () -> {
            waiter.close();
            release.run();
            for (Object kept : vendors.values()) {
                if (kept instanceof VendorResource resource) {
                    resource.free();
                }
            }
        });
    }

    public DeviceInfo info() {
        return info;
    }

    public DeviceAttributes attributes() {
        return lifetime.holding(() -> new DeviceAttributes(struct -> {
            long status = new Context(context)
                    .callExtended(verbs_context.query_device_ex, context, 0, struct, ibv_device_attr_ex.PREFIX);
            if (Math.abs(status) == EOPNOTSUPP || Math.abs(status) == ENOSYS) {
                Calls.run(Ibverbs.ibv_query_device, context, struct);
            } else {
                Calls.check("ibv_query_device_ex", status);
            }
        }));
    }

    /// Queries a port. They count from 1.
    public PortAttributes port(int number) {
        checkedPort(number);
        return query(ibv_port_attr.ROOM, struct -> {
            Calls.run(Ibverbs.ibv_query_port, context, number, struct);
            return new PortAttributes(number, struct);
        });
    }

    /// Returns the rows of a port's GID table that are in use, less any that is being removed or that a container
    /// may not read.
    public List<GidEntry> gids(int port) {
        return IntStream.range(0, port(port).gidTableSize())
                .mapToObj(index -> gidIfReadable(port, index))
                .flatMap(Optional::stream)
                .toList();
    }

    /// Returns a row of a port's GID table, or nothing if it is not in use.
    public Optional<GidEntry> gid(int port, int index) {
        checkedPort(port);
        return query(ibv_gid_entry.SIZE, struct -> {
            ibv_gid_entry.gid_type.set(struct, -1);
            long status = Ibverbs.ibv_query_gid_ex.exists()
                    ? Calls.attempt(Ibverbs.ibv_query_gid_ex, context, port, index, struct, 0, ibv_gid_entry.SIZE)
                    : EOPNOTSUPP;
            if (Math.abs(status) == EOPNOTSUPP) {
                status = Calls.attempt(Ibverbs.ibv_query_gid, context, port, index, ibv_gid_entry.gid.in(struct));
            }
            if (Math.abs(status) == ENODATA) {
                return Optional.empty();
            }
            Calls.check("ibv_query_gid", status);
            return Optional.of(new GidEntry(index, struct))
                    .filter(entry -> entry.gid().low() != 0 || entry.gid().high() != 0);
        });
    }

    public int partitionKey(int port, int index) {
        return query(Integer.BYTES, result -> {
            Calls.run(Ibverbs.ibv_query_pkey, context, checkedPort(port), index, result);
            return Integer.reverseBytes(RawMemory.getInt(result)) >>> 16;
        });
    }

    /// Returns how many interrupt vectors completion queues can be spread over.
    public int completionVectors() {
        return lifetime.holding(() -> ibv_context.num_comp_vectors.getInt(context));
    }

    public ProtectionDomain openProtectionDomain() {
        return lifetime.holding(() ->
                new ProtectionDomain(this, attributes().maxRegionSize(), Calls.create(Ibverbs.ibv_alloc_pd, context)));
    }

    public CompletionChannel openCompletionChannel() {
        return lifetime.holding(() -> new CompletionChannel(this, provider.openChannel()));
    }

    /// Begins to describe a completion queue.
    ///
    /// @param size at least as many completions as can be waiting in it. Overrunning it is fatal to it.
    public CompletionQueue.Builder completionQueue(int size) {
        return new CompletionQueue.Builder(this, size);
    }

    /// Waits for an asynchronous event. A timeout of zero only looks.
    ///
    /// @return null if none came
    public @Nullable AsyncEvent awaitEvent(Duration timeout) {
        return events.await(lifetime, timeout, this::readEvent);
    }

    /// Makes the current or the next [#awaitEvent] return.
    public void wakeUp() {
        events.wakeUp(lifetime);
    }

    /// Returns a descriptor that is readable while an event waits. Never read or close it.
    public int descriptor() {
        return lifetime.holding(events::descriptor);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return info.name();
    }

    /// The library takes 8 bits, and would cut a larger number down to another port's.
    static int checkedPort(int number) {
        return Calls.inRange("a port's number", number, 1, 255);
    }

    private Optional<GidEntry> gidIfReadable(int port, int index) {
        try {
            return gid(port, index);
        } catch (VerbsException e) {
            if (e.errno() != EINVAL) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private <T> T query(int size, LongFunction<T> call) {
        try (Scratch scratch = new Scratch()) {
            return lifetime.holding(() -> call.apply(scratch.allocate(size)));
        }
    }

    /// Destroying a queue waits for its events to be acknowledged, so the look-up comes before that.
    private @Nullable AsyncEvent readEvent() {
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(ibv_async_event.SIZE);
            long status = Calls.attempt(Ibverbs.ibv_get_async_event, context, struct);
            if (status == -EAGAIN) {
                return null;
            }
            Calls.check("ibv_get_async_event", status);
            long element = ibv_async_event.element.get(struct);
            Object queue = queues.get(element);
            Ibverbs.ibv_ack_async_event.call(struct);
            return new AsyncEvent(ibv_async_event.event_type.getInt(struct), queue, (int) element);
        }
    }
}
