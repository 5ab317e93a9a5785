package dev.verbena.spark.internal.serve;

import dev.verbena.spark.internal.common.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.network.buffer.ManagedBuffer;

/// What this executor's Spark would serve to another. Thread-safe, and any method may wait.
public interface LocalBlocks {
    /// One map task's files. The index has a big-endian offset for each reducer, and then the end.
    record MapFiles(Path data, Path index) {}

    MapFiles mapFiles(int shuffle, long map) throws Refusal;

    /// Returns a cached or broadcast block of up to a size, which the caller releases.
    ManagedBuffer stored(String id, long largest) throws Refusal, IOException;
}
