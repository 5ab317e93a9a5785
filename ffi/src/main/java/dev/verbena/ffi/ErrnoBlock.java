package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.invoke.MethodHandle;

/// The memory where a downcall leaves errno, before the JVM can overwrite it.
public final class ErrnoBlock {
    private static final long OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    private static final class Location {
        static final MethodHandle ERRNO = Libc.__errno_location.handle();
    }

    private ErrnoBlock() {}

    /// After a read that failed and captured nothing, notes `EAGAIN` if that is still the thread's errno. Otherwise it
    /// returns false, and the caller reads again and captures. Capturing makes garbage unless C2 inlines the call.
    public static boolean noteIfEmpty(MemorySegment block) {
        try {
            int errno = RawMemory.getInt((long) Location.ERRNO.invokeExact());
            block.set(JAVA_INT, OFFSET, errno);
            return errno == Errno.EAGAIN;
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static MemorySegment allocate(SegmentAllocator allocator) {
        return allocator.allocate(Linker.Option.captureStateLayout());
    }

    public static int read(MemorySegment block) {
        return block.get(JAVA_INT, OFFSET);
    }
}
