package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EINVAL;

import dev.verbena.ofi.internal.ShmNames;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/// The files of this process's `shm` endpoints.
///
/// The provider removes them from signal handlers, which a JVM cannot let it keep, so a shutdown hook
/// does it instead.
final class ShmFiles {
    private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean HOOKED = new AtomicBoolean();

    /// The provider remembers these names for ever, with the address at which each was mapped.
    private static final Set<Path> EVER_OPENED = ConcurrentHashMap.newKeySet();

    private ShmFiles() {}

    static void opened(Address name) {
        OPEN.add(ShmNames.fileOf(name));
        EVER_OPENED.add(ShmNames.fileOf(name));
        if (HOOKED.compareAndSet(false, true)) {
            try {
                Runtime.getRuntime()
                        .addShutdownHook(new Thread(() -> OPEN.forEach(ShmNames::unlink), "verbena-ofi-shm"));
            } catch (IllegalStateException alreadyShuttingDown) {
                // Closing the endpoint still removes its file.
            }
        }
    }

    static void closed(Address name) {
        OPEN.remove(ShmNames.fileOf(name));
    }

    /// Refuses the two kinds of peer that make the provider crash.
    static void requireReachable(Address name) {
        Path file = ShmNames.fileOf(name);
        if (EVER_OPENED.contains(file)) {
            throw new OfiException(
                    EINVAL,
                    "shm cannot join two endpoints of one process, because closing either "
                            + "unmaps memory that the other still uses; use another provider");
        }
        if (!Files.isRegularFile(file) || !Files.isWritable(file)) {
            throw new OfiException(
                    EINVAL,
                    "the peer's file " + file + " is missing or is another user's; "
                            + "shm needs a live peer of the same user, with the same /dev/shm");
        }
    }
}
