package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Cuda.CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD;
import static dev.verbena.mlx5.binding.Cuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.mlx5.binding.Cuda;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.spi.GpuRange;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.GpuRegions;
import dev.verbena.verbs.internal.Internals;
import java.util.Objects;

/// Memory on a GPU, for rings and for data. Java never touches it but through CUDA's copies. Thread-safe.
///
/// Closing it closes what it was registered as, and frees it once no device can reach it.
public final class GpuMemory implements AutoCloseable {
    /// The GPU pins memory in pages of this size.
    private static final long PAGE = 64 << 10;

    private final Gpu gpu;
    private final GpuRange range;
    private final Lifetime lifetime;

    GpuMemory(Gpu gpu, long size) {
        this.gpu = gpu;
        long whole = Math.ceilDiv(size, PAGE) * PAGE;
        try (Scratch scratch = new Scratch();
                Undo undo = new Undo()) {
            long result = scratch.int64(0);
            gpu.call(Cuda.cuMemAlloc_v2, result, whole + PAGE);
            long allocation = RawMemory.getLong(result);
            undo.add(() -> gpu.call(Cuda.cuMemFree_v2, allocation));
            // Otherwise a copy may return before its bytes are where an adapter would see them.
            gpu.call(Cuda.cuPointerSetAttribute, scratch.int32(1), CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, allocation);
            long start = Math.ceilDiv(allocation, PAGE) * PAGE;
            range = new GpuRange(start, size, gpu.hasDmabuf ? export(gpu, start, whole, undo) : GpuRange.NO_DMABUF);
            fill(0, whole, (byte) 0);
            lifetime = new Lifetime("GPU memory", undo.keep());
        }
        lifetime.dependOn(gpu.lifetime, this::close);
    }

    /// Returns the address for GPU kernels.
    public long address() {
        return range.address();
    }

    public long size() {
        return range.size();
    }

    /// Copies bytes to the GPU.
    public void write(long offset, byte[] bytes) {
        Objects.checkFromIndexSize(offset, bytes.length, size());
        try (Scratch scratch = new Scratch()) {
            lifetime.holding(() -> {
                gpu.call(Cuda.cuMemcpyHtoD_v2, address() + offset, scratch.bytes(bytes), bytes.length);
                return this;
            });
        }
    }

    /// Copies bytes from the GPU.
    public byte[] read(long offset, int length) {
        Objects.checkFromIndexSize(offset, length, size());
        try (Scratch scratch = new Scratch()) {
            long copy = scratch.allocate(length);
            return lifetime.holding(() -> {
                gpu.call(Cuda.cuMemcpyDtoH_v2, copy, address() + offset, length);
                return RawMemory.getBytes(copy, length);
            });
        }
    }

    /// Registers it for the verbs API, as a dmabuf if that works and otherwise as peer memory.
    public MemoryRegion register(ProtectionDomain domain, MemoryAccess... access) {
        return lifetime.holding(() -> {
            MemoryRegion region = GpuRegions.register(domain, range, 0, size(), access);
            Internals.get().handleOf(region).lifetime().dependOn(lifetime, region::close);
            return region;
        });
    }

    /// Makes it a region of the transport API, which `verbs`, `mlx5` and `gga` can read and write.
    public Region register(Fabric fabric) {
        return ((GpuRange.Registrar) fabric).register(range, lifetime);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    Umem registerUmem(Devx devx) {
        return lifetime.holding(() -> {
            Umem umem = GpuRegions.byEitherRoute(
                    range,
                    () -> Umem.register(devx, DeviceMemory.dmabuf(range.dmabuf(), 0, size()), address(), this::fill),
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
        gpu.call(Cuda.cuMemsetD8_v2, address() + offset, Byte.toUnsignedInt(value), length);
        gpu.call(Cuda.cuCtxSynchronize);
    }

    /// A GPU can claim dmabufs under a kernel driver that has none.
    private static int export(Gpu gpu, long start, long size, Undo undo) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int32(0);
            gpu.call(Cuda.cuMemGetHandleForAddressRange, result, start, size, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0);
            int descriptor = RawMemory.getInt(result);
            undo.add(() -> Libc.close.call(descriptor));
            return descriptor;
        } catch (VerbsException refused) {
            return GpuRange.NO_DMABUF;
        }
    }
}
