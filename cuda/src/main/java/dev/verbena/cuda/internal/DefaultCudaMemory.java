package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_MEMORYTYPE_DEVICE;
import static dev.verbena.cuda.binding.Libcuda.CU_MEMORYTYPE_HOST;
import static dev.verbena.cuda.binding.Libcuda.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Pinnable;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/// A GPU's memory, ours or another library's.
public final class DefaultCudaMemory implements CudaMemory {
    public final Lifetime lifetime;
    final Extent extent;
    private final CudaRange range;

    private DefaultCudaMemory(CudaRange range, Runnable free) {
        this.range = range;
        extent = range.extent;
        lifetime = new Lifetime("GPU memory", () -> {
            range.close();
            free.run();
        });
    }

    static DefaultCudaMemory allocate(Context context, int ordinal, long size, long unit) {
        long whole = Math.ceilDiv(size, unit) * unit;
        try (Undo undo = new Undo()) {
            long base = context.get(Libcuda.cuMemAlloc_v2, unit == 1 ? size : whole + unit);
            undo.add(() -> context.cleanUp(Libcuda.cuMemFree_v2, base));
            makeSynchronous(context, base);
            Extent extent = new Extent(context, Math.ceilDiv(base, unit) * unit, size);
            extent.fillAndWait(0, whole, (byte) 0);
            return new DefaultCudaMemory(new CudaRange(extent, ordinal, false, base, null), undo.keep());
        }
    }

    public static DefaultCudaMemory wrap(long address, long size, Runnable released) {
        if (size < 1 || address < 0 || address + size < 0) {
            throw new IllegalArgumentException("GPU memory needs an address and a positive size, not " + size);
        }
        Driver.require();
        Pointer first = Pointer.at(address);
        if (first.type() != CU_MEMORYTYPE_DEVICE && !first.managed()) {
            throw new IllegalArgumentException(
                    first.type() == CU_MEMORYTYPE_HOST
                            ? "this is pinned host memory; give it to Fabric.registerKeptAliveByCaller"
                            : "CUDA has no memory at 0x" + Long.toHexString(address) + "; pass a live device pointer");
        }
        Context context =
                first.context() != 0 ? Context.of(first.context()) : Context.primary(Driver.device(first.ordinal()));
        try (Undo undo = new Undo()) {
            undo.add(context::release);
            CudaRange range = describe(context, first, address, size);
            Runnable release = undo.keep();
            return new DefaultCudaMemory(range, () -> {
                release.run();
                released.run();
            });
        }
    }

    public GpuRange range() {
        return range;
    }

    @Override
    public long address() {
        return extent.address;
    }

    @Override
    public long size() {
        return extent.size;
    }

    @Override
    public int ordinal() {
        return range.ordinal();
    }

    @Override
    public void write(long offset, MemorySegment source) {
        retain(offset, source.byteSize());
        try {
            extent.context.bounce.write(extent, offset, source);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public void read(long offset, MemorySegment target) {
        retain(offset, target.byteSize());
        try {
            extent.context.bounce.read(extent, offset, target);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public void write(long offset, Region source, long sourceOffset, long length) {
        copy(offset, source, sourceOffset, length, true);
    }

    @Override
    public void read(long offset, Region target, long targetOffset, long length) {
        copy(offset, target, targetOffset, length, false);
    }

    @Override
    public void fill(long offset, long length, byte value) {
        retain(offset, length);
        try {
            extent.fillAndWait(offset, length, value);
        } finally {
            lifetime.release();
        }
    }

    @Override
    public Region register(Fabric fabric) {
        return ((GpuRange.Registrar) fabric).register(range, lifetime);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private void retain(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, size());
        lifetime.retain();
    }

    private void copy(long offset, Region host, long hostOffset, long length, boolean inward) {
        Lifetime other = ((Pinnable) host).lifetime();
        retain(offset, length);
        try {
            other.retain();
            try {
                long address = HostPins.addressIn(host, hostOffset, length, !inward, extent.context.device);
                extent.copyAndWait(offset, address, length, inward);
            } finally {
                other.release();
            }
        } finally {
            lifetime.release();
        }
    }

    /// Walks the allocations that a range lies in.
    private static CudaRange describe(Context context, Pointer first, long address, long size) {
        List<Pointer.Allocation> parts = new ArrayList<>();
        for (long at = address; at < address + size; at = parts.getLast().end()) {
            Pointer.Allocation part = Pointer.Allocation.around(context, at);
            if (part == null || part.end() <= at || !Pointer.at(at).equals(first)) {
                throw new IllegalArgumentException("only the first " + (at - address) + " of these " + size
                        + " bytes are one GPU's memory of one kind; check the size");
            }
            parts.add(part);
        }
        parts.forEach(part -> makeSynchronous(context, part.start()));
        String whyNoHandle = null;
        if (!first.hasIpc()) {
            whyNoHandle = "CUDA has IPC handles only for memory from cudaMalloc";
        } else if (!parts.equals(List.of(new Pointer.Allocation(address, size)))) {
            whyNoHandle = "an IPC handle opens a whole allocation, and the region is not one; wrap all of it, and share"
                    + " the part";
        }
        long[] seams =
                parts.stream().skip(1).mapToLong(part -> part.start() - address).toArray();
        return new CudaRange(
                new Extent(context, address, size, seams), first.ordinal(), first.managed(), address, whyNoHandle);
    }

    /// Sets `SYNC_MEMOPS` on an allocation. Without it, the user's `cudaMemcpy` may return before its bytes are where
    /// an adapter would see them. The result is ignored, because memory of the virtual memory API refuses the
    /// attribute.
    private static void makeSynchronous(Context context, long allocation) {
        try (Scratch scratch = new Scratch()) {
            var _ = context.attempt(
                    Libcuda.cuPointerSetAttribute, scratch.int32(1), CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, allocation);
        }
    }
}
