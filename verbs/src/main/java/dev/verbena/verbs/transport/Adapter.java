package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.verbs.AsyncEvent;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.GpuRegions;
import dev.verbena.verbs.internal.Internals;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/// One device of a fabric, with the protection domain that all of the fabric's memory is registered in.
public final class Adapter implements Device {
    /// A region's registration for local use, or a shared range.
    public static final class Registered implements Registration, Export {
        public final MemoryRegion region;

        public Registered(MemoryRegion region) {
            this.region = region;
        }

        @Override
        public boolean isOpen() {
            return Internals.get().handleOf(region).lifetime().isOpen();
        }

        @Override
        public byte[] descriptor() {
            RemoteBuffer remote = region.remote();
            return new Encoder().int64(remote.address()).int32(remote.key()).toBytes();
        }

        @Override
        public void close() {
            region.close();
        }
    }

    /// A peer's shared range. The engine checks its bounds here, and the peer's adapter there.
    record Remote(RemoteBuffer buffer) implements MemoryLink.RemoteKey {
        static Remote decode(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            return new Remote(new RemoteBuffer(in.int64(), in.int32(), Long.MAX_VALUE));
        }
    }

    public final VerbsDevice device;
    public final DeviceAttributes limits;
    public final ProtectionDomain domain;

    /// Any worker may take the event that is about another's queue pair.
    private final Map<QueuePair, AsyncEvent> failures = new WeakHashMap<>();

    private @Nullable AsyncEvent fatal;

    Adapter(VerbsDevice device) {
        this.device = device;
        limits = device.attributes();
        domain = device.openProtectionDomain();
    }

    /// Returns all that a peer can be allowed to do.
    MemoryAccess[] fullAccess() {
        return limits.hasAtomics()
                ? new MemoryAccess[] {MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC}
                : new MemoryAccess[] {MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE};
    }

    /// Returns what this side's own operations need of a region.
    public static MemoryAccess[] localAccess(Memory memory) {
        boolean readOnly = memory.gpu() == null && memory.segment().isReadOnly();
        return readOnly ? new MemoryAccess[0] : new MemoryAccess[] {MemoryAccess.LOCAL_WRITE};
    }

    /// Returns the asynchronous event that says why a queue pair failed, if there was one.
    synchronized @Nullable AsyncEvent failureOf(QueuePair pair) {
        try {
            for (AsyncEvent event; (event = device.awaitEvent(Duration.ZERO)) != null; ) {
                note(event);
            }
        } catch (VerbsException unreadable) {
            // The caller still has its own symptom to report.
        }
        return failures.getOrDefault(pair, fatal);
    }

    private void note(AsyncEvent event) {
        switch (event.type()) {
            case QUEUE_PAIR_FATAL, QUEUE_PAIR_REQUEST_ERROR, QUEUE_PAIR_ACCESS_ERROR ->
                event.queuePair().ifPresent(pair -> failures.putIfAbsent(pair, event));
            case DEVICE_FATAL -> fatal = event;
            default -> {}
        }
    }

    MemoryRegion regionOf(Memory memory) {
        return ((Registered) memory.registration(this)).region;
    }

    @Override
    public String name() {
        return device.info().name();
    }

    @Override
    public boolean pins() {
        return true;
    }

    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public boolean reachesGpus() {
        return true;
    }

    @Override
    public Registration register(Memory memory) {
        return new Registered(pin(memory, 0, memory.size(), localAccess(memory)));
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        return new Registered(
                access == Access.READ
                        ? pin(memory, offset, length, MemoryAccess.REMOTE_READ)
                        : pin(memory, offset, length, fullAccess()));
    }

    /// Registers a range. The engine frees the memory only after the result is closed.
    public MemoryRegion pin(Memory memory, long offset, long length, MemoryAccess... access) {
        GpuRange gpu = memory.gpu();
        try {
            return gpu != null
                    ? GpuRegions.register(domain, gpu, offset, length, access)
                    : domain.registerKeptAliveByCaller(memory.segment().asSlice(offset, length), () -> {}, access);
        } catch (VerbsException e) {
            throw new TransportException(TransportException.Kind.RESOURCE, requireNonNull(e.getMessage()), e);
        }
    }
}
