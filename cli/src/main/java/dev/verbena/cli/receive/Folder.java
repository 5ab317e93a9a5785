package dev.verbena.cli.receive;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.verbena.cli.Metadata;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/// An open folder. Its entries are reached through its descriptor, so no link that is put in its place is followed.
/// Where there is no `/proc`, they go by path. Thread-safe.
///
/// The last user to let go of it gives it its final mode and time, which writing into it would have spoilt.
final class Folder {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
    private static final boolean HAS_PROC = Files.isDirectory(DESCRIPTORS);
    private static final boolean HAS_MODES =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix");
    private static final int SETGID = 02000;
    private static final int OWNER = 0700;

    private final Path path;
    private final int descriptor;
    private final AtomicInteger users = new AtomicInteger(1);
    private volatile int finalMode = -1;
    private volatile @Nullable FileTime finalTime;

    Folder(Path location) throws IOException {
        descriptor = HAS_PROC ? Libc.openFolder(location) : -1;
        path = HAS_PROC ? DESCRIPTORS.resolve(Integer.toString(descriptor)) : location;
    }

    Folder retain() {
        users.incrementAndGet();
        return this;
    }

    void release() throws IOException {
        if (users.decrementAndGet() > 0) {
            return;
        }
        try {
            if (finalTime != null) {
                Files.setLastModifiedTime(path, finalTime);
            }
            if (finalMode >= 0) {
                Files.setAttribute(path, "unix:mode", finalMode);
            }
        } finally {
            if (HAS_PROC) {
                Libc.close(descriptor);
            }
        }
    }

    /// Lets us fill the folder whatever its mode, and notes how to leave it. Only an archive changes the mode of a
    /// folder that was there before. It keeps the setgid bit that it inherited.
    void copyFrom(Metadata source, boolean made) throws IOException {
        finalTime = source.modified();
        int lacking = OWNER & ~source.mode();
        if (!HAS_MODES || (!source.isArchive() && lacking == 0)) {
            return;
        }
        int now = (int) Files.getAttribute(path, "unix:mode") & 07777;
        int wanted = source.isArchive() ? source.mode() | (now & SETGID) : made ? now & ~lacking : now;
        if ((now & OWNER) != OWNER) {
            Files.setAttribute(path, "unix:mode", now | OWNER);
        }
        finalMode = wanted == (now | OWNER) ? -1 : wanted;
    }

    /// Describes an entry itself, even if it is a link. Returns null if there is none.
    @Nullable
    BasicFileAttributes find(String name) throws IOException {
        try {
            return Files.readAttributes(path.resolve(name), BasicFileAttributes.class, NOFOLLOW_LINKS);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /// Returns whether an entry is a file that no other user, and no other name, could have put there.
    boolean isOwnFile(String name) throws IOException {
        if (!HAS_MODES) {
            return Files.isRegularFile(path.resolve(name), NOFOLLOW_LINKS);
        }
        Map<String, Object> file =
                Files.readAttributes(path.resolve(name), "unix:isRegularFile,nlink,uid", NOFOLLOW_LINKS);
        return Boolean.TRUE.equals(file.get("isRegularFile"))
                && Integer.valueOf(1).equals(file.get("nlink"))
                && (!HAS_PROC || Files.getAttribute(DESCRIPTORS, "unix:uid").equals(file.get("uid")));
    }

    Folder open(String name) throws IOException {
        return new Folder(path.resolve(name));
    }

    /// Returns false if something has that name.
    boolean makeFolder(String name, int mode) throws IOException {
        try {
            Files.createDirectory(path.resolve(name), permissions(mode | OWNER));
            return true;
        } catch (FileAlreadyExistsException taken) {
            return false;
        }
    }

    void makeLink(String name, String target) throws IOException {
        if (HAS_PROC) {
            Libc.symlink(target, path.resolve(name));
        } else {
            Files.createSymbolicLink(path.resolve(name), Path.of(target));
        }
    }

    String readLink(String name) throws IOException {
        return Files.readSymbolicLink(path.resolve(name)).toString();
    }

    FileChannel create(String name, int mode) throws IOException {
        return FileChannel.open(
                path.resolve(name),
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE),
                permissions(mode));
    }

    FileChannel openFile(String name, boolean write) throws IOException {
        return write
                ? FileChannel.open(
                        path.resolve(name), StandardOpenOption.READ, StandardOpenOption.WRITE, NOFOLLOW_LINKS)
                : FileChannel.open(path.resolve(name), StandardOpenOption.READ, NOFOLLOW_LINKS);
    }

    /// Returns a descriptor for [Libc#dropCache], or -1.
    int openForAdvice(String name) {
        try {
            return HAS_PROC ? Libc.openForReading(path.resolve(name)) : -1;
        } catch (IOException e) {
            return -1;
        }
    }

    void changeMode(String name, IntUnaryOperator change) throws IOException {
        if (HAS_MODES) {
            int now = (int) Files.getAttribute(path.resolve(name), "unix:mode", NOFOLLOW_LINKS) & 07777;
            if (change.applyAsInt(now) != now) {
                Files.setAttribute(path.resolve(name), "unix:mode", change.applyAsInt(now), NOFOLLOW_LINKS);
            }
        }
    }

    void setTime(String name, @Nullable FileTime modified) throws IOException {
        Files.getFileAttributeView(path.resolve(name), BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .setTimes(modified, null, null);
    }

    /// Replaces whatever has the new name, and never follows it.
    void rename(String name, String newName) throws IOException {
        Files.move(path.resolve(name), path.resolve(newName), StandardCopyOption.ATOMIC_MOVE);
    }

    void delete(String name) throws IOException {
        Files.deleteIfExists(path.resolve(name));
    }

    private static FileAttribute<?>[] permissions(int mode) {
        return HAS_MODES
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(
                            PosixFilePermissions.fromString(new Metadata(mode, null).permissions()))
                }
                : new FileAttribute<?>[0];
    }
}
