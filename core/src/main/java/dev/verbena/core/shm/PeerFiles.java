package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Fcntl.O_PATH;
import static dev.verbena.ffi.libc.Fcntl.O_RDONLY;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;

import dev.verbena.core.memory.MappedFile;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.DriverHost;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/// The peers' shared files that a worker has read lately. Belongs to the worker's thread.
///
/// They are read and not mapped, because a mapping of a file that has shrunk raises SIGBUS. Each is closed within a
/// second, so that a deleted file's space is not held.
final class PeerFiles {
    /// A file, and the device and inode that the owner has open.
    record Name(String path, String identity) {}

    private static final int MOST = 32;
    private static final long HOLD_NANOS = 1_000_000_000;
    private static final MethodHandle PREAD = Libc.pread.handle();

    private final DriverHost host;
    private final Map<Name, Integer> open = new HashMap<>();
    private long held = -1;

    PeerFiles(DriverHost host) {
        this.host = host;
    }

    /// Returns -1 if the file has been moved or deleted, or cannot be opened.
    int descriptorOf(Name name) {
        Integer known = open.get(name);
        if (known != null) {
            return known;
        }
        if (open.size() == MOST) {
            close();
        }
        if (held < 0) {
            host.repeat(this::tick);
            held = 0;
        }
        int descriptor = tryOpen(name);
        if (descriptor >= 0) {
            open.put(name, descriptor);
        }
        return descriptor;
    }

    /// Returns false if the file does not have the whole range.
    static boolean read(int descriptor, long offset, long address, long length) {
        try {
            for (long done = 0, count; done < length; done += count) {
                count = (long) PREAD.invokeExact(descriptor, address + done, length - done, offset + done);
                if (count <= 0) {
                    return false;
                }
            }
            return true;
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    void close() {
        open.values().forEach(descriptor -> Libc.close.call(descriptor));
        open.clear();
    }

    private boolean tick(long elapsedNanos) {
        held += elapsedNanos;
        if (held >= HOLD_NANOS) {
            close();
            held = -1;
        }
        return held >= 0;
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
