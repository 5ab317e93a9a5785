package dev.verbena.core.wire;

import dev.verbena.TransportException;
import dev.verbena.ffi.Pages;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/// One worker's buffers for streams and backlogs. A socket holds one only while it has a partial frame or unsent bytes,
/// so an idle connection holds none and a busy worker keeps reusing the same warm one.
public final class BufferPool {
    public static final int BUFFER_SIZE = 256 << 10;

    private static final int MOST_IDLE = 64;

    private final ArrayDeque<Buffer> idle = new ArrayDeque<>();

    /// A buffer, with the view of it that users may see.
    public record Buffer(Pages pages, MemorySegment bytes, MemorySegment readOnly) {}

    public Buffer take() {
        Buffer buffer = idle.pollLast();
        if (buffer != null) {
            return buffer;
        }
        try {
            Pages pages = new Pages(BUFFER_SIZE);
            return new Buffer(pages, pages.segment(), pages.segment().asReadOnly());
        } catch (IOException e) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE, "no memory for a buffer (" + e.getMessage() + ")", e);
        }
    }

    public void give(Buffer buffer) {
        if (idle.size() < MOST_IDLE) {
            idle.addLast(buffer);
        } else {
            buffer.pages().free();
        }
    }

    public void close() {
        idle.forEach(buffer -> buffer.pages().free());
        idle.clear();
    }
}
