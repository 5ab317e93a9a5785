package dev.verbena.spark.internal.fetch;

import dev.verbena.spark.internal.common.Buffers;
import java.util.HashSet;
import java.util.Set;

/// The buffers that one task has been given. Thread-safe.
///
/// Spark does not release a block that it was opening when its task was killed or failed, so the task's end does.
public final class TaskBuffers {
    private final Set<Buffers.Buffer> held = new HashSet<>();
    private volatile boolean ended;

    public synchronized void end() {
        ended = true;
        held.forEach(Buffers.Buffer::free);
        held.clear();
    }

    boolean hasEnded() {
        return ended;
    }

    /// Returns false if the task has ended.
    synchronized boolean add(Buffers.Buffer buffer) {
        return !ended && held.add(buffer);
    }

    synchronized void free(Buffers.Buffer buffer) {
        held.remove(buffer);
        buffer.free();
    }
}
