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
import dev.verbena.spi.Device.Revocation;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A domain as a place to register memory, or one endpoint's share of it where regions must be bound.
final class OfiDevice implements Device {
    /// A region's registration for local use, or a shared range.
    static final class Registered implements Registration, Export {
        final MemoryRegion region;
        private final boolean onGpu;
        private volatile boolean open = true;

        /// The engine frees the memory only after it has closed this, with no operation in flight.
        Registered(Domain domain, Memory memory, long offset, long length, MemoryAccess... access) {
            GpuRange gpu = memory.gpu();
            Runnable released = () -> open = false;
            onGpu = gpu != null;
            region = gpu == null
                    ? domain.registerKeptAliveByCaller(memory.segment().asSlice(offset, length), released, access)
                    : GpuRegions.register(
                            domain,
                            gpu,
                            offset,
                            length,
                            range -> domain.registerKeptAliveByCaller(range, released, access));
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
                    .int8(onGpu ? 1 : 0)
                    .toBytes();
        }

        @Override
        public void close() {
            region.close();
        }
    }

    /// A peer's shared range.
    record Remote(RemoteBuffer buffer, boolean onGpu) implements MemoryLink.RemoteKey {
        static Remote decode(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            return new Remote(new RemoteBuffer(in.int64(), in.int64(), in.int64()), in.int8() != 0);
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

    /// Returns whether the provider may reach GPUs at all. If a particular GPU's memory is out of reach, registering it
    /// fails with the reason.
    @Override
    public boolean reachesGpus() {
        return traits.mayReachGpus();
    }

    @Override
    public Revocation revocation() {
        return traits.revocation;
    }

    @Override
    public Registration register(Memory memory) {
        return register(memory, 0, memory.size());
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        return access == Access.READ
                ? register(memory, offset, length, MemoryAccess.REMOTE_READ)
                : register(memory, offset, length, MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE);
    }

    private Registered register(Memory memory, long offset, long length, MemoryAccess... access) {
        Registered registered = null;
        try {
            registered = new Registered(domain, memory, offset, length, access);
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
