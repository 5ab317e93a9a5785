package dev.verbena.core.memory;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.Device;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A region. Its memory is let go once it is closed and its shares, leases and operations have ended.
public final class LocalRegion implements Region, Memory {
    /// The user's memory that a peer may still touch, kept from the collector.
    private static final Queue<MemorySegment> KEPT_FOR_EVER = new ConcurrentLinkedQueue<>();

    private record Registered(Device device, Device.Registration registration) {}

    private final ShareTable table;

    /// For a GPU's memory it has the address and no length.
    private final MemorySegment segment;

    private final @Nullable GpuRange gpu;
    private final Runnable free;
    private final Runnable retire;
    private final Lifetime lifetime = new Lifetime("region", this::destroy);

    /// Replaced, never changed, so that the data path reads it without a lock.
    private volatile Registered[] registered = {};

    private volatile boolean reusable = true;

    /// Set before the region is handed out.
    private @Nullable SharedPages shared;

    private LocalRegion(
            ShareTable table, MemorySegment segment, @Nullable GpuRange gpu, Runnable free, Runnable retire) {
        this.gpu = gpu;
        this.table = table;
        this.segment = segment;
        this.free = free;
        this.retire = retire;
    }

    /// Allocates memory that `shm` peers can map, or ordinary memory if that cannot be had.
    public static LocalRegion allocateShareable(ShareTable table, long size) {
        SharedPages pages = size > 0 ? SharedPages.allocate(size) : null;
        if (pages == null) {
            return allocate(table, size);
        }
        LocalRegion region = new LocalRegion(table, pages.segment().asSlice(0, size), null, pages::free, pages::retire);
        region.shared = pages;
        return region;
    }

    public static LocalRegion allocate(ShareTable table, long size) {
        if (size <= 0) {
            throw new IllegalArgumentException("a region needs a positive size, not " + size);
        }
        try {
            Pages pages = new Pages(size);
            return new LocalRegion(table, pages.segment(), null, pages::free, pages::retire);
        } catch (IOException e) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    "could not allocate " + size + " bytes (" + e.getMessage() + "); ask for less, or free some memory",
                    e);
        }
    }

    public static LocalRegion wrap(ShareTable table, MemorySegment segment, Runnable released) {
        return new LocalRegion(table, segment, null, released, () -> KEPT_FOR_EVER.add(segment));
    }

    /// The devices that reach a GPU all revoke at once, so such memory never needs retiring.
    public static LocalRegion wrap(ShareTable table, GpuRange range) {
        return new LocalRegion(table, MemorySegment.ofAddress(range.address()), range, () -> {}, () -> {});
    }

    /// Returns whether a device can be given this memory.
    public boolean suits(Device device) {
        return gpu == null || device.reachesGpus();
    }

    /// Returns null unless other processes can map it.
    public @Nullable SharedPages shared() {
        return shared;
    }

    long address() {
        return segment.address();
    }

    /// Operations hold a reference to this while they have the memory on loan.
    public Lifetime lifetime() {
        return lifetime;
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean belongsTo(ShareTable fabric) {
        return table == fabric;
    }

    @Override
    public long size() {
        return gpu == null ? segment.byteSize() : gpu.size();
    }

    @Override
    public Kind kind() {
        return gpu == null ? Kind.HOST : Kind.GPU;
    }

    @Override
    public MemorySegment segment() {
        if (gpu != null) {
            throw new UnsupportedOperationException(
                    "the CPU cannot address a GPU's memory; copy it with the GPU's API");
        }
        return segment;
    }

    @Override
    public @Nullable GpuRange gpu() {
        return gpu;
    }

    @Override
    public Share share(Access access) {
        return share(0, size(), access);
    }

    @Override
    public Share share(long offset, long length, Access access) {
        requireNonNull(access, "access");
        Objects.checkFromIndexSize(offset, length, size());
        if (length == 0) {
            throw new IllegalArgumentException("an empty range cannot be shared");
        }
        return lifetime.holding(() -> LocalShare.open(table, this, offset, length, access));
    }

    @Override
    public Device.Registration registration(Device device) {
        Device.Registration known = find(device);
        return known != null ? known : register(device);
    }

    @Override
    public void neverReuse() {
        reusable = false;
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @SuppressWarnings("ReferenceEquality")
    private Device.@Nullable Registration find(Device device) {
        for (Registered entry : registered) {
            if (entry.device() == device) {
                return entry.registration();
            }
        }
        return null;
    }

    private synchronized Device.Registration register(Device device) {
        Device.Registration registration = find(device);
        if (registration == null) {
            registration = device.register(this);
            // Some devices last only as long as one link, so the closed ones must not pile up.
            Stream<Registered> open =
                    Stream.of(registered).filter(entry -> entry.registration().isOpen());
            registered = Stream.concat(open, Stream.of(new Registered(device, registration)))
                    .toArray(Registered[]::new);
        }
        return registration;
    }

    private void destroy() {
        for (Registered entry : registered) {
            entry.registration().close();
        }
        (reusable ? free : retire).run();
    }
}
