package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/// Reads and writes at bare addresses. Nothing is checked: callers prove that the memory is alive.
@SuppressWarnings("restricted")
public final class RawMemory {
    /// The whole address space. Being a constant, its bounds and liveness checks fold away.
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private RawMemory() {}

    /// Returns an address as it is, in a form that shows the JIT its range. Accesses near it then need no
    /// bounds check, which otherwise costs more than they do.
    public static long bounded(long address) {
        return address & ((1L << 57) - 1);
    }

    public static int getInt(long address) {
        return ALL.get(JAVA_INT_UNALIGNED, address);
    }

    public static void setInt(long address, int value) {
        ALL.set(JAVA_INT_UNALIGNED, address, value);
    }

    public static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    public static void setLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }

    public static byte[] getBytes(long address, long length) {
        return ALL.asSlice(address, length).toArray(JAVA_BYTE);
    }

    public static void setBytes(long address, byte[] bytes) {
        MemorySegment.copy(bytes, 0, ALL, JAVA_BYTE, address, bytes.length);
    }

    /// Copies a C string. A null pointer gives the empty string.
    public static String getString(long address) {
        return address == 0 ? "" : ALL.getString(address);
    }

    /// Returns a view of memory that stops working when the arena closes.
    public static MemorySegment view(long address, long length, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(length, arena, null);
    }
}
