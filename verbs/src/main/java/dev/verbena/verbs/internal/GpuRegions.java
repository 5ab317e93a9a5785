package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

import dev.verbena.spi.GpuRange;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import java.util.function.Function;
import java.util.function.Supplier;

/// Registers a GPU's memory: as a dmabuf where that works, and otherwise as peer memory.
public final class GpuRegions {
    private GpuRegions() {}

    public static MemoryRegion register(
            ProtectionDomain domain, GpuRange range, long offset, long length, MemoryAccess... access) {
        return byEitherRoute(
                range,
                dmabuf -> domain.registerDmabuf(
                        dmabuf.descriptor(), dmabuf.offset() + offset, length, range.address() + offset, access),
                () -> Internals.get().registerPeerMemory(domain, range.address() + offset, length, access));
    }

    /// Only trying tells whether the kernel takes a dmabuf.
    public static <T> T byEitherRoute(GpuRange range, Function<GpuRange.Dmabuf, T> asDmabuf, Supplier<T> asPeerMemory) {
        String obstacle = range.whyNoAdapter();
        if (obstacle != null) {
            throw new VerbsException(EOPNOTSUPP, "the adapter cannot reach the GPU's memory: " + obstacle);
        }
        GpuRange.Dmabuf dmabuf = range.dmabuf();
        String first = "the GPU's driver gives no dmabuf";
        if (dmabuf != null) {
            try {
                return asDmabuf.apply(dmabuf);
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
