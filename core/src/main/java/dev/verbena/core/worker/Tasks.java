package dev.verbena.core.worker;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/// What any thread has asked the worker's thread to run.
final class Tasks {
    /// Tasks that keep coming must leave the poll time for the connections.
    private static final int MOST_IN_A_POLL = 1024;

    private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();

    /// Every poll reads this, which is cheaper than asking the queue.
    private volatile boolean pending;

    private volatile boolean closed;

    /// Returns false if the task will never run.
    boolean add(Runnable task) {
        queue.add(task);
        pending = true;
        return !closed || !queue.remove(task);
    }

    boolean arePending() {
        return pending;
    }

    /// If one throws, the rest wait for the next call.
    void runSome() {
        pending = false;
        try {
            for (int left = MOST_IN_A_POLL; left > 0; left--) {
                Runnable task = queue.poll();
                if (task == null) {
                    return;
                }
                task.run();
            }
            pending = true;
        } catch (RuntimeException | Error thrown) {
            pending = true;
            throw thrown;
        }
    }

    /// Refuses new tasks, and runs the rest.
    void close() {
        closed = true;
        do {
            runSome();
        } while (!queue.isEmpty());
    }
}
