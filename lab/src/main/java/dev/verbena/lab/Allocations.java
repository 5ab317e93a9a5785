package dev.verbena.lab;

import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;

/// Counts the calling thread's garbage.
public final class Allocations {
    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    private Allocations() {}

    /// Repeats some work until a run of it allocates nothing, as happens once the JIT has compiled it.
    ///
    /// @return the fewest bytes that any run allocated
    public static long onceWarm(Runnable work) {
        long fewest = Long.MAX_VALUE;
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(Guest.isInside() ? 100 : 45);
        while (fewest > 0 && System.nanoTime() - end < 0) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            work.run();
            fewest = Math.min(fewest, THREADS.getCurrentThreadAllocatedBytes() - before);
        }
        return fewest;
    }
}
