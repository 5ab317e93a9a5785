package dev.verbena.mlx5.transport;

import dev.verbena.Access;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.transport.Adapter;
import dev.verbena.verbs.transport.AdapterDriver;
import org.jspecify.annotations.Nullable;

/// One function of an adapter, as `gga` shares memory through it. Thread-safe.
final class GgaDevice implements Device {
    /// A shared range. Closing its region destroys its key first, which is what ends every alias.
    private static final class Exported implements Export {
        private final MemoryRegion region;
        private final byte[] descriptor;

        Exported(MemoryRegion region, byte[] descriptor) {
            this.region = region;
            this.descriptor = descriptor;
        }

        @Override
        public byte[] descriptor() {
            return descriptor;
        }

        @Override
        public void close() {
            region.close();
        }
    }

    /// A peer's range. A key that the firmware refused fails the operations on it, as it would on other transports.
    record Remote(
            long address,
            SharedKeys.@Nullable Key alias,
            @Nullable VerbsException refusal) implements MemoryLink.RemoteKey {
        int key() {
            if (alias == null) {
                throw MemoryLink.refusedAccess(refusal);
            }
            return alias.value();
        }

        @Override
        public void release() {
            if (alias != null) {
                alias.object().close();
            }
        }
    }

    private static final int MOST_INDEX = 0xFF_FFFF;

    final Adapter adapter;
    final int flushKeyIndex;
    private final SharedKeys keys;

    GgaDevice(Adapter adapter) {
        this.adapter = adapter;
        keys = new SharedKeys(adapter.domain);
        flushKeyIndex = keys.flushKey().index();
    }

    MemoryRegion regionOf(Memory memory) {
        return ((Adapter.Registered) memory.registration(this)).region;
    }

    Remote importKey(byte[] descriptor) {
        Decoder in = new Decoder(descriptor);
        long address = in.int64();
        int function = in.int16();
        int index = in.int32();
        byte[] secret = in.bytes();
        if (secret.length != SharedKeys.ACCESS_KEY_SIZE || (index & ~MOST_INDEX) != 0) {
            return new Remote(address, null, null);
        }
        try {
            return new Remote(address, keys.alias(function, index, secret), null);
        } catch (VerbsException e) {
            return new Remote(address, null, e);
        }
    }

    @Override
    public String name() {
        return adapter.name();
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
        return new Adapter.Registered(
                adapter.pin(memory, 0, memory.size(), keys.withOrdering(Adapter.localAccess(memory))));
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        boolean writable = access == Access.READ_WRITE;
        MemoryRegion region = adapter.pin(
                memory, offset, length, writable ? keys.withOrdering(MemoryAccess.LOCAL_WRITE) : keys.withOrdering());
        try {
            SharedKeys.Key key = keys.over(region, writable);
            byte[] descriptor = new Encoder()
                    .int64(region.remote().address())
                    .int16(keys.functionId())
                    .int32(key.index())
                    .bytes(keys.permit(key))
                    .toBytes();
            return new Exported(region, descriptor);
        } catch (VerbsException e) {
            region.close();
            throw AdapterDriver.translate(e);
        }
    }
}
