package dev.verbena.verbs.transport;

import static dev.verbena.ffi.libc.Errno.EFAULT;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.EPERM;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.GpuRegions;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.ports.Neighbours;
import dev.verbena.verbs.ports.PortTable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One device of a fabric, with the protection domain that all of the fabric's memory is registered in.
public final class Adapter implements Device {
    /// A region's registration for local use, or a shared range.
    public static final class Registered implements Registration, Export {
        public final MemoryRegion region;

        private final boolean onGpu;

        public Registered(MemoryRegion region) {
            this(region, false);
        }

        private Registered(MemoryRegion region, boolean onGpu) {
            this.onGpu = onGpu;
            this.region = region;
        }

        @Override
        public boolean isOpen() {
            return Internals.get().handleOf(region).lifetime().isOpen();
        }

        @Override
        public byte[] descriptor() {
            RemoteBuffer remote = region.remote();
            return new Encoder()
                    .int64(remote.address())
                    .int32(remote.key())
                    .int8(onGpu ? 1 : 0)
                    .toBytes();
        }

        @Override
        public void close() {
            region.close();
        }
    }

    /// A peer's shared range. The engine checks its bounds here, and the peer's adapter there.
    record Remote(RemoteBuffer buffer, boolean onGpu) implements MemoryLink.RemoteKey {
        static Remote decode(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            return new Remote(new RemoteBuffer(in.int64(), in.int32(), Long.MAX_VALUE), in.int8() != 0);
        }
    }

    public final VerbsDevice device;
    public final DeviceAttributes limits;
    public final ProtectionDomain domain;

    final AdapterSettings settings;
    final PortTable ports;
    final AdapterEvents events;
    final Neighbours neighbours;

    /// The most inline data that is still worth asking the device for.
    volatile int inlineLimit = Integer.MAX_VALUE;

    private @Nullable ProbeMemory probes;

    Adapter(VerbsDevice device, AdapterSettings settings, RcProvider provider) {
        this.device = device;
        this.settings = settings;
        limits = device.attributes();
        domain = device.openProtectionDomain();
        ports = new PortTable(device, limits.portCount(), settings);
        events = new AdapterEvents(device, ports, provider);
        neighbours = new Neighbours(domain);
    }

    /// Registers with one ordering, or else the other. Old libraries have only the strict one, and some firmware
    /// only the relaxed one.
    static MemoryRegion preferring(
            boolean relaxed, Function<MemoryAccess[], MemoryRegion> register, MemoryAccess... access) {
        MemoryAccess[] loose = Stream.concat(Stream.of(access), Stream.of(MemoryAccess.RELAXED_ORDERING))
                .toArray(MemoryAccess[]::new);
        try {
            return register.apply(relaxed ? loose : access);
        } catch (VerbsException first) {
            if (first.errno() == ENOMEM || first.errno() == EPERM || first.errno() == EFAULT) {
                throw first;
            }
            try {
                return register.apply(relaxed ? access : loose);
            } catch (VerbsException second) {
                throw relaxed ? second : first;
            }
        }
    }

    synchronized ProbeMemory probes() {
        if (probes == null) {
            probes = ProbeMemory.on(domain);
        }
        return probes;
    }

    void close() {
        neighbours.close();
        events.close();
        device.close();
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
                        : pin(memory, offset, length, fullAccess()),
                memory.gpu() != null);
    }

    /// Registers a range. The engine frees the memory only after the result is closed.
    public MemoryRegion pin(Memory memory, long offset, long length, MemoryAccess... access) {
        GpuRange gpu = memory.gpu();
        try {
            return preferring(
                    settings.relaxedOrdering(),
                    rights -> gpu != null
                            ? GpuRegions.register(domain, gpu, offset, length, rights)
                            : domain.registerKeptAliveByCaller(
                                    memory.segment().asSlice(offset, length), () -> {}, rights),
                    access);
        } catch (VerbsException e) {
            boolean readOnly = gpu == null && memory.segment().isReadOnly() && e.errno() == EFAULT;
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    e.getMessage()
                            + (readOnly
                                    ? "; Linux before 6.2 cannot pin a read-only shared mapping, so copy it into a region"
                                    : ""),
                    e);
        }
    }
}
