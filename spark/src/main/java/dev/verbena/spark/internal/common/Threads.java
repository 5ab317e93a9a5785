package dev.verbena.spark.internal.common;

import dev.verbena.Worker;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

/// The plug-in's threads. Spark ends an executor when any thread dies of an exception, so these have a handler.
public final class Threads {
    private static final Duration LONG = Duration.ofHours(1);

    private Threads() {}

    public static ThreadFactory named(String name) {
        return Thread.ofPlatform()
                .daemon()
                .name("verbena-" + name)
                .inheritInheritableThreadLocals(false)
                .uncaughtExceptionHandler(Threads::log)
                .factory();
    }

    /// Runs what may wait, and so must not be on a worker's thread.
    public static void inBackground(Runnable task) {
        Thread.ofVirtual()
                .name("verbena-background")
                .inheritInheritableThreadLocals(false)
                .uncaughtExceptionHandler(Threads::log)
                .start(task);
    }

    /// Polls a worker until it is closed. It never spins, because tasks want every core.
    public static void poll(Worker worker, String name) {
        named(name)
                .newThread(() -> {
                    while (worker.isOpen()) {
                        try {
                            worker.await(LONG, Duration.ZERO);
                        } catch (RuntimeException | VirtualMachineError thrown) {
                            // A task may have filled the heap for a moment. Fetches would hang without this thread.
                            waitForHeap();
                            logIfPossible(thrown);
                        }
                    }
                })
                .start();
    }

    /// Gives a task that has filled the heap time to fail.
    public static void waitForHeap() {
        LockSupport.parkNanos(100_000_000);
    }

    private static void log(Thread thread, Throwable thrown) {
        Metrics.LOG.warn("{} failed", thread.getName(), thrown);
    }

    private static void logIfPossible(Throwable thrown) {
        try {
            Metrics.LOG.warn("polling failed, and goes on", thrown);
        } catch (VirtualMachineError stillFull) {
            // Polling matters more than the line.
        }
    }
}
