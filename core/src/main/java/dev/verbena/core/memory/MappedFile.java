package dev.verbena.core.memory;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Limits;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.atomic.AtomicLong;

/// Part of a file, mapped read-only. Thread-safe.
public final class MappedFile {
    /// How many files may be mapped at once. Each holds a descriptor, and half of the process's descriptors are left
    /// for sockets and the program.
    private static final long MOST = NativeAccess.obstacle() == null ? Limits.descriptors() / 2 : Long.MAX_VALUE;

    private static final AtomicLong OPEN = new AtomicLong();

    /// What a `shm` peer opens, and the device and inode that it must find there.
    public final Path path;

    public final String identity;
    public final long offset;

    final MemorySegment segment;

    /// Unlike a channel, it is not closed by an interrupt.
    private final RandomAccessFile file;

    private final Runnable close;

    private MappedFile(Path given, long offset, long length) throws IOException {
        this.offset = offset;
        path = given.toRealPath();
        identity = identityOf(path);
        try (Undo undo = new Undo()) {
            undo.add(OPEN::decrementAndGet);
            if (OPEN.incrementAndGet() > MOST) {
                throw new IOException(
                        MOST + " files are mapped, which is half of `ulimit -n`; close some, or raise it");
            }
            Limits.addMapping();
            undo.add(Limits::removeMapping);
            RandomAccessFile opened = new RandomAccessFile(path.toFile(), "r");
            undo.add(() -> closeQuietly(opened));
            file = opened;
            if (offset > opened.length() - length) {
                throw new IOException(
                        path + " has " + opened.length() + " bytes, and not " + length + " from " + offset);
            }
            if (!identity.equals(identityOf(path))) {
                throw new IOException(path + " was replaced while it was being opened; try again");
            }
            Pages pages = new Pages(opened.getChannel(), offset, length);
            undo.add(pages::free);
            segment = pages.segment();
            close = undo.keep();
        }
    }

    public static MappedFile open(Path file, long offset, long length) throws IOException {
        if (offset < 0 || length < 1) {
            throw new IllegalArgumentException(
                    "a file's range needs a positive length, and an offset that is not negative");
        }
        return new MappedFile(file, offset, length);
    }

    /// Refuses anything but a regular file, since opening a pipe or a device can block or do harm.
    public static String identityOf(Path path) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (!attributes.isRegularFile()) {
            throw new IOException(path + " is not a regular file");
        }
        return String.valueOf(attributes.fileKey());
    }

    /// Copies from a mapping of a file, and returns false if a page of it has gone. The JVM turns SIGBUS in its own
    /// copy into an error, which it throws late, but no later than the return from the next native method.
    @SuppressWarnings("ThreadPriorityCheck")
    public static boolean tryCopy(
            MemorySegment mapping, long offset, MemorySegment target, long targetOffset, long length) {
        try {
            MemorySegment.copy(mapping, offset, target, targetOffset, length);
            Thread.yield();
            return true;
        } catch (InternalError fault) {
            return false;
        }
    }

    /// Returns whether the file still reaches an offset of the mapping. Its last page reads as zeros past its end.
    boolean reaches(long end) {
        try {
            return file.length() >= offset + end;
        } catch (IOException unknown) {
            return false;
        }
    }

    void close() {
        close.run();
    }

    private static void closeQuietly(RandomAccessFile file) {
        try {
            file.close();
        } catch (IOException nothingWasWritten) {
            // The descriptor has gone all the same.
        }
    }
}
