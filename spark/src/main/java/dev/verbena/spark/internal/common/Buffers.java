package dev.verbena.spark.internal.common;

import dev.verbena.Fabric;
import dev.verbena.Region;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Memory for blocks of any size, registered once. Thread-safe.
///
/// Blocks are packed one after another into a region's chunks, and a chunk is free when its last block is. The chunk
/// that was freed last is used first, so only as many pages are touched as were ever needed at once. A `BufferPool`
/// would not do that, as one thread takes the chunks and others free them.
public final class Buffers {
    static final int CHUNK = 256 << 10;

    private final Region region;
    private final Deque<Long> freeOffsets = new ArrayDeque<>();
    private final long capacity;
    private @Nullable Chunk current;
    private int filled;
    private long used;

    private static final class Chunk {
        final long offset;

        /// The buffers in it, and one more while it is being filled.
        int users = 1;

        Chunk(long offset) {
            this.offset = offset;
        }
    }

    /// Part of a buffer, at an offset of [#region].
    public record Span(long offset, int length) {}

    /// Room for one block.
    public final class Buffer {
        public final long size;
        public final List<Span> spans = new ArrayList<>(2);

        private final List<Chunk> chunks = new ArrayList<>(2);
        private volatile boolean freed;

        private Buffer(long size) {
            this.size = size;
        }

        public MemorySegment memory() {
            return region().segment();
        }

        public boolean isFreed() {
            return freed;
        }

        /// Safe to call twice. No read into the buffer may be under way.
        public void free() {
            synchronized (Buffers.this) {
                if (!freed) {
                    freed = true;
                    used -= size;
                    chunks.forEach(Buffers.this::leave);
                }
            }
        }
    }

    public Buffers(Fabric fabric, long bytes) {
        int count = Math.clamp(bytes / CHUNK, 1, 1 << 20);
        capacity = (long) count * CHUNK;
        region = fabric.allocate(capacity);
        for (long offset = 0; offset < capacity; offset += CHUNK) {
            freeOffsets.add(offset);
        }
    }

    public Region region() {
        return region;
    }

    public long capacity() {
        return capacity;
    }

    public synchronized long used() {
        return used;
    }

    /// Returns null if there is no room now. Waiting could deadlock tasks that each hold some.
    public synchronized @Nullable Buffer allocate(long size) {
        if (size > capacity - used) {
            return null;
        }
        Buffer buffer = new Buffer(size);
        used += size;
        for (long left = size; left > 0; ) {
            Chunk chunk = chunkWithRoom();
            if (chunk == null) {
                buffer.free();
                return null;
            }
            int length = (int) Math.min(left, CHUNK - filled);
            buffer.spans.add(new Span(chunk.offset + filled, length));
            buffer.chunks.add(chunk);
            chunk.users++;
            filled += length;
            left -= length;
        }
        return buffer;
    }

    private @Nullable Chunk chunkWithRoom() {
        if (current != null && current.users == 1) {
            filled = 0;
        }
        if (current == null || filled == CHUNK) {
            Long offset = freeOffsets.poll();
            if (offset == null) {
                return null;
            }
            if (current != null) {
                leave(current);
            }
            current = new Chunk(offset);
            filled = 0;
        }
        return current;
    }

    private void leave(Chunk chunk) {
        if (--chunk.users == 0) {
            freeOffsets.push(chunk.offset);
        }
    }
}
