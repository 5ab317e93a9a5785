package dev.verbena.spark.internal.serve;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Share;
import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Place;
import dev.verbena.spark.internal.common.Refusal;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.jspecify.annotations.Nullable;

/// Turns the ids of blocks into shared ranges. Thread-safe.
final class Locator {
    private static final Duration IDLE = Duration.ofSeconds(30);
    private static final Duration IDLE_WHEN_CROWDED = Duration.ofSeconds(2);
    private static final int COPY_SIZE = 64 << 10;

    private final LocalBlocks blocks;
    private final Buffers buffers;
    private final Indexes indexes;
    private final Windows windows;

    /// The places of one request's blocks, which stay shared until it is released. One thread at a time has it.
    static final class Lease {
        final List<Place> places = new ArrayList<>();

        private final List<Runnable> holds = new ArrayList<>();

        void release() {
            holds.reversed().forEach(Runnable::run);
            holds.clear();
        }
    }

    Locator(Fabric fabric, LocalBlocks blocks, Buffers buffers, BlockServer.Limits limits, Metrics metrics) {
        this.blocks = blocks;
        this.buffers = buffers;
        indexes = new Indexes(blocks);
        windows = new Windows(fabric, limits);
        metrics.gauge("files.shared", windows::count);
        metrics.gauge("memory.indexes", indexes::bytes);
    }

    /// Adds the places that the lease lacks. Returns false if it stopped at one that would have had to wait.
    boolean locate(List<String> ids, Lease lease, boolean mayWait) {
        while (lease.places.size() < ids.size()) {
            Place place = locate(ids.get(lease.places.size()), lease, mayWait);
            if (place == null) {
                return false;
            }
            lease.places.add(place);
        }
        return true;
    }

    /// Lets go of the files that were deleted, or that nobody reads.
    void sweep() {
        Predicate<Cached> isStale = Cached.stale(windows.wasCrowded() ? IDLE_WHEN_CROWDED : IDLE);
        indexes.sweep(isStale);
        windows.sweep(isStale);
    }

    private @Nullable Place locate(String id, Lease lease, boolean mayWait) {
        try {
            ShuffleBlock block = ShuffleBlock.parse(id);
            if (block != null) {
                return inFile(block, lease, mayWait);
            }
            return mayWait ? copied(id, lease) : null;
        } catch (Refusal refusal) {
            return Place.refused(refusal.reason);
        } catch (OutOfMemoryError full) {
            return Place.refused(Fallback.MEMORY_LIMIT);
        } catch (Exception | LinkageError e) {
            // Spark's own fetch will meet the same trouble, and report it in its own way.
            Metrics.LOG.debug("a block could not be shared", e);
            return Place.refused(Fallback.NOT_FOUND);
        }
    }

    private @Nullable Place inFile(ShuffleBlock block, Lease lease, boolean mayWait) throws Refusal, IOException {
        Indexes.Range range = mayWait ? indexes.find(block) : indexes.findKept(block);
        if (range == null) {
            return null;
        }
        windows.requireCanFit(range);
        List<Place.Piece> pieces = new ArrayList<>(1);
        for (long at = range.start(); at < range.end(); ) {
            int offset = (int) (at % Windows.SIZE);
            Windows.Name name = new Windows.Name(block.output(), at - offset);
            Windows.Window window = mayWait ? windows.use(name, range) : windows.useIfOpen(name);
            if (window == null) {
                return null;
            }
            lease.holds.add(window);
            int length = (int) Math.min(range.end() - at, Windows.SIZE - offset);
            pieces.add(new Place.Piece(window.key, offset, length));
            at += length;
        }
        return new Place(pieces, null);
    }

    /// A cached or broadcast block is on the heap, or may be evicted, so peers read a copy.
    private Place copied(String id, Lease lease) throws Refusal, IOException {
        ManagedBuffer stored = blocks.stored(id, buffers.capacity() / 4);
        try (InputStream in = stored.createInputStream()) {
            if (stored.size() == 0) {
                throw new Refusal(Fallback.UNSUITABLE);
            }
            Buffers.Buffer buffer = buffers.allocate(stored.size());
            if (buffer == null) {
                throw new Refusal(Fallback.MEMORY_LIMIT);
            }
            lease.holds.add(buffer::free);
            byte[] scratch = new byte[(int) Math.min(COPY_SIZE, buffer.size)];
            List<Place.Piece> pieces = new ArrayList<>();
            for (Buffers.Span span : buffer.spans) {
                copy(in, scratch, buffer.memory().asSlice(span.offset(), span.length()));
                Share share = buffers.region().share(span.offset(), span.length(), Access.READ);
                lease.holds.add(share::close);
                pieces.add(new Place.Piece(share.key(), 0, span.length()));
            }
            return new Place(pieces, null);
        } finally {
            stored.release();
        }
    }

    private static void copy(InputStream in, byte[] scratch, MemorySegment target) throws IOException {
        for (long done = 0; done < target.byteSize(); ) {
            int count = in.read(scratch, 0, (int) Math.min(scratch.length, target.byteSize() - done));
            if (count < 0) {
                throw new EOFException("the block is shorter than it claims");
            }
            MemorySegment.copy(scratch, 0, target, ValueLayout.JAVA_BYTE, done, count);
            done += count;
        }
    }
}
