package dev.verbena.cli.receive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.verbena.cli.Blocks;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Main;
import dev.verbena.cli.Metadata;
import dev.verbena.cli.Packet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// A file that is being received, under a hidden name until it is whole and on disk.
///
/// A large one's hidden name follows from its final name, so that a later copy finds what an interrupted one left.
final class PartialFile {
    /// Writing back as we go keeps the disk busy, and the last wait so short that it is not taken for a stall.
    private static final long BYTES_BETWEEN_SYNCS = 64 << 20;

    /// A larger file leaves the page cache as it reaches the disk. Its writes then reuse warm pages, and evict nothing.
    private static final long LARGEST_CACHED = 1 << 30;

    private static final int READ_WRITE = 0600;
    private static final Pattern RESUMABLE = Pattern.compile("\\.verbena-1-[-0-9a-f]{36}\\.part");

    final FileChannel channel;
    private final Destination destination;
    private final Goal goal;
    private final Folder folder;
    private final String name;

    /// For dropping the cache, or -1. It stays open, since closing any descriptor of a file ends our lock on it.
    private final int advice;

    private CompletableFuture<?> syncing = CompletableFuture.completedFuture(null);
    private @Nullable Object lockedKey;
    private long position;
    private long unsynced;

    /// Set where a failure would leave a part that is wrong, or that fills the disk.
    private boolean spoilt;

    private PartialFile(Destination destination, Goal goal, Folder folder, String name, FileChannel channel) {
        this.destination = destination;
        this.goal = goal;
        this.folder = folder.retain();
        this.name = name;
        this.channel = channel;
        advice = goal.size() > LARGEST_CACHED ? folder.openForAdvice(name) : -1;
    }

    static boolean isResumableName(String name) {
        return RESUMABLE.matcher(name).matches();
    }

    static String randomName() {
        return ".verbena-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".part";
    }

    static PartialFile create(Destination destination, Goal goal, Folder folder) throws IOException {
        int mode = goal.metadata().mode() | READ_WRITE;
        if (goal.size() > Blocks.SIZE && !goal.firstRelease()) {
            String name = resumableName(goal);
            try {
                PartialFile part = locked(destination, goal, folder, name, () -> folder.create(name, mode));
                if (part != null) {
                    return part;
                }
            } catch (FileAlreadyExistsException busy) {
                // Another client is sending a file of the same name.
            }
        }
        String name = randomName();
        return new PartialFile(destination, goal, folder, name, folder.create(name, mode));
    }

    /// Returns what an interrupted copy has left, or null.
    static @Nullable PartialFile find(Destination destination, Goal goal, Folder folder) throws IOException {
        if (goal.size() <= Blocks.SIZE) {
            return null;
        }
        String name = resumableName(goal);
        try {
            return folder.isOwnFile(name)
                    ? locked(destination, goal, folder, name, () -> folder.openFile(name, true))
                    : null;
        } catch (NoSuchFileException none) {
            return null;
        }
    }

    /// Goes on from a position, and drops what was beyond it.
    void resumeAt(long kept) throws IOException {
        folder.changeMode(name, mode -> mode & (goal.metadata().mode() | READ_WRITE));
        channel.truncate(kept);
        position = kept;
    }

    /// Takes the next `length` bytes of the file, which are zeros but for `data` at `start`.
    void append(long length, long start, MemorySegment data, long checksum) {
        if (length > goal.size() - position
                || (data.byteSize() < length && !goal.metadata().isArchive())) {
            throw Packet.malformed();
        }
        spoilt = true;
        if (Checksums.of(data) != checksum) {
            throw new Failure(
                    goal.name() + " was damaged on the way; try again, and suspect the transport if it recurs");
        }
        try {
            boolean sparse = goal.metadata().isArchive();
            for (long from = sparse ? Blocks.nextPage(data, 0, false) : 0; from < data.byteSize(); ) {
                long to = sparse ? Blocks.nextPage(data, from, true) : data.byteSize();
                write(data.asSlice(from, to - from), position + start + from);
                from = Blocks.nextPage(data, to, false);
            }
            position += length;
            if (unsynced >= BYTES_BETWEEN_SYNCS) {
                awaitSync();
                long written = position;
                syncing = CompletableFuture.runAsync(() -> sync(written), destination.syncing);
                unsynced = 0;
            }
        } catch (IOException e) {
            throw goal.failed(e);
        }
        spoilt = false;
    }

    /// Ends the writing, after which any one thread may [#publish] the file.
    void end() {
        if (position != goal.size()) {
            throw Packet.malformed();
        }
        spoilt = true;
        try {
            awaitSync();
            if (goal.metadata().isArchive() && channel.size() < position) {
                // Java can lengthen a file only by writing. That costs a last hole one page.
                channel.write(ByteBuffer.allocate(1), position - 1);
            }
        } catch (IOException e) {
            throw goal.failed(e);
        }
    }

    void publish() {
        Metadata metadata = goal.metadata();
        try {
            if (metadata.isArchive()) {
                folder.setTime(name, metadata.modified());
                folder.changeMode(name, _ -> metadata.mode());
            } else if ((metadata.mode() & READ_WRITE) != READ_WRITE) {
                folder.changeMode(name, mode -> mode & metadata.mode());
            }
            channel.force(true);
            synchronized (destination) {
                goal.requireFreeName(folder);
                folder.rename(name, goal.last());
            }
        } catch (IOException e) {
            close(false);
            throw goal.failed(e);
        } catch (Failure taken) {
            close(false);
            throw taken;
        }
        // The lock is held until here, or another copy could take the finished file for a part.
        try {
            release();
        } catch (IOException e) {
            throw goal.failed(e);
        }
    }

    /// Gives the file up, and leaves it for a later copy if that is wanted and would help.
    void close(boolean keep) {
        try {
            try {
                if (!keep || spoilt || !isResumableName(name) || channel.size() < Blocks.SIZE) {
                    folder.delete(name);
                }
            } finally {
                release();
            }
        } catch (IOException e) {
            Main.say(requireNonNull(new Failure("cannot remove " + name, e).getMessage()));
        }
    }

    private interface Opener {
        FileChannel open() throws IOException;
    }

    /// Returns null if another copy has the part, in this server or another.
    private static @Nullable PartialFile locked(
            Destination destination, Goal goal, Folder folder, String name, Opener opener) throws IOException {
        synchronized (destination) {
            Object before = keyOf(folder, name);
            if (before != null && destination.lockedParts.contains(before)) {
                return null;
            }
            FileChannel channel = opener.open();
            try {
                Object key = channel.tryLock() == null ? null : keyOf(folder, name);
                if (key != null) {
                    PartialFile part = new PartialFile(destination, goal, folder, name, channel);
                    part.lockedKey = key;
                    destination.lockedParts.add(key);
                    return part;
                }
            } catch (OverlappingFileLockException | IOException busy) {
                // On a file system without locks, no part is safe to share.
            }
            channel.close();
            return null;
        }
    }

    private static @Nullable Object keyOf(Folder folder, String name) throws IOException {
        BasicFileAttributes found = folder.find(name);
        return found == null ? null : requireNonNullElse(found.fileKey(), name);
    }

    /// The 1 is the version of the part's format, which is simply the start of the file.
    private static String resumableName(Goal goal) {
        return ".verbena-1-" + UUID.nameUUIDFromBytes(goal.last().getBytes(UTF_8)) + ".part";
    }

    private void write(MemorySegment bytes, long at) throws IOException {
        for (ByteBuffer buffer = bytes.asByteBuffer(); buffer.hasRemaining(); ) {
            channel.write(buffer, at + buffer.position());
        }
        unsynced += bytes.byteSize();
    }

    private void sync(long written) {
        try {
            channel.force(false);
            if (advice >= 0) {
                Libc.dropCache(advice, written);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /// The kernel reports a failed write-back only once, so each sync's result counts.
    private void awaitSync() throws IOException {
        try {
            syncing.join();
        } catch (CompletionException e) {
            throw ((UncheckedIOException) requireNonNull(e.getCause())).getCause();
        }
    }

    private void release() throws IOException {
        if (lockedKey != null) {
            destination.lockedParts.remove(lockedKey);
            lockedKey = null;
        }
        try {
            channel.close();
        } finally {
            if (advice >= 0) {
                var _ = syncing.whenComplete((_, _) -> Libc.close(advice));
            }
            folder.release();
        }
    }
}
