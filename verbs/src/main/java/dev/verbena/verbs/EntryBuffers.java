package dev.verbena.verbs;

import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/// The buffers that completion queues fetch their entries into. Thread-safe.
///
/// A destroyed queue's buffer goes to the next queue, and never to the system. A [WorkCompletion] reads it with no
/// lock, so one that a user kept may still be reading as another thread closes the queue.
final class EntryBuffers {
    static final int ENTRIES = 16;

    private static final Queue<MemorySegment> SPARE = new ConcurrentLinkedQueue<>();

    private EntryBuffers() {}

    static MemorySegment take() {
        MemorySegment spare = SPARE.poll();
        return spare == null ? Arena.global().allocate((long) ENTRIES * ibv_wc.SIZE, 64) : spare.fill((byte) 0);
    }

    static void give(MemorySegment buffer) {
        SPARE.add(buffer);
    }
}
