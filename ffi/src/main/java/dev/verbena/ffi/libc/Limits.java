package dev.verbena.ffi.libc;

import static dev.verbena.ffi.libc.Libc.RLIMIT_NOFILE;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Libc.rlimit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/// The kernel's limits on descriptors and mappings. A JVM that meets either cannot go on, so we stop short of them.
public final class Limits {
    private static final int SPARE_DESCRIPTORS = 64;
    private static final int MOST_MAPPINGS = mapCount() / 4 * 3;
    private static final AtomicInteger MAPPINGS = new AtomicInteger();

    private Limits() {}

    /// Returns how many descriptors this process may have.
    public static long descriptors() {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.allocate(rlimit.SIZE);
            Libc.getrlimit.call(RLIMIT_NOFILE, result);
            return rlimit.rlim_cur.get(result) & Long.MAX_VALUE;
        }
    }

    /// Throws if a new descriptor is among the last few. The kernel gives out the lowest that is free.
    public static void requireSpare(int descriptor) throws IOException {
        long limit = descriptors();
        if (descriptor >= limit - Math.min(SPARE_DESCRIPTORS, limit / 8)) {
            throw new IOException("nearly all " + limit + " descriptors are in use; raise `ulimit -n`");
        }
    }

    /// Counts a mapping that is about to be made.
    public static void addMapping() throws IOException {
        if (MAPPINGS.incrementAndGet() > MOST_MAPPINGS) {
            removeMapping();
            throw new IOException("Verbena has " + MOST_MAPPINGS
                    + " mappings, and leaves the rest to the JVM; raise the sysctl vm.max_map_count");
        }
    }

    public static void removeMapping() {
        MAPPINGS.decrementAndGet();
    }

    private static int mapCount() {
        try {
            return Integer.parseInt(
                    Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).getFirst());
        } catch (IOException notLinux) {
            return 65_530;
        }
    }
}
