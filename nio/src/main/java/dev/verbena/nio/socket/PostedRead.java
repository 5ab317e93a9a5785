package dev.verbena.nio.socket;

import dev.verbena.ByteStream;
import java.nio.ByteBuffer;

/// The buffers of the read that is polling a worker, so that a message can be copied straight into them.
final class PostedRead {
    private static final ByteBuffer[] NONE = {};

    private ByteBuffer[] targets = NONE;
    private int next;
    private int end;
    private long count;

    void begin(ByteBuffer[] buffers, int offset, int length) {
        targets = buffers;
        next = offset;
        end = offset + length;
        count = 0;
    }

    void end() {
        targets = NONE;
        end = 0;
    }

    long count() {
        return count;
    }

    void fillFrom(ByteStream stream) {
        while (next < end && stream.available() > 0) {
            count += stream.read(targets[next]);
            next += targets[next].hasRemaining() ? 0 : 1;
        }
    }

    /// For a handler, whose exception would end the connection. The reader meets the same one by itself.
    void tryToFillFrom(ByteStream stream) {
        try {
            fillFrom(stream);
        } catch (IllegalStateException | WrongThreadException unusableBuffer) {
            // The stream keeps the bytes.
        }
    }
}
