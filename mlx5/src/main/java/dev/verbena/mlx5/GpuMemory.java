package dev.verbena.mlx5;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.internal.DefaultCudaMemory;
import dev.verbena.ffi.Lifetime;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.internal.GpuRegions;
import dev.verbena.verbs.internal.Internals;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/// Memory on a GPU, for rings and for data. Java never touches it but through CUDA's copies. Thread-safe.
///
/// Closing it closes what it was registered as, and frees it once no device can reach it.
public final class GpuMemory implements AutoCloseable {
    private static final int RING_ALIGNMENT = 4096;

    private final DefaultCudaMemory memory;
    private final Lifetime lifetime;

    private GpuMemory(DefaultCudaMemory memory) {
        this.memory = memory;
        lifetime = memory.lifetime;
    }

    /// Returns a view of any CUDA memory, another library's included, for the verbs API. Closing one closes both.
    public static GpuMemory of(CudaMemory memory) {
        return new GpuMemory((DefaultCudaMemory) memory);
    }

    /// Returns the address for GPU kernels.
    public long address() {
        return memory.address();
    }

    public long size() {
        return memory.size();
    }

    /// Copies bytes to the GPU.
    public void write(long offset, byte[] bytes) {
        Gpu.translating(() -> {
            memory.write(offset, MemorySegment.ofArray(bytes));
            return this;
        });
    }

    /// Copies bytes from the GPU.
    public byte[] read(long offset, int length) {
        Objects.checkFromIndexSize(offset, length, size());
        return Gpu.translating(() -> {
            byte[] bytes = new byte[length];
            memory.read(offset, MemorySegment.ofArray(bytes));
            return bytes;
        });
    }

    /// Registers it for the verbs API, as a dmabuf if that works and otherwise as peer memory.
    public MemoryRegion register(ProtectionDomain domain, MemoryAccess... access) {
        return lifetime.holding(() -> {
            MemoryRegion region = GpuRegions.register(domain, memory.range(), 0, size(), access);
            Internals.get().handleOf(region).lifetime().dependOn(lifetime, region::close);
            return region;
        });
    }

    /// Makes it a region of the transport API, which every transport can read and write.
    public Region register(Fabric fabric) {
        return memory.register(fabric);
    }

    @Override
    public void close() {
        memory.close();
    }

    Umem registerUmem(Devx devx) {
        if (address() % RING_ALIGNMENT != 0) {
            throw new IllegalArgumentException("memory for rings must start on a page; take it from Gpu.allocate");
        }
        return lifetime.holding(() -> {
            Umem umem = GpuRegions.byEitherRoute(
                    memory.range(),
                    dmabuf -> Umem.register(
                            devx,
                            DeviceMemory.dmabuf(dmabuf.descriptor(), dmabuf.offset(), size()),
                            address(),
                            this::fill),
                    () -> Umem.register(
                            devx,
                            DeviceMemory.peerKeptAliveByCaller(address(), size(), () -> {}),
                            address(),
                            this::fill));
            umem.lifetime.dependOn(lifetime, umem::close);
            return umem;
        });
    }

    private void fill(long offset, long length, byte value) {
        Gpu.translating(() -> {
            memory.fill(offset, length, value);
            return this;
        });
    }
}
