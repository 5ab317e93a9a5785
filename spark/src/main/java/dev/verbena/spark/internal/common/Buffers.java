package dev.verbena.spark.internal.common;

import dev.verbena.BufferPool;
import dev.verbena.Fabric;
import dev.verbena.Region;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Memory for blocks of any size, registered once. Thread-safe.
///
/// Blocks are packed one after another into a pool's chunks, and a chunk goes back when its last block does. The pool
/// reuses the chunk that came back last, so only as many pages are touched as were ever needed at once.
public final class Buffers {
    static final int CHUNK = 256 << 10;

    private final BufferPool pool;
    private final long capacity;
    private @Nullable Chunk current;
    private int filled;
    private long used;

    private static final class Chunk {
        final long lease;

        /// The buffers in it, and one more while it is being filled.
        int users = 1;

        Chunk(long lease) {
            this.lease = lease;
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
        pool = fabric.newPool(CHUNK, count);
        capacity = (long) count * CHUNK;
    }

    public Region region() {
        return pool.region();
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
            buffer.spans.add(new Span(pool.offset(chunk.lease) + filled, length));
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
            long lease = pool.lease();
            if (lease == BufferPool.NONE) {
                return null;
            }
            if (current != null) {
                leave(current);
            }
            current = new Chunk(lease);
            filled = 0;
        }
        return current;
    }

    private void leave(Chunk chunk) {
        if (--chunk.users == 0) {
            pool.release(chunk.lease);
        }
    }
}
