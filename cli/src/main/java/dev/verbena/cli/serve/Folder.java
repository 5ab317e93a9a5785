package dev.verbena.cli.serve;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// An open folder. Its entries are reached through its descriptor, so no link that is put in its place is followed.
///
/// Where Java has no such calls, as on Windows, they go by path.
final class Folder implements AutoCloseable {
    private final Path path;
    private final DirectoryStream<Path> stream;

    @SuppressWarnings("StreamResourceLeak") // `close` closes it.
    Folder(Path path) throws IOException {
        this(path, Files.newDirectoryStream(path));
    }

    private Folder(Path path, DirectoryStream<Path> stream) {
        this.path = path;
        this.stream = stream;
    }

    /// Describes an entry itself, even if it is a link. Returns null if there is none.
    @Nullable
    BasicFileAttributes find(Path name) throws IOException {
        try {
            return stream instanceof SecureDirectoryStream<Path> secure
                    ? secure.getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                            .readAttributes()
                    : Files.readAttributes(path.resolve(name), BasicFileAttributes.class, NOFOLLOW_LINKS);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    Folder open(Path name) throws IOException {
        return stream instanceof SecureDirectoryStream<Path> secure
                ? new Folder(path.resolve(name), secure.newDirectoryStream(name, NOFOLLOW_LINKS))
                : new Folder(path.resolve(name));
    }

    FileChannel create(Path name, FileAttribute<?>[] attributes) throws IOException {
        Set<StandardOpenOption> options = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        return stream instanceof SecureDirectoryStream<Path> secure
                ? (FileChannel) secure.newByteChannel(name, options, attributes)
                : FileChannel.open(path.resolve(name), options, attributes);
    }

    /// Replaces whatever has the new name, and never follows it.
    void move(Path name, Folder target, Path newName) throws IOException {
        if (stream instanceof SecureDirectoryStream<Path> from
                && target.stream instanceof SecureDirectoryStream<Path> to) {
            from.move(name, to, newName);
        } else {
            Files.move(path.resolve(name), target.path.resolve(newName), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    void delete(Path name) throws IOException {
        if (stream instanceof SecureDirectoryStream<Path> secure) {
            secure.deleteFile(name);
        } else {
            Files.delete(path.resolve(name));
        }
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
