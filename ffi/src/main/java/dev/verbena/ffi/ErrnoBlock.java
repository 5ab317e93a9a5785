package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;

/// The memory where a downcall leaves errno, before the JVM can overwrite it.
public final class ErrnoBlock {
    private static final long OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    private ErrnoBlock() {}

    public static MemorySegment allocate(SegmentAllocator allocator) {
        return allocator.allocate(Linker.Option.captureStateLayout());
    }

    public static int read(MemorySegment block) {
        return block.get(JAVA_INT, OFFSET);
    }
}
