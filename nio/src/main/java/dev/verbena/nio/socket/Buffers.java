package dev.verbena.nio.socket;

import java.nio.ByteBuffer;

/// Helpers for part of an array of buffers.
final class Buffers {
    private Buffers() {}

    static long remaining(ByteBuffer[] buffers, int offset, int length) {
        long total = 0;
        for (int i = offset; i < offset + length; i++) {
            total += buffers[i].remaining();
        }
        return total;
    }

    /// Returns as [#remaining] does, or refuses as the JDK does.
    static long room(ByteBuffer[] buffers, int offset, int length) {
        for (int i = offset; i < offset + length; i++) {
            if (buffers[i].isReadOnly()) {
                throw new IllegalArgumentException("Read-only buffer");
            }
        }
        return remaining(buffers, offset, length);
    }

    static long skipAll(ByteBuffer[] buffers, int offset, int length) {
        long total = remaining(buffers, offset, length);
        for (int i = offset; i < offset + length; i++) {
            buffers[i].position(buffers[i].limit());
        }
        return total;
    }
}
