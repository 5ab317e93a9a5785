package dev.verbena.nio.socket;

import dev.verbena.core.socket.ByteBuffers;
import java.nio.ByteBuffer;

/// Helpers for part of an array of buffers.
final class Buffers {
    private Buffers() {}

    /// Returns how much they can take, or refuses as the JDK does.
    static long room(ByteBuffer[] buffers, int offset, int length) {
        for (int i = offset; i < offset + length; i++) {
            if (buffers[i].isReadOnly()) {
                throw new IllegalArgumentException("Read-only buffer");
            }
        }
        return ByteBuffers.remaining(buffers, offset, length);
    }

    static long skipAll(ByteBuffer[] buffers, int offset, int length) {
        long total = ByteBuffers.remaining(buffers, offset, length);
        for (int i = offset; i < offset + length; i++) {
            buffers[i].position(buffers[i].limit());
        }
        return total;
    }
}
