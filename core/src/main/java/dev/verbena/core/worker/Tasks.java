package dev.verbena.core.worker;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/// What any thread has asked the worker's thread to run.
final class Tasks {
    private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();

    /// Every poll reads this, which is cheaper than asking the queue.
    private volatile boolean pending;

    void add(Runnable task) {
        queue.add(task);
        pending = true;
    }

    boolean arePending() {
        return pending;
    }

    /// If one throws, the rest wait for the next call.
    void runAll() {
        pending = false;
        try {
            for (Runnable task = queue.poll(); task != null; task = queue.poll()) {
                task.run();
            }
        } catch (RuntimeException | Error thrown) {
            pending = true;
            throw thrown;
        }
    }
}
