package dev.verbena.verbs.internal;

import dev.verbena.spi.GpuRange;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import java.util.function.Supplier;

/// Registers a GPU's memory: as a dmabuf where that works, and otherwise as peer memory.
public final class GpuRegions {
    private GpuRegions() {}

    public static MemoryRegion register(
            ProtectionDomain domain, GpuRange range, long offset, long length, MemoryAccess... access) {
        return byEitherRoute(
                range,
                () -> domain.registerDmabuf(range.dmabuf(), offset, length, range.address() + offset, access),
                () -> Internals.get().registerPeerMemory(domain, range.address() + offset, length, access));
    }

    /// Only trying tells whether the kernel takes a dmabuf.
    public static <T> T byEitherRoute(GpuRange range, Supplier<T> asDmabuf, Supplier<T> asPeerMemory) {
        String first = "the GPU's driver gives no dmabuf";
        if (range.dmabuf() != GpuRange.NO_DMABUF) {
            try {
                return asDmabuf.get();
            } catch (VerbsException e) {
                first = e.getMessage();
            }
        }
        try {
            return asPeerMemory.get();
        } catch (VerbsException e) {
            throw new VerbsException(
                    e.errno(),
                    "the adapter cannot reach the GPU's memory (" + first + "; " + e.getMessage()
                            + "); use NVIDIA's open kernel modules, or load nvidia-peermem");
        }
    }
}
