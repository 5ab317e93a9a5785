package dev.verbena.ffi;

import static dev.verbena.ffi.libc.Libc.MAP_ANONYMOUS;
import static dev.verbena.ffi.libc.Libc.MAP_FIXED;
import static dev.verbena.ffi.libc.Libc.MAP_PRIVATE;
import static dev.verbena.ffi.libc.Libc.MAP_SHARED;
import static dev.verbena.ffi.libc.Libc.PROT_READ;
import static dev.verbena.ffi.libc.Libc.PROT_WRITE;

import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Limits;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/// Page-aligned memory that shares no page with any other. Thread-safe.
///
/// Its segment throws once the pages are freed, so a view that a user kept cannot crash the JVM.
public final class Pages {
    /// The owner of a larger mapping.
    public interface Lender {
        /// Takes back pages that no segment reaches any more.
        void takeBack(boolean reusable);
    }

    /// The largest page size of the systems that we run on.
    private static final long LARGEST_PAGE = 64 << 10;

    /// Pages whose segment some I/O call was still using when they were freed.
    private static final Queue<Pages> LINGERING = new ConcurrentLinkedQueue<>();

    private final Arena arena = Arena.ofShared();
    private final MemorySegment segment;
    private final boolean mapped = NativeAccess.obstacle() == null;

    /// Set if the pages are part of a larger mapping.
    private @Nullable Lender lender;

    private volatile boolean retired;

    /// Reserves zeroed memory. On Linux a page takes up room only once it is touched.
    ///
    /// @throws IOException if the system refuses
    public Pages(long size) throws IOException {
        retryLingering();
        if (mapped) {
            segment = map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
            return;
        }
        try {
            long whole = Math.multiplyExact(Math.ceilDiv(size, LARGEST_PAGE), LARGEST_PAGE);
            segment = arena.allocate(whole, LARGEST_PAGE).asSlice(0, size);
        } catch (OutOfMemoryError | ArithmeticException e) {
            throw new IOException("out of memory", e);
        }
    }

    /// Maps a file. Unless it cannot shrink, only the JVM's own copy may touch the pages.
    ///
    /// @throws IOException if the system refuses
    public Pages(int descriptor, long size, boolean writable) throws IOException {
        retryLingering();
        segment = map(size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor);
    }

    /// Borrows part of a mapping, with a segment of its own.
    public Pages(long address, long size, Lender lender) {
        retryLingering();
        this.lender = lender;
        segment = RawMemory.view(address, size, arena);
    }

    /// Maps part of a file for reading.
    public Pages(FileChannel file, long offset, long size) throws IOException {
        retryLingering();
        segment = file.map(FileChannel.MapMode.READ_ONLY, offset, size, arena);
        // Closing the arena unmaps it.
        lender = _ -> {};
    }

    /// Refuses a segment whose memory could vanish while a device uses it.
    ///
    /// @param alternative the method that takes such memory on the caller's promise
    public static void requireUnclosable(MemorySegment segment, String alternative) {
        requireNative(segment);
        if (segment.isMapped() || !isUnclosable(segment)) {
            throw new IllegalArgumentException("this memory could be freed or unmapped while a device uses it; "
                    + "allocate it with Verbena, Arena.ofAuto() or Arena.global(), or use " + alternative);
        }
    }

    public static boolean isUnclosable(MemorySegment segment) {
        // The API cannot say whether a scope can be closed. If the JDK renames this class, we refuse more.
        return segment.scope().getClass().getName().equals("jdk.internal.foreign.ImplicitSession")
                || segment.scope().equals(Arena.global().scope());
    }

    /// Refuses a segment that a device could not write to.
    public static void requireWritableNative(MemorySegment segment) {
        requireNative(segment);
        if (segment.isReadOnly()) {
            throw new IllegalArgumentException("this memory is read-only, and the device must be able to write to it");
        }
    }

    /// Refuses a segment that a device could not read.
    public static void requireNative(MemorySegment segment) {
        if (!segment.isNative() || segment.byteSize() == 0 || !segment.scope().isAlive()) {
            throw new IllegalArgumentException("only live, non-empty memory outside the Java heap can be registered");
        }
    }

    public MemorySegment segment() {
        return segment;
    }

    /// Gives the pages back. Call this or [#retire] once.
    public void free() {
        retryLingering();
        if (!tryFree()) {
            LINGERING.add(this);
        }
    }

    /// Gives the memory back but keeps its addresses for ever, because a peer may still write to them.
    public void retire() {
        retired = true;
        free();
    }

    private MemorySegment map(long size, int protection, int flags, int descriptor) throws IOException {
        Limits.addMapping();
        long address = Libc.mmap.callForErrno(0, size, protection, flags, descriptor, 0);
        if (address < 0) {
            Limits.removeMapping();
        }
        return RawMemory.view(Errno.check("mmap", address), size, arena);
    }

    private boolean tryFree() {
        try {
            arena.close();
        } catch (IllegalStateException acquired) {
            return false;
        }
        if (lender != null) {
            lender.takeBack(!retired);
        } else if (mapped && retired) {
            Libc.mmap.call(
                    segment.address(),
                    segment.byteSize(),
                    PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                    -1,
                    0);
        } else if (mapped) {
            Libc.munmap.call(segment.address(), segment.byteSize());
            Limits.removeMapping();
        }
        return true;
    }

    private static void retryLingering() {
        Pages oldest = LINGERING.poll();
        if (oldest != null && !oldest.tryFree()) {
            LINGERING.add(oldest);
        }
    }
}
