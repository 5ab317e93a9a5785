package dev.verbena.ofi.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.TransportException;
import dev.verbena.ffi.libc.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/// Frees a worker that spins on a lock which a dead peer still holds.
///
/// Up to libfabric 1.18, `shm` guards each endpoint's file with a spin lock, and holds it for whole
/// copies. A peer killed in one leaves the lock taken for ever, and the worker that wants it never
/// returns from the provider, so only another thread can help. The two files serve one link, so once
/// the peer is dead our worker is their only user, and forcing both locks open harms nobody.
final class ShmLockBreaker {
    /// The first byte of a file gives its layout. These offsets are those of layout 4, the last with locks.
    private static final byte LOCKED_LAYOUT = 4;

    private static final int PID = 4;
    private static final int LOCK = 24;
    private static final int HEADER_SIZE = 32;
    private static final long PERIOD_MILLIS = 100;

    private static final Set<ShmLockBreaker> WATCHED = new HashSet<>();
    private static boolean running;

    private final Arena arena = Arena.ofShared();
    private final MemorySegment ours;
    private final MemorySegment theirs;
    private final Path peerStatus;

    private ShmLockBreaker(Path ownFile, Path peerFile) {
        try {
            ours = mapHeader(ownFile, arena);
            theirs = mapHeader(peerFile, arena);
        } catch (IOException e) {
            arena.close();
            throw unreachable("the peer's shared memory is out of reach; it needs the same host, user and /dev/shm", e);
        }
        peerStatus = Path.of("/proc/" + theirs.get(JAVA_INT, PID) + "/stat");
    }

    /// Returns null if the files have no locks.
    ///
    /// @throws TransportException if the peer is not one that `shm` can serve
    static @Nullable ShmLockBreaker watch(Path ownFile, Path peerFile) {
        ShmLockBreaker breaker = new ShmLockBreaker(ownFile, peerFile);
        boolean needed = false;
        try {
            if (breaker.ours.get(JAVA_BYTE, 0) != breaker.theirs.get(JAVA_BYTE, 0)) {
                throw unreachable(
                        "the peer's libfabric lays shared memory out differently; use the same release", null);
            }
            needed = breaker.ours.get(JAVA_BYTE, 0) == LOCKED_LAYOUT && breaker.start();
            return needed ? breaker : null;
        } finally {
            if (!needed) {
                breaker.stop();
            }
        }
    }

    void stop() {
        synchronized (WATCHED) {
            WATCHED.remove(this);
        }
        arena.close();
    }

    private boolean start() {
        if (peerIsDead()) {
            throw unreachable("the peer's process cannot be seen from here; it needs the same PID namespace", null);
        }
        synchronized (WATCHED) {
            WATCHED.add(this);
            if (!running) {
                running = true;
                Thread.ofPlatform().daemon().name("verbena-ofi-shm-locks").start(ShmLockBreaker::patrol);
            }
        }
        return true;
    }

    private static void patrol() {
        while (true) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PERIOD_MILLIS));
            synchronized (WATCHED) {
                if (WATCHED.isEmpty()) {
                    running = false;
                    return;
                }
                WATCHED.stream().filter(ShmLockBreaker::peerIsDead).forEach(ShmLockBreaker::breakLocks);
            }
        }
    }

    private void breakLocks() {
        Libc.pthread_spin_unlock.call(ours.address() + LOCK);
        Libc.pthread_spin_unlock.call(theirs.address() + LOCK);
    }

    /// `ProcessHandle` takes a process that nobody has reaped yet for a live one.
    private boolean peerIsDead() {
        try {
            String status = new String(Files.readAllBytes(peerStatus), US_ASCII);
            return status.startsWith(") Z", status.lastIndexOf(')'));
        } catch (IOException e) {
            return Files.notExists(peerStatus);
        }
    }

    private static MemorySegment mapHeader(Path file, Arena arena) throws IOException {
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            if (channel.size() < HEADER_SIZE) {
                throw new IOException(file + " is not an endpoint's file");
            }
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, HEADER_SIZE, arena);
        }
    }

    private static TransportException unreachable(String reason, @Nullable IOException cause) {
        return new TransportException(TransportException.Kind.NO_TRANSPORT, reason, cause);
    }
}
