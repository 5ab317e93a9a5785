package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.Memory;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import java.lang.foreign.MemorySegment;

/// One device of a fabric, with the protection domain that all of the fabric's memory is registered in.
final class Adapter implements Device {
    /// A region's registration for local use, or a shared range.
    private static final class Registered implements Registration, Export {
        final MemoryRegion region;
        private volatile boolean open = true;

        Registered(ProtectionDomain domain, MemorySegment memory, MemoryAccess... access) {
            try {
                // The engine frees the memory only after it has closed this.
                region = domain.registerKeptAliveByCaller(memory, () -> open = false, access);
            } catch (VerbsException e) {
                throw new TransportException(TransportException.Kind.RESOURCE, requireNonNull(e.getMessage()), e);
            }
        }

        @Override
        public boolean isOpen() {
            return open;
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
    record Remote(RemoteBuffer buffer) implements Link.RemoteKey {
        static Remote decode(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            return new Remote(new RemoteBuffer(in.int64(), in.int32(), Long.MAX_VALUE));
        }
    }

    final VerbsDevice device;
    final DeviceAttributes limits;
    final ProtectionDomain domain;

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

    MemoryRegion regionOf(Memory memory) {
        return ((Registered) memory.registration(this)).region;
    }

    @Override
    public String name() {
        return device.info().name();
    }

    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public Registration register(Memory memory) {
        return new Registered(domain, memory.segment(), MemoryAccess.LOCAL_WRITE);
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        MemorySegment range = memory.segment().asSlice(offset, length);
        return access == Access.READ
                ? new Registered(domain, range, MemoryAccess.REMOTE_READ)
                : new Registered(domain, range, fullAccess());
    }
}
