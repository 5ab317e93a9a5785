package dev.verbena;

import dev.verbena.core.endpoint.DefaultMessage;
import java.lang.foreign.MemorySegment;

/// A received message. It is valid only during its handler, on that thread; afterwards every method throws.
public sealed interface Message permits DefaultMessage {
    int length();

    byte getByte(int offset);

    /// Reads four bytes, little-endian, at any alignment.
    int getInt(int offset);

    /// Reads eight bytes, little-endian, at any alignment.
    long getLong(int offset);

    void copyTo(int offset, MemorySegment target, long targetOffset, int length);

    byte[] toByteArray();

    /// Returns a read-only view without copying. After the handler it shows other bytes, or throws.
    ///
    /// The view is a small object, which the JIT removes only if it stays inside the handler.
    MemorySegment segment();
}
