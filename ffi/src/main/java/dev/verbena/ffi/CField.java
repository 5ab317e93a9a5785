package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/// An integer or pointer member of a C struct.
///
/// A record, because the JIT trusts a record's fields: through a static final constant, each access
/// compiles to one load or store.
public record CField(int offset, int width) {
    /// Reads the member of the struct at an address. Narrow members are zero-extended.
    public long get(long struct) {
        return switch (width) {
            case 1 -> Byte.toUnsignedLong(RawMemory.ALL.get(JAVA_BYTE, struct + offset));
            case 2 -> Short.toUnsignedLong(RawMemory.ALL.get(JAVA_SHORT_UNALIGNED, struct + offset));
            case 4 -> Integer.toUnsignedLong(RawMemory.getInt(struct + offset));
            default -> RawMemory.getLong(struct + offset);
        };
    }

    /// Reads the member of a struct that was copied to the Java heap, and starts at an offset there.
    public long get(MemorySegment copy, long struct) {
        return switch (width) {
            case 1 -> Byte.toUnsignedLong(copy.get(JAVA_BYTE, struct + offset));
            case 2 -> Short.toUnsignedLong(copy.get(JAVA_SHORT_UNALIGNED, struct + offset));
            case 4 -> Integer.toUnsignedLong(copy.get(JAVA_INT_UNALIGNED, struct + offset));
            default -> copy.get(JAVA_LONG_UNALIGNED, struct + offset);
        };
    }

    public int getInt(long struct) {
        return (int) get(struct);
    }

    public void set(long struct, long value) {
        switch (width) {
            case 1 -> RawMemory.ALL.set(JAVA_BYTE, struct + offset, (byte) value);
            case 2 -> RawMemory.ALL.set(JAVA_SHORT_UNALIGNED, struct + offset, (short) value);
            case 4 -> RawMemory.setInt(struct + offset, (int) value);
            default -> RawMemory.setLong(struct + offset, value);
        }
    }
}
