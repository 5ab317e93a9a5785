package dev.verbena.spark.internal.serve;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/// Something that is kept for a map task's data file, until that is deleted or nobody reads it.
abstract class Cached {
    final ShuffleBlock.Output output;
    final Path file;

    private volatile long lastUse = System.nanoTime();

    Cached(ShuffleBlock.Output output, Path file) {
        this.output = output;
        this.file = file;
    }

    final void touch() {
        lastUse = System.nanoTime();
    }

    /// Returns the test for one sweep. Spark tells no plug-in that it has removed a shuffle, but it deletes all of
    /// the files together. So while one file of a shuffle is there, the others are not looked for.
    static Predicate<Cached> stale(Duration idle) {
        long now = System.nanoTime();
        Map<Integer, Boolean> alive = new HashMap<>();
        return cached -> now - cached.lastUse > idle.toNanos()
                || (!alive.computeIfAbsent(cached.output.shuffle(), _ -> cached.exists()) && !cached.exists());
    }

    private boolean exists() {
        return file.toFile().exists();
    }
}
