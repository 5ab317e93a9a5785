package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_ENOKEY;
import static dev.verbena.ofi.binding.Constants.FI_READ;
import static dev.verbena.ofi.binding.Constants.FI_RECV;
import static dev.verbena.ofi.binding.Constants.FI_REMOTE_WRITE;
import static dev.verbena.ofi.binding.Constants.FI_SEND;
import static dev.verbena.ofi.binding.Constants.FI_WRITE;
import static dev.verbena.ofi.binding.Since120.FI_MR_DMABUF;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc.iovec;
import dev.verbena.ffi.libc.Memlock;
import dev.verbena.ofi.binding.Since120.fi_mr_dmabuf;
import dev.verbena.ofi.binding.Structs.fi_mr_attr;
import dev.verbena.ofi.binding.Tables.fi_ops_mr;
import dev.verbena.ofi.binding.Tables.fid_domain;
import dev.verbena.ofi.binding.Tables.fid_mr;
import java.lang.foreign.MemorySegment;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/// Registered memory, which every buffer of an operation lies in. Thread-safe.
///
/// Closing it refuses new operations. It is deregistered, and its memory let go, once those in flight have completed.
public final class MemoryRegion implements AutoCloseable {
    private static final SecureRandom KEYS = new SecureRandom();
    private static final long AS_SOURCE = FI_SEND | FI_WRITE;
    private static final long AS_TARGET = FI_RECV | FI_READ;

    final Domain domain;
    final long address;
    final long size;
    final boolean readOnly;
    final Lifetime lifetime;

    /// Published by the write to `user`.
    long descriptor;

    /// Who may use the region: its domain, or the endpoint that it is bound to, or nobody yet.
    volatile @Nullable Object user;

    private final @Nullable MemorySegment segment;
    private final boolean remotelyAccessible;
    private long region;
    private long key;

    private MemoryRegion(Domain domain, DeviceMemory memory, long access, long region, Runnable released) {
        this.domain = domain;
        this.remotelyAccessible = access != 0;
        this.region = region;
        address = memory.address;
        size = memory.size;
        readOnly = memory.isReadOnly();
        segment = memory.segment;
        lifetime = new Lifetime("memory region", () -> {
            deregister();
            released.run();
        });
        if (!domain.info().bindsRegionsToEndpoints()) {
            activate(domain);
        }
        lifetime.dependOn(domain.lifetime, this::close);
    }

    static MemoryRegion register(Domain domain, DeviceMemory memory, Runnable released, MemoryAccess... access) {
        long mask = MemoryAccess.maskOf(access);
        if (memory.isReadOnly() && (mask & FI_REMOTE_WRITE) != 0) {
            throw new IllegalArgumentException("this memory is read-only; register it without REMOTE_WRITE");
        }
        return domain.lifetime.holding(
                () -> new MemoryRegion(domain, memory, mask, regattr(domain, memory, mask), released));
    }

    public long size() {
        return size;
    }

    /// Returns the memory. For an allocated region, the segment throws once the memory is freed.
    ///
    /// @throws UnsupportedOperationException for a device's memory
    public MemorySegment segment() {
        if (segment == null) {
            throw new UnsupportedOperationException("device memory has no CPU view; copy it with the device's own API");
        }
        return segment;
    }

    /// Returns what a peer needs in order to reach this region.
    ///
    /// @throws IllegalStateException if it was registered with no [MemoryAccess]
    public RemoteBuffer remote() {
        lifetime.requireOpen();
        // Such a region has no valid key, and shm would serve its address with none.
        if (!remotelyAccessible) {
            throw new IllegalStateException(
                    "peers have no access to the region; register it with REMOTE_READ or REMOTE_WRITE");
        }
        if (user == null) {
            throw unbound();
        }
        return new RemoteBuffer(domain.info().usesVirtualAddresses() ? address : 0, key, size);
    }

    /// Binds the region to its one endpoint and enables it, if [FabricInfo#bindsRegionsToEndpoints]. The region
    /// then closes with that endpoint. On other providers this does nothing.
    public void bind(OfiEndpoint endpoint) {
        Fids.requireSame(domain, endpoint.queue.domain, "the endpoint is another domain's");
        if (domain.info().bindsRegionsToEndpoints()) {
            endpoint.whileOpen(() -> lifetime.holding(() -> bindNow(endpoint)));
        }
    }

    @Override
    public void close() {
        lifetime.close();
    }

    /// An endpoint calls this early for its bound regions, which must go before it does.
    synchronized void deregister() {
        if (region != 0) {
            long closing = region;
            region = 0;
            Fids.close(closing);
        }
    }

    synchronized boolean isDeregistered() {
        return region == 0;
    }

    static IllegalStateException unbound() {
        return new IllegalStateException("this provider needs each region bound to its endpoint; call bind first");
    }

    private synchronized MemoryRegion bindNow(OfiEndpoint endpoint) {
        if (user != null) {
            throw new IllegalStateException(
                    "the region is already bound; register the memory again for another endpoint");
        }
        Fids.bind("fi_mr_bind", region, endpoint.endpoint, 0);
        endpoint.adopt(this);
        Fids.enable("fi_mr_enable", region);
        activate(endpoint);
        return this;
    }

    /// A provider that binds regions knows the key only once the region is enabled.
    private void activate(Object allowed) {
        descriptor = fid_mr.mem_desc.get(region);
        key = fid_mr.key.get(region);
        user = allowed;
    }

    private static long regattr(Domain domain, DeviceMemory memory, long access) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(fi_mr_attr.ROOM);
            fi_mr_attr.mr_iov.set(attributes, describe(memory, scratch));
            fi_mr_attr.iov_count.set(attributes, 1);
            fi_mr_attr.access.set(attributes, AS_SOURCE | (memory.isReadOnly() ? 0 : AS_TARGET) | access);
            fi_mr_attr.iface.set(attributes, memory.owner.code);
            fi_mr_attr.device$reserved.set(attributes, Integer.toUnsignedLong(memory.device));
            long flags = memory.dmabuf >= 0 ? FI_MR_DMABUF : 0;
            long result = scratch.int64(0);
            long status = -FI_ENOKEY;
            for (int tries = 0; status == -FI_ENOKEY && tries < 16; tries++) {
                fi_mr_attr.requested_key.set(
                        attributes, KEYS.nextLong() & domain.info().keyMask());
                status = fi_ops_mr.regattr.call(
                        fid_domain.mr.get(domain.domain), domain.domain, attributes, flags, result);
            }
            if (status < 0) {
                throw OfiException.of(
                        "fi_mr_regattr", status, Memlock.advice((int) -status, memory.size + " bytes were asked for"));
            }
            return RawMemory.getLong(result);
        }
    }

    private static long describe(DeviceMemory memory, Scratch scratch) {
        if (memory.dmabuf < 0) {
            long vector = scratch.allocate(iovec.SIZE);
            iovec.iov_base.set(vector, memory.address);
            iovec.iov_len.set(vector, memory.size);
            return vector;
        }
        long dmabuf = scratch.allocate(fi_mr_dmabuf.SIZE);
        fi_mr_dmabuf.fd.set(dmabuf, memory.dmabuf);
        fi_mr_dmabuf.offset.set(dmabuf, memory.dmabufOffset);
        fi_mr_dmabuf.len.set(dmabuf, memory.size);
        fi_mr_dmabuf.base_addr.set(dmabuf, memory.address - memory.dmabufOffset);
        return dmabuf;
    }
}
