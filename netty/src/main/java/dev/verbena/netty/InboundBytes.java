package dev.verbena.netty;

import dev.verbena.ByteStream;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;

/// The bytes that have arrived, until the pipeline reads them. Belongs to the event loop.
///
/// Each byte is copied once, into the buffer that the pipeline will get.
final class InboundBytes {
    /// Netty reads no more at a time by default.
    static final int LARGEST_BUFFER = 64 << 10;

    private final ArrayDeque<ByteBuf> buffers = new ArrayDeque<>();
    private int size;

    int size() {
        return size;
    }

    /// Takes bytes from a stream. Small messages share a buffer of the size that the channel expects to read.
    void add(ByteStream stream, ByteBufAllocator allocator, int guess) {
        int length = Math.min(stream.available(), LARGEST_BUFFER);
        ByteBuf last = buffers.peekLast();
        if (last == null || last.writableBytes() < length) {
            last = allocator.ioBuffer(Math.max(length, guess));
            buffers.add(last);
        }
        int end = last.writerIndex();
        stream.read(last.internalNioBuffer(end, length));
        last.writerIndex(end + length);
        size += length;
    }

    /// Returns the next bytes, at least one, for the caller to release.
    ByteBuf take(int most) {
        ByteBuf first = buffers.element();
        int length = Math.clamp(most, 1, first.readableBytes());
        size -= length;
        // Once a slice is out, whoever got the whole buffer could overwrite it.
        if (first.readerIndex() == 0 && length == first.readableBytes()) {
            return buffers.remove();
        }
        ByteBuf slice = first.readRetainedSlice(length);
        if (!first.isReadable()) {
            buffers.remove().release();
        }
        return slice;
    }

    void discard() {
        buffers.forEach(ByteBuf::release);
        buffers.clear();
        size = 0;
    }
}
