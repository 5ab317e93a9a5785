package dev.verbena.cuda.internal;

import static dev.verbena.cuda.binding.Libcuda.CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD;

import dev.verbena.cuda.CudaException;
import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import org.jspecify.annotations.Nullable;

/// A GPU's memory, as transports see it.
final class CudaRange implements GpuRange {
    private static final long PAGE = Libc.getpagesize.call();

    final Extent extent;
    private final int ordinal;
    private final boolean managed;

    /// Where the allocation starts.
    private final long base;

    private final @Nullable String whyNoHandle;
    private boolean askedForDmabuf;
    private @Nullable Dmabuf dmabuf;

    CudaRange(Extent extent, int ordinal, boolean managed, long base, @Nullable String whyNoHandle) {
        this.extent = extent;
        this.ordinal = ordinal;
        this.managed = managed;
        this.base = base;
        this.whyNoHandle = whyNoHandle != null ? whyNoHandle : IpcMapping.obstacle();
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
        return ordinal;
    }

    @Override
    public @Nullable String whyNoAdapter() {
        return managed ? "it is managed memory, whose pages move; allocate it with cudaMalloc" : null;
    }

    /// A GPU can claim dmabufs under a kernel driver that has none, and some kinds of allocation have none.
    @Override
    public synchronized @Nullable Dmabuf dmabuf() {
        if (!askedForDmabuf && !managed && DefaultCudaDeviceInfo.hasDmabuf(extent.context.device)) {
            long start = address() & -PAGE;
            long length = Math.ceilDiv(address() + size() - start, PAGE) * PAGE;
            try {
                long descriptor = extent.context.get(
                        Libcuda.cuMemGetHandleForAddressRange, start, length, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0);
                dmabuf = new Dmabuf((int) descriptor, address() - start);
            } catch (CudaException refused) {
                System.getLogger("dev.verbena").log(System.Logger.Level.DEBUG, "a GPU gave no dmabuf", refused);
            }
        }
        askedForDmabuf = true;
        return dmabuf;
    }

    @Override
    public void pin(Memory host) {
        HostPins.pin(host, extent.context.device);
    }

    @Override
    public Copy startRead(long offset, long hostAddress, long length) {
        return start(offset, hostAddress, length, false);
    }

    @Override
    public Copy startWrite(long offset, long hostAddress, long length) {
        return start(offset, hostAddress, length, true);
    }

    @Override
    public @Nullable String whyNoHandle() {
        return whyNoHandle;
    }

    @Override
    public byte[] handle() {
        return IpcMapping.handleOf(extent.context, base, address() - base);
    }

    @Override
    public Mapping map(byte[] handle, long offset, long length) {
        return IpcMapping.open(extent.context, handle, offset, length);
    }

    synchronized void close() {
        if (dmabuf != null) {
            Libc.close.call(dmabuf.descriptor());
        }
    }

    private Copy start(long offset, long hostAddress, long length, boolean inward) {
        Context context = extent.context;
        extent.copy(context, context.stream(), offset, hostAddress, length, inward);
        return context.mark();
    }
}
