package dev.verbena.core.socket;

import java.nio.ByteBuffer;

/// The sums of a gathering write or a scattering read.
public final class ByteBuffers {
    private ByteBuffers() {}

    public static long remaining(ByteBuffer[] buffers, int offset, int length) {
        long total = 0;
        for (int i = offset; i < offset + length; i++) {
            total += buffers[i].remaining();
        }
        return total;
    }

    /// Moves the buffers' positions past some bytes, and returns the index of the buffer that had the last of them.
    public static int advance(ByteBuffer[] buffers, int offset, long bytes) {
        int index = offset - 1;
        for (long left = bytes; left > 0; ) {
            ByteBuffer buffer = buffers[++index];
            int part = (int) Math.min(left, buffer.remaining());
            buffer.position(buffer.position() + part);
            left -= part;
        }
        return index;
    }
}
