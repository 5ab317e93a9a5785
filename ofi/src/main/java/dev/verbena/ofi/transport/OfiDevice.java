package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.TransportException;
import dev.verbena.ofi.Domain;
import dev.verbena.ofi.MemoryAccess;
import dev.verbena.ofi.MemoryRegion;
import dev.verbena.ofi.OfiEndpoint;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.RemoteBuffer;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A domain as a place to register memory, or one endpoint's share of it where regions must be bound.
final class OfiDevice implements Device {
    /// A region's registration for local use, or a shared range.
    static final class Registered implements Registration, Export {
        final MemoryRegion region;
        private volatile boolean open = true;

        Registered(OfiDevice device, MemorySegment memory, MemoryAccess... access) {
            // The engine frees the memory only after it has closed this, with no operation in flight.
            region = device.domain.registerKeptAliveByCaller(memory, () -> open = false, access);
        }

        @Override
        public boolean isOpen() {
            return open;
        }

        @Override
        public byte[] descriptor() {
            RemoteBuffer remote = region.remote();
            return new Encoder()
                    .int64(remote.address())
                    .int64(remote.key())
                    .int64(remote.size())
                    .toBytes();
        }

        @Override
        public void close() {
            region.close();
        }
    }

    /// A peer's shared range.
    record Remote(RemoteBuffer buffer) implements MemoryLink.RemoteKey {
        static Remote decode(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            return new Remote(new RemoteBuffer(in.int64(), in.int64(), in.int64()));
        }
    }

    final Domain domain;
    private final ProviderTraits traits;
    private final @Nullable Supplier<OfiEndpoint> endpoint;

    OfiDevice(Domain domain, ProviderTraits traits, @Nullable Supplier<OfiEndpoint> endpoint) {
        this.domain = domain;
        this.traits = traits;
        this.endpoint = endpoint;
    }

    /// Returns the device that the users of one endpoint register with.
    OfiDevice forEndpoint(Supplier<OfiEndpoint> opened) {
        return domain.info().bindsRegionsToEndpoints() ? new OfiDevice(domain, traits, opened) : this;
    }

    MemoryRegion regionOf(Memory memory) {
        return ((Registered) memory.registration(this)).region;
    }

    @Override
    public String name() {
        return domain.info().domainName();
    }

    @Override
    public boolean pins() {
        return traits.hardware;
    }

    @Override
    public Revocation revocation() {
        return traits.revocation;
    }

    @Override
    public Registration register(Memory memory) {
        return register(memory.segment());
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        MemorySegment range = memory.segment().asSlice(offset, length);
        return access == Access.READ
                ? register(range, MemoryAccess.REMOTE_READ)
                : register(range, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE);
    }

    private Registered register(MemorySegment memory, MemoryAccess... access) {
        Registered registered = null;
        try {
            registered = new Registered(this, memory, access);
            if (endpoint != null) {
                registered.region.bind(endpoint.get());
            }
            return registered;
        } catch (OfiException e) {
            if (registered != null) {
                registered.close();
            }
            throw new TransportException(TransportException.Kind.RESOURCE, requireNonNull(e.getMessage()), e);
        }
    }
}
