package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_mr;
import dev.verbena.verbs.internal.Calls;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Registered memory. Thread-safe. It closes with its domain.
///
/// Closing it deregisters it and then lets the memory go, so the device never touches freed memory. A
/// request that still names it fails with a protection error.
public final class MemoryRegion implements AutoCloseable {
    final ProtectionDomain domain;
    final Lifetime lifetime;
    final long handle;
    final int localKey;

    private final long iova;
    private final long size;
    private final int remoteKey;
    private final boolean writable;
    private final @Nullable MemorySegment segment;

    MemoryRegion(
            ProtectionDomain domain,
            long region,
            long iova,
            long size,
            int access,
            @Nullable MemorySegment segment,
            Runnable released) {
        this.domain = domain;
        handle = region;
        this.iova = iova;
        this.size = size;
        this.segment = segment;
        localKey = ibv_mr.lkey.getInt(region);
        remoteKey = ibv_mr.rkey.getInt(region);
        writable = (access & IBV_ACCESS_LOCAL_WRITE) != 0;
        lifetime = new Lifetime("memory region", () -> {
            domain.regions.remove(localKey, this);
            Calls.run(Ibverbs.ibv_dereg_mr, region);
            released.run();
        });
        domain.regions.put(localKey, this);
        lifetime.dependOn(domain.lifetime, this::close);
    }

    public long size() {
        return size;
    }

    /// Returns the memory. For an allocated region, the segment throws once the region is closed.
    ///
    /// @throws UnsupportedOperationException for a dmabuf, or a GPU's memory
    public MemorySegment segment() {
        if (segment == null) {
            throw new UnsupportedOperationException(
                    "this memory has no CPU view here; map it, or use its device's API");
        }
        return segment;
    }

    public RemoteBuffer remote() {
        lifetime.requireOpen();
        return new RemoteBuffer(iova, remoteKey, size);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    /// Returns whether the processor finds the memory at the address that the device knows it by.
    boolean isAtItsOwnAddress() {
        return segment != null && segment.address() == iova;
    }

    /// Checks a range, and returns the address that the device knows it by.
    long locate(ProtectionDomain user, long offset, long length, boolean written) {
        lifetime.requireOpen();
        Objects.checkFromIndexSize(offset, length, size);
        Calls.requireSame(domain, user, "the region is in another protection domain than the queue");
        if (written && !writable) {
            throw new IllegalArgumentException(
                    segment != null && segment.isReadOnly()
                            ? "the region is read-only, so it cannot be the target of a receive, a read or an atomic"
                            : "the device must write to this region; register it with LOCAL_WRITE");
        }
        return iova + offset;
    }
}
