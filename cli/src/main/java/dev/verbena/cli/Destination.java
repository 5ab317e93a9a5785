package dev.verbena.cli;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/// The server's folder, which no name from a client can lead out of. Thread-safe.
final class Destination {
    private final Path root;

    Destination(Path folder) {
        try {
            root = folder.toRealPath();
        } catch (IOException e) {
            throw new Failure("cannot serve " + folder, e);
        }
        if (!Files.isDirectory(root) || !Files.isWritable(root)) {
            throw new Failure("cannot serve " + folder + ", which is not a writable folder; give --dir one that is");
        }
    }

    void makeFolder(String name, String permissions) {
        Path folder = resolve(name);
        try {
            // We must be able to fill it, whatever the original allows.
            Files.createDirectory(folder, attributes(permissions.replaceFirst("^...", "rwx")));
        } catch (FileAlreadyExistsException e) {
            requireFolder(folder, name);
        } catch (IOException e) {
            throw new Failure("cannot make the folder " + name, e);
        }
    }

    PartialFile begin(String name, String permissions, long size) {
        Path target = resolve(name);
        if (Files.isDirectory(target, LinkOption.NOFOLLOW_LINKS)) {
            throw new Failure(
                    "cannot write " + name + ", because a folder has that name; remove it or rename the source");
        }
        return new PartialFile(name, target, size, attributes(permissions));
    }

    /// Returns a path whose every parent is a real folder under the root.
    private Path resolve(String name) {
        Path path = root;
        for (String part : name.split("/", -1)) {
            requireFolder(path, name);
            Path next;
            try {
                next = path.resolve(part);
            } catch (InvalidPathException e) {
                throw new Failure("the name " + name
                        + " is not valid on the server; if it is not ASCII, start the server with LC_ALL=C.UTF-8");
            }
            if (part.matches("\\.{0,2}") || !path.equals(next.getParent())) {
                throw new Failure("the name " + name + " leads outside the server's folder");
            }
            path = next;
        }
        return path;
    }

    private static void requireFolder(Path path, String name) {
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            throw new Failure("cannot write " + name + ", because " + path.getFileName()
                    + " is not a real folder on the server; remove the file or symbolic link of that name");
        }
    }

    private FileAttribute<?>[] attributes(String permissions) {
        if (!permissions.matches("([r-][w-][x-]){3}")) {
            throw Packet.malformed();
        }
        return root.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }
}
