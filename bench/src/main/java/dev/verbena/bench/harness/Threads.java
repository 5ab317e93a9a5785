package dev.verbena.bench.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/// Watches another process's threads, so that a loop that spins or a compiler at work never runs in a rival's round.
final class Threads {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(60);
    private static final long NAP_NANOS = 1_000_000;

    private Threads() {}

    /// Waits until no thread of a process is running or ready to run.
    static void awaitAsleep(long pid) {
        for (long start = System.nanoTime(); isAwake(pid); LockSupport.parkNanos(NAP_NANOS)) {
            if (System.nanoTime() - start > PATIENCE_NANOS) {
                throw new IllegalStateException("process " + pid + " does not sleep between rounds");
            }
        }
    }

    private static boolean isAwake(long pid) {
        File[] threads = new File("/proc/" + pid + "/task").listFiles();
        return threads != null && Stream.of(threads).map(File::toPath).anyMatch(Threads::isRunning);
    }

    private static boolean isRunning(Path thread) {
        try {
            // The state follows the name, which is in parentheses and may hold more of them.
            String stat = Files.readString(thread.resolve("stat"));
            return stat.startsWith(") R", stat.lastIndexOf(')'));
        } catch (IOException threadHasEnded) {
            return false;
        }
    }
}
