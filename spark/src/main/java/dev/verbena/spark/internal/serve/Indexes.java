package dev.verbena.spark.internal.serve;

import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Refusal;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Finds blocks in their files, and keeps the indexes that were used lately. Thread-safe.
final class Indexes {
    private static final long MOST_BYTES = 16 << 20;

    /// About what an index takes besides its offsets.
    private static final int OVERHEAD = 512;

    private final LocalBlocks blocks;
    private final Map<ShuffleBlock.Output, Index> kept = new ConcurrentHashMap<>();
    private final AtomicLong bytes = new AtomicLong();

    /// Where a block starts and ends in its data file.
    record Range(Path file, long fileSize, long start, long end) {}

    private static final class Index extends Cached {
        final ByteBuffer offsets;

        Index(ShuffleBlock.Output output, Path file, ByteBuffer offsets) {
            super(output, file);
            this.offsets = offsets;
        }
    }

    Indexes(LocalBlocks blocks) {
        this.blocks = blocks;
    }

    /// Never waits, and so returns null unless the index is kept.
    @Nullable
    Range findKept(ShuffleBlock block) throws Refusal {
        Index index = kept.get(block.output());
        if (index == null) {
            return null;
        }
        index.touch();
        ByteBuffer offsets = index.offsets;
        requireIn(block, offsets.capacity());
        return range(
                index.file,
                offsets.getLong(offsets.capacity() - Long.BYTES),
                offsets.getLong(block.from() * Long.BYTES),
                offsets.getLong(block.to() * Long.BYTES));
    }

    Range find(ShuffleBlock block) throws Refusal, IOException {
        Range known = findKept(block);
        if (known != null) {
            return known;
        }
        LocalBlocks.MapFiles files =
                blocks.mapFiles(block.output().shuffle(), block.output().map());
        try (RandomAccessFile in = new RandomAccessFile(files.index().toFile(), "r")) {
            long size = in.length();
            requireIn(block, size);
            if (bytes.get() + size + OVERHEAD <= MOST_BYTES) {
                Index index = new Index(block.output(), files.data(), read(in, 0, (int) size));
                if (kept.putIfAbsent(block.output(), index) == null) {
                    bytes.addAndGet(size + OVERHEAD);
                }
                known = findKept(block);
            }
            return known != null
                    ? known
                    : range(
                            files.data(),
                            read(in, size - Long.BYTES, Long.BYTES).getLong(),
                            read(in, (long) block.from() * Long.BYTES, Long.BYTES)
                                    .getLong(),
                            read(in, (long) block.to() * Long.BYTES, Long.BYTES).getLong());
        }
    }

    void sweep(Predicate<Cached> isStale) {
        for (Index index : List.copyOf(kept.values())) {
            if (isStale.test(index) && kept.remove(index.output, index)) {
                bytes.addAndGet(-index.offsets.capacity() - OVERHEAD);
            }
        }
    }

    long bytes() {
        return bytes.get();
    }

    private static ByteBuffer read(RandomAccessFile in, long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        in.seek(offset);
        in.readFully(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static void requireIn(ShuffleBlock block, long indexSize) throws Refusal {
        if (indexSize % Long.BYTES != 0 || block.to() >= indexSize / Long.BYTES) {
            throw new Refusal(Fallback.NOT_FOUND);
        }
    }

    private static Range range(Path file, long fileSize, long start, long end) throws Refusal {
        if (start < 0 || end <= start || end > fileSize) {
            throw new Refusal(Fallback.NOT_FOUND);
        }
        return new Range(file, fileSize, start, end);
    }
}
