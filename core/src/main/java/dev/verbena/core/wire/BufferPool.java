package dev.verbena.core.wire;

import dev.verbena.TransportException;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.MemoryAccount;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/// One worker's buffers for streams and backlogs. A socket holds one only while it has a partial frame or unsent bytes,
/// so an idle connection holds none and a busy worker keeps reusing the same warm one.
public final class BufferPool {
    public static final int BUFFER_SIZE = 256 << 10;

    private static final int MOST_IDLE = 64;

    private final MemoryAccount account;
    private final ArrayDeque<Buffer> idle = new ArrayDeque<>();

    /// A buffer, with the view of it that users may see.
    public record Buffer(Pages pages, MemorySegment bytes, MemorySegment readOnly) {}

    /// Makes a pool that counts against no fabric.
    public BufferPool() {
        this(new MemoryAccount(Long.MAX_VALUE));
    }

    public BufferPool(MemoryAccount account) {
        this.account = account;
    }

    public Buffer take() {
        Buffer buffer = idle.pollLast();
        if (buffer != null) {
            return buffer;
        }
        account.allocate(BUFFER_SIZE);
        try {
            Pages pages = new Pages(BUFFER_SIZE);
            return new Buffer(pages, pages.segment(), pages.segment().asReadOnly());
        } catch (IOException e) {
            account.free(BUFFER_SIZE);
            throw new TransportException(
                    TransportException.Kind.RESOURCE, "no memory for a buffer (" + e.getMessage() + ")", e);
        }
    }

    public void give(Buffer buffer) {
        if (idle.size() < MOST_IDLE) {
            idle.addLast(buffer);
        } else {
            free(buffer);
        }
    }

    public void close() {
        idle.forEach(this::free);
        idle.clear();
    }

    private void free(Buffer buffer) {
        buffer.pages().free();
        account.free(BUFFER_SIZE);
    }
}
