package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Fcntl.O_PATH;
import static dev.verbena.ffi.libc.Fcntl.O_RDONLY;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static java.util.Objects.requireNonNull;

import dev.verbena.core.memory.MappedFile;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Limits;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.MemoryAccount;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// The peers' shared files that a worker has read lately. Belongs to the worker's thread.
///
/// Each is closed within two seconds of its last read, so that a deleted file's space is not held.
final class PeerFiles {
    /// A file, and the device and inode that the owner has open.
    record Name(String path, String identity) {}

    /// A reader that visits more files than this in turn opens each again every time.
    private static final int MOST = Math.clamp(Limits.descriptors() / 64, 32, 1024);

    private static final long SWEEP_NANOS = 1_000_000_000;

    private final DriverHost host;
    private final MemoryAccount account;
    private final SequencedMap<Name, PeerFile> open = new LinkedHashMap<>(16, 0.75f, true);
    private final Predicate<PeerFile> closeIfUnused = PeerFile::closeIfUnused;
    private long sinceSweep = -1;

    PeerFiles(DriverHost host, MemoryAccount account) {
        this.host = host;
        this.account = account;
    }

    /// Returns null if the file has been moved or deleted, or cannot be opened.
    @Nullable
    PeerFile find(Name name) {
        PeerFile known = open.get(name);
        if (known != null) {
            return known;
        }
        if (open.size() == MOST) {
            requireNonNull(open.pollFirstEntry()).getValue().close();
        }
        if (sinceSweep < 0) {
            host.repeat(this::tick);
            sinceSweep = 0;
        }
        int descriptor = tryOpen(name);
        return descriptor < 0 ? null : open.computeIfAbsent(name, _ -> new PeerFile(descriptor, account));
    }

    void close() {
        open.values().forEach(PeerFile::close);
        open.clear();
    }

    private boolean tick(long elapsedNanos) {
        sinceSweep += elapsedNanos;
        if (sinceSweep >= SWEEP_NANOS) {
            open.values().removeIf(closeIfUnused);
            sinceSweep = open.isEmpty() ? -1 : 0;
        }
        return sinceSweep >= 0;
    }

    /// The path is only looked at until it is known to be the owner's file: opening a device can itself do harm.
    private static int tryOpen(Name name) {
        try (Scratch scratch = new Scratch()) {
            long place = Fcntl.open.call(scratch.string(name.path()), O_PATH | O_CLOEXEC, 0);
            if (place < 0) {
                return -1;
            }
            try {
                String self = "/proc/self/fd/" + place;
                return MappedFile.identityOf(Path.of(self)).equals(name.identity())
                        ? (int) Fcntl.open.call(scratch.string(self), O_RDONLY | O_CLOEXEC, 0)
                        : -1;
            } catch (IOException another) {
                return -1;
            } finally {
                Libc.close.call(place);
            }
        }
    }
}
