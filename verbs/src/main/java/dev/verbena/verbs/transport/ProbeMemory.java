package dev.verbena.verbs.transport;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.RemoteBuffer;

/// The memory with which all of an adapter's links prove paths and make writes visible.
///
/// @param open any peer may read and write it, and nobody looks at it
/// @param landing takes what this side reads and does not want. It may be a byte of a share, so no peer can read
///     it.
record ProbeMemory(MemoryRegion open, MemoryRegion landing) {
    /// The largest MTU.
    private static final int SIZE = 4096;

    /// A read pushes earlier writes ahead of it only if it is strictly ordered.
    static ProbeMemory on(ProtectionDomain domain) {
        MemoryRegion open = Adapter.preferring(
                false, access -> domain.allocate(SIZE, access), MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE);
        try {
            return new ProbeMemory(
                    open, Adapter.preferring(false, access -> domain.allocate(SIZE, access), MemoryAccess.LOCAL_WRITE));
        } catch (RuntimeException e) {
            open.close();
            throw e;
        }
    }

    static RemoteBuffer decode(Decoder in) {
        return new RemoteBuffer(in.int64(), in.int32(), SIZE);
    }

    Encoder encode(Encoder out) {
        return out.int64(open.remote().address()).int32(open.remote().key());
    }
}
