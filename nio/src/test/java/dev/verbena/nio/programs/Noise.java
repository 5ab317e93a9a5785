package dev.verbena.nio.programs;

import java.nio.ByteBuffer;

/// An endless stream of bytes in which none can be lost, doubled or moved unseen.
public final class Noise {
    private long position;

    /// Fills what remains of a buffer, and leaves its position alone. [#advance] counts what was then used.
    public ByteBuffer fill(ByteBuffer buffer, long ahead) {
        for (int i = buffer.position(); i < buffer.limit(); i++) {
            buffer.put(i, at(position + ahead + i - buffer.position()));
        }
        return buffer;
    }

    public byte[] next(int length) {
        byte[] bytes = fill(ByteBuffer.allocate(length), 0).array();
        advance(length);
        return bytes;
    }

    public void advance(long count) {
        position += Math.max(count, 0);
    }

    public long position() {
        return position;
    }

    /// Consumes a buffer, or throws at the first byte that is wrong.
    public void check(ByteBuffer buffer) {
        while (buffer.hasRemaining()) {
            if (buffer.get() != at(position++)) {
                throw new AssertionError("byte " + (position - 1) + " is wrong");
            }
        }
    }

    private static byte at(long index) {
        return (byte) ((index * 0x9E3779B97F4A7C15L) >>> 56);
    }
}
