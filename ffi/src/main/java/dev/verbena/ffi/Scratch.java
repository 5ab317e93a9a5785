package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/// Zeroed native memory for the arguments of one set-up call. Belongs to the thread that made it.
public final class Scratch implements AutoCloseable {
    private final Arena arena = Arena.ofConfined();

    public long allocate(long size) {
        return arena.allocate(size, 16).address();
    }

    /// Copies a string, or gives a null pointer for null.
    public long string(@Nullable String text) {
        return text == null ? 0 : arena.allocateFrom(text).address();
    }

    /// Copies bytes, with a NUL after them for functions that read them as text.
    public long bytes(byte[] bytes) {
        long address = allocate(bytes.length + 1L);
        RawMemory.setBytes(address, bytes);
        return address;
    }

    public long int32(int value) {
        return arena.allocateFrom(JAVA_INT, value).address();
    }

    public long int64(long value) {
        return arena.allocateFrom(JAVA_LONG, value).address();
    }

    @Override
    public void close() {
        arena.close();
    }
}
