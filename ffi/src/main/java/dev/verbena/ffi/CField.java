package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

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
