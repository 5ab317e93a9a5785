package dev.verbena.core.memory;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.Device;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Memory;
import dev.verbena.spi.Pinnable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// A region. Its memory is let go once it is closed and its shares, leases and operations have ended.
public final class LocalRegion implements Region, Memory, Pinnable {
    /// The user's memory that a peer may still touch, kept from the collector.
    private static final Queue<MemorySegment> KEPT_FOR_EVER = new ConcurrentLinkedQueue<>();

    /// How many regions `shm` peers may map. Further ones take the slower route.
    private static final Semaphore MAPPABLE =
            new Semaphore(Integer.getInteger("verbena.shm.regions", Integer.MAX_VALUE));

    private final ShareTable table;

    /// For a GPU's memory it has the address and no length.
    private final MemorySegment segment;

    private final Pages.Lender lender;
    private final Lifetime lifetime = new Lifetime("region", this::destroy);
    private final Registrations registrations;
    private final Loans loans = new Loans(lifetime);
    private volatile boolean reusable = true;

    // These are set before the region is handed out.
    private @Nullable GpuRange gpu;
    private @Nullable GpuReach reach;
    private @Nullable Slab slab;
    private @Nullable Block block;
    private @Nullable MappedFile file;
    private @Nullable DefaultBufferPool pool;
    private boolean mayShrink;

    private LocalRegion(ShareTable table, MemorySegment segment, Pages.Lender lender) {
        this.table = table;
        this.segment = segment;
        this.lender = lender;
        registrations = new Registrations(this, table.account);
    }

    public static LocalRegion allocate(ShareTable table, Allocator allocator, long size) {
        if (NativeAccess.obstacle() != null) {
            return allocatePrivate(table, size);
        }
        Allocator.Allocation allocation = counted(table, size, () -> allocator.allocate(size));
        boolean mappable = allocation.slab().ticket() != null && MAPPABLE.tryAcquire();
        LocalRegion region = of(table, allocation.pages(), mappable);
        region.slab = mappable ? allocation.slab() : null;
        region.block = allocation.block();
        return region;
    }

    /// Allocates a mapping of its own, which no peer can map.
    public static LocalRegion allocatePrivate(ShareTable table, long size) {
        return of(table, counted(table, size, () -> new Pages(size)), false);
    }

    /// Makes a region of the user's memory. `mayShrink` says that it maps a file, which anyone could truncate.
    public static LocalRegion wrap(ShareTable table, MemorySegment segment, boolean mayShrink, Runnable released) {
        LocalRegion region = new LocalRegion(table, segment, reusable -> {
            if (reusable) {
                released.run();
            } else {
                KEPT_FOR_EVER.add(segment);
            }
        });
        region.mayShrink = mayShrink;
        return region;
    }

    public static LocalRegion wrap(ShareTable table, MappedFile file) {
        table.account.addMapped(file.segment.byteSize());
        LocalRegion region = new LocalRegion(table, file.segment, _ -> {
            table.account.addMapped(-file.segment.byteSize());
            file.close();
        });
        region.file = file;
        region.mayShrink = true;
        return region;
    }

    /// Makes a region of a GPU's memory. If a peer may still touch the memory when the region ends, its owner is kept
    /// alive for ever.
    public static LocalRegion wrap(ShareTable table, GpuRange range, Lifetime owner) {
        LocalRegion region = new LocalRegion(table, MemorySegment.ofAddress(range.address()), reusable -> {
            if (!reusable) {
                owner.retainAgain();
            }
        });
        region.gpu = range;
        region.reach = new GpuReach(region, range);
        return region;
    }

    /// Returns why a device cannot use this memory for this side's operations, or null if it can.
    public @Nullable String whyUnreachable(Device device) {
        return reach == null ? null : reach.whyUnreachable(device);
    }

    /// Returns null unless other processes may map it.
    public @Nullable Slab slab() {
        return slab;
    }

    public @Nullable MappedFile file() {
        return file;
    }

    @Override
    public boolean mayShrink() {
        return mayShrink;
    }

    @Override
    public Memory registered() {
        return block != null ? block : this;
    }

    public long offsetInRegistered() {
        return block != null ? segment.address() - block.segment().address() : 0;
    }

    @Override
    public Lifetime lifetime() {
        return lifetime;
    }

    /// Throws unless it can be the local side of an operation of a fabric.
    @SuppressWarnings("ReferenceEquality")
    public void checkOperand(ShareTable fabric, boolean written) {
        if (table != fabric) {
            throw new IllegalArgumentException("the region is another fabric's; allocate it from this endpoint's");
        }
        if (mayShrink) {
            throw new IllegalArgumentException("a file's region is only for sharing; have the peer read it");
        }
        if (written && segment.isReadOnly()) {
            throw new IllegalArgumentException("the region is read-only; read into another");
        }
    }

    /// Keeps a range for an operation of a worker, and returns what to pass to [#endLoan].
    ///
    /// @throws IllegalStateException if the region is closed, or the range is a pool's and not leased
    public Lifetime lend(Lifetime worker, long offset, long length) {
        Lifetime loan = loans.retain(worker);
        if (pool != null && !pool.lend(offset, length)) {
            loan.release();
            throw new IllegalStateException("that part of the pool's region is not leased; lease a buffer first");
        }
        return loan;
    }

    /// As [#lend], for a range that the caller already keeps. It works even if the region has been closed since.
    public Lifetime lendAgain(long offset, long length) {
        lifetime.retainAgain();
        var _ = pool != null && pool.lend(offset, length);
        return lifetime;
    }

    public void endLoan(Lifetime loan, long offset, long length) {
        endLoanOfRange(offset, length);
        loan.release();
    }

    /// Ends the half of a loan that keeps a pool's buffer from being released.
    public void endLoanOfRange(long offset, long length) {
        if (pool != null) {
            pool.endLoan(offset, length);
        }
    }

    /// Shares a range that is on loan, for reading. As with an operation, closing the region does not end that.
    public Share shareOnLoan(long offset, long length) {
        return LocalShare.open(table, this, offset, length, Access.READ, _ -> {});
    }

    void belongTo(DefaultBufferPool owner) {
        pool = owner;
    }

    long address() {
        return segment.address();
    }

    /// Copies from memory that [#mayShrink], and returns false if the file no longer has the range.
    boolean tryCopy(long offset, MemorySegment target, long targetOffset, long length) {
        return MappedFile.tryCopy(segment, offset, target, targetOffset, length) && reaches(offset + length);
    }

    boolean reaches(long end) {
        return file == null || file.reaches(end);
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
                    "the CPU cannot address a GPU's memory; copy it with the GPU's API, or read and write it");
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
        if (access != Access.READ && segment.isReadOnly()) {
            throw new IllegalArgumentException("the region is read-only; share it with Access.READ");
        }
        return lifetime.holding(() -> LocalShare.open(table, this, offset, length, access, Share::close));
    }

    @Override
    public Device.Registration registration(Device device) {
        return registrations.with(device);
    }

    @Override
    public void neverReuse() {
        reusable = false;
    }

    @Override
    public void close() {
        lifetime.close();
    }

    private void destroy() {
        registrations.close();
        lender.takeBack(reusable);
    }

    private static LocalRegion of(ShareTable table, Pages pages, boolean mappable) {
        return new LocalRegion(table, pages.segment(), reusable -> {
            if (reusable) {
                pages.free();
            } else {
                pages.retire();
            }
            table.account.free(Allocator.costOf(pages.segment().byteSize()));
            MAPPABLE.release(mappable ? 1 : 0);
        });
    }

    private interface Allocating<T> {
        T run() throws IOException;
    }

    private static <T> T counted(ShareTable table, long size, Allocating<T> step) {
        if (size <= 0) {
            throw new IllegalArgumentException("a region needs a positive size, not " + size);
        }
        table.account.allocate(Allocator.costOf(size));
        try {
            return step.run();
        } catch (IOException e) {
            table.account.free(Allocator.costOf(size));
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    "could not allocate " + size + " bytes (" + e.getMessage() + "); ask for less, or free some memory",
                    e);
        }
    }
}
