package dev.verbena.spi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.RawMemory;
import java.lang.foreign.MemorySegment;

/// Reads and writes a link's buffer by address. The caller has checked the bounds, and keeps the buffer alive.
///
/// A segment's own checks cost as much as the rest of a send, so the segment is used only without native access.
public final class RecordMemory {
    private static final boolean RAW = NativeAccess.obstacle() == null;

    private RecordMemory() {}

    public static byte getByte(MemorySegment buffer, long address) {
        return in(buffer).get(JAVA_BYTE, at(buffer, address));
    }

    public static int getInt(MemorySegment buffer, long address) {
        return in(buffer).get(LittleEndian.INT, at(buffer, address));
    }

    public static long getLong(MemorySegment buffer, long address) {
        return in(buffer).get(LittleEndian.LONG, at(buffer, address));
    }

    public static void putByte(MemorySegment buffer, long address, byte value) {
        in(buffer).set(JAVA_BYTE, at(buffer, address), value);
    }

    public static void putInt(MemorySegment buffer, long address, int value) {
        in(buffer).set(LittleEndian.INT, at(buffer, address), value);
    }

    public static void putLong(MemorySegment buffer, long address, long value) {
        in(buffer).set(LittleEndian.LONG, at(buffer, address), value);
    }

    /// Copies from the user's segment, whose own checks still apply.
    public static void put(MemorySegment buffer, long address, MemorySegment source, long offset, int length) {
        if (length >= Long.BYTES && length <= 2 * Long.BYTES) {
            int last = length - Long.BYTES;
            putLong(buffer, address, source.get(LittleEndian.LONG, offset));
            if (last > 0) {
                putLong(buffer, address + last, source.get(LittleEndian.LONG, offset + last));
            }
        } else {
            MemorySegment.copy(source, offset, in(buffer), at(buffer, address), length);
        }
    }

    public static void put(MemorySegment buffer, long address, byte[] source, int offset, int length) {
        MemorySegment.copy(source, offset, in(buffer), JAVA_BYTE, at(buffer, address), length);
    }

    private static MemorySegment in(MemorySegment buffer) {
        return RAW ? RawMemory.ALL : buffer;
    }

    private static long at(MemorySegment buffer, long address) {
        return RAW ? RawMemory.bounded(address) : address - buffer.address();
    }
}
