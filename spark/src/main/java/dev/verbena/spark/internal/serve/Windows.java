package dev.verbena.spark.internal.serve;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Refusal;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The parts of data files that are mapped and shared. Thread-safe.
///
/// An adapter pins all that is shared, so a file is shared in windows, which move along it as the reducers do. At a
/// limit a new window is refused, and none is evicted for it: every reducer visits every file, so the one used longest
/// ago is the one that is wanted next.
final class Windows {
    static final int SIZE = 16 << 20;

    private static final long PAUSE_NANOS = 1_000_000_000;

    private final Fabric fabric;
    private final BlockServer.Limits limits;
    private final Map<Name, Window> open = new HashMap<>();

    /// Reducers start together and ask for the same windows, which should be pinned once.
    private final Object[] opening = Stream.generate(Object::new).limit(64).toArray();

    private final AtomicBoolean crowded = new AtomicBoolean();
    private final AtomicBoolean warned = new AtomicBoolean();
    private int count;
    private long bytes;
    private long pausedUntil = System.nanoTime();

    record Name(ShuffleBlock.Output output, long start) {}

    /// One window. Running it ends one use.
    final class Window extends Cached implements Runnable {
        final byte[] key;

        private final Name name;
        private final Region region;
        private int users = 1;

        private Window(Name name, Indexes.Range range, Region region) {
            super(name.output, range.file());
            this.name = name;
            this.region = region;
            key = region.share(Access.READ).key();
        }

        @Override
        public void run() {
            touch();
            synchronized (Windows.this) {
                users--;
            }
        }
    }

    Windows(Fabric fabric, BlockServer.Limits limits) {
        this.fabric = fabric;
        this.limits = limits;
    }

    /// All of a block's windows are open at once, so one that can never fit would only crowd others out.
    void requireCanFit(Indexes.Range range) throws Refusal {
        long first = range.start() / SIZE;
        long last = (range.end() - 1) / SIZE;
        long size = Math.min((last + 1) * SIZE, range.fileSize()) - first * SIZE;
        if (last - first >= limits.files() || size > limits.bytes()) {
            throw full("one block needs " + (last - first + 1) + " windows, of " + size
                    + " bytes in all; raise spark.verbena.pinned.limit or spark.verbena.max.files");
        }
    }

    /// Never waits, and so returns null unless the window is open.
    synchronized @Nullable Window useIfOpen(Name name) {
        Window window = open.get(name);
        if (window != null) {
            window.users++;
        }
        return window;
    }

    Window use(Name name, Indexes.Range range) throws Refusal {
        synchronized (opening[name.hashCode() & (opening.length - 1)]) {
            Window window = useIfOpen(name);
            return window != null ? window : open(name, range);
        }
    }

    /// Returns whether a window was refused since the last call.
    boolean wasCrowded() {
        return crowded.getAndSet(false);
    }

    void sweep(Predicate<Cached> isStale) {
        for (Window window : snapshot()) {
            if (isStale.test(window) && removeIfUnused(window)) {
                long size = window.region.size();
                window.region.close();
                unreserve(size);
            }
        }
    }

    synchronized int count() {
        return count;
    }

    private Window open(Name name, Indexes.Range range) throws Refusal {
        long size = Math.min(SIZE, range.fileSize() - name.start);
        reserve(size);
        Region region = null;
        try {
            region = fabric.mapFile(range.file(), name.start, size);
            return add(new Window(name, range, region));
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            if (region != null) {
                region.close();
            }
            unreserve(size);
            if (range.file().toFile().length() < range.fileSize()) {
                throw new Refusal(Fallback.NOT_FOUND);
            }
            pause();
            throw full(String.valueOf(e.getMessage()));
        }
    }

    private synchronized void reserve(long size) throws Refusal {
        if (System.nanoTime() - pausedUntil < 0) {
            throw full("the system refused one a moment ago");
        }
        if (count >= limits.files()) {
            throw full(count + " are open; raise spark.verbena.max.files, and `ulimit -n` to eight times that");
        }
        if (size > limits.bytes() - bytes) {
            throw full(bytes + " bytes of them are pinned; raise spark.verbena.pinned.limit");
        }
        count++;
        bytes += size;
    }

    private synchronized void unreserve(long size) {
        count--;
        bytes -= size;
    }

    /// Failing to pin is slow, so it is not tried for each block.
    private synchronized void pause() {
        pausedUntil = System.nanoTime() + PAUSE_NANOS;
    }

    private Refusal full(String detail) {
        crowded.set(true);
        if (!warned.getAndSet(true)) {
            Metrics.LOG.warn("Verbena shares no more files for now, and Spark serves the rest: {}", detail);
        }
        return new Refusal(Fallback.FILE_LIMIT);
    }

    private synchronized Window add(Window window) {
        open.put(window.name, window);
        return window;
    }

    private synchronized List<Window> snapshot() {
        return List.copyOf(open.values());
    }

    private synchronized boolean removeIfUnused(Window window) {
        return window.users == 0 && open.remove(window.name, window);
    }
}
