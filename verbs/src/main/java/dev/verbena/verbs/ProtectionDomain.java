package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_RELAXED_ORDERING;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Memlock;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ah_attr;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawSharedQueue;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The regions, queues and address handles that may be used together. Thread-safe. Closing it closes them, and it
/// closes with its device.
public final class ProtectionDomain implements AutoCloseable {
    final VerbsDevice device;
    final long domain;
    final Lifetime lifetime;

    /// By local key. A batch's requests keep only keys, so that they hold on to no closed region's memory.
    final Map<Integer, MemoryRegion> regions = new ConcurrentHashMap<>();

    private final long maxRegionSize;

    ProtectionDomain(VerbsDevice device, long maxRegionSize, long domain) {
        this.maxRegionSize = maxRegionSize;
        this.device = device;
        this.domain = domain;
        lifetime = new Lifetime("protection domain", () -> Calls.run(Ibverbs.ibv_dealloc_pd, domain));
        lifetime.dependOn(device.lifetime, this::close);
    }

    public VerbsDevice device() {
        return device;
    }

    /// Allocates and registers zeroed memory, which is freed with the region.
    public MemoryRegion allocate(long size, MemoryAccess... access) {
        Pages pages = Calls.allocate(size);
        try {
            return registerKeptAliveByCaller(pages.segment(), pages::free, access);
        } catch (RuntimeException e) {
            pages.free();
            throw e;
        }
    }

    /// Registers memory from `Arena.ofAuto()` or `Arena.global()`, and keeps it alive.
    ///
    /// @throws IllegalArgumentException for any other memory, which could be freed under the device, and for a
    ///     read-only segment with an access that writes
    public MemoryRegion register(MemorySegment memory, MemoryAccess... access) {
        return register(memory, memory.address(), access);
    }

    /// Like [#register(MemorySegment, MemoryAccess...)], for a region that peers address from `iova`.
    ///
    /// @param iova at the same offset within a page as the memory
    public MemoryRegion register(MemorySegment memory, long iova, MemoryAccess... access) {
        Pages.requireUnclosable(memory, "registerKeptAliveByCaller");
        return registerKeptAliveByCaller(memory, iova, () -> {}, access);
    }

    /// Registers any native memory, on the caller's promise that it stays allocated and mapped until
    /// `released` has run. If this throws, `released` never runs.
    ///
    /// @throws IllegalArgumentException for a read-only segment with an access that writes
    public MemoryRegion registerKeptAliveByCaller(MemorySegment memory, Runnable released, MemoryAccess... access) {
        return registerKeptAliveByCaller(memory, memory.address(), released, access);
    }

    /// Like the method without `iova`, for a region that peers address from there.
    public MemoryRegion registerKeptAliveByCaller(
            MemorySegment memory, long iova, Runnable released, MemoryAccess... access) {
        Pages.requireNative(memory);
        if (memory.isReadOnly() && (MemoryAccess.maskOf(access) & IBV_ACCESS_LOCAL_WRITE) != 0) {
            throw new IllegalArgumentException(
                    "this memory is read-only; register it without LOCAL_WRITE, REMOTE_WRITE and REMOTE_ATOMIC");
        }
        requireNonNull(released, "released");
        return register(memory.address(), memory.byteSize(), iova, memory, released, access);
    }

    /// Registers part of a dmabuf, such as a GPU's memory. The kernel keeps that alive.
    ///
    /// @param iova where requests and peers address it from, at the same offset within a page
    public MemoryRegion registerDmabuf(int descriptor, long offset, long size, long iova, MemoryAccess... access) {
        if (size < 1 || offset < 0) {
            throw new IllegalArgumentException("a dmabuf needs a positive size, and an offset that is not negative");
        }
        int mask = MemoryAccess.maskOf(access);
        return lifetime.holding(() -> {
            long region = pin(Ibverbs.ibv_reg_dmabuf_mr, size, domain, offset, size, iova, descriptor, mask);
            return new MemoryRegion(this, region, iova, size, mask, null, () -> {});
        });
    }

    /// Begins to describe a queue pair whose sends and receives complete on one queue.
    public QueuePair.Builder queuePair(QueuePair.Type type, CompletionQueue completions) {
        return new QueuePair.Builder(this, type, completions);
    }

    /// Opens a receive queue for several queue pairs.
    ///
    /// @param buffers the longest scatter list of a receive
    public SharedReceiveQueue openSharedReceiveQueue(int size, int buffers) {
        return openSharedReceiveQueue(size, buffers, () -> device.provider.openSharedQueue(this, size, buffers));
    }

    /// Makes the handle that UD sends are addressed with.
    public AddressHandle openAddressHandle(AddressPath path) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_ah_attr.SIZE);
            path.writeTo(attributes);
            return lifetime.holding(() -> {
                long handle = Calls.attempt(Ibverbs.ibv_create_ah, domain, attributes);
                if (handle < 0) {
                    throw Calls.failure("ibv_create_ah", handle, "; check the path's port, and on RoCE its GIDs");
                }
                return new AddressHandle(this, handle);
            });
        }
    }

    @Override
    public void close() {
        lifetime.close();
    }

    SharedReceiveQueue openSharedReceiveQueue(int size, int buffers, Supplier<RawSharedQueue> maker) {
        Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        Calls.inRange("a scatter list's length", buffers, 1, QueuePair.Builder.MOST_BUFFERS);
        return lifetime.holding(() -> new SharedReceiveQueue(this, maker.get(), buffers));
    }

    /// Finds a region by its local key, or throws if it is closed.
    Lifetime lifetimeOfRegion(int localKey) {
        MemoryRegion region = regions.get(localKey);
        if (region == null) {
            throw new IllegalStateException("the memory region is closed");
        }
        return region.lifetime;
    }

    MemoryRegion register(
            long address,
            long size,
            long iova,
            @Nullable MemorySegment view,
            Runnable released,
            MemoryAccess... access) {
        int mask = MemoryAccess.maskOf(access);
        // The older function is in every library, but knows no iova and no optional flags.
        boolean plain = iova == address && (mask & IBV_ACCESS_RELAXED_ORDERING) == 0;
        return lifetime.holding(() -> {
            long region = plain
                    ? pin(Ibverbs.ibv_reg_mr, size, domain, address, size, mask)
                    : pin(Ibverbs.ibv_reg_mr_iova2, size, domain, address, size, iova, mask);
            return new MemoryRegion(this, region, iova, size, mask, view, released);
        });
    }

    private long pin(CFunction function, long size, long... arguments) {
        if (size > maxRegionSize) {
            throw new VerbsException(
                    EINVAL,
                    device + " registers at most " + maxRegionSize + " bytes at once, not " + size
                            + "; split the memory");
        }
        long region = Calls.attempt(function, arguments);
        if (region < 0) {
            throw Calls.failure(
                    function.prototype().name(), region, Memlock.advice((int) -region, size + " bytes were asked for"));
        }
        return region;
    }
}
