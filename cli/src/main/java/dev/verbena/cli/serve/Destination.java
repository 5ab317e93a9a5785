package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Failure;
import dev.verbena.cli.Packet;
import java.io.IOException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/// The server's folder, which no name or symbolic link can lead out of. Thread-safe.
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

    static Path hiddenName() {
        return Path.of(".verbena-" + UUID.randomUUID() + ".part");
    }

    void makeFolder(String name, String permissions) {
        List<Path> parts = parse(name);
        // We must be able to fill it, whatever the original allows.
        FileAttribute<?>[] attributes = attributes(permissions.replaceFirst("^...", "rwx"));
        try (Folder parent = openParent(parts, name)) {
            synchronized (this) {
                if (parent.find(parts.getLast()) == null) {
                    create(parent, parts.getLast(), name, attributes);
                }
            }
            requireFolder(parent, parts.getLast(), name);
        } catch (IOException e) {
            throw new Failure("cannot make the folder " + name, e);
        }
    }

    PartialFile begin(String name, String permissions, long size, boolean replace) {
        List<Path> parts = parse(name);
        FileAttribute<?>[] attributes = attributes(permissions);
        try {
            return new PartialFile(
                    this,
                    new PartialFile.Goal(name, parts.getLast(), size, replace),
                    openParent(parts, name),
                    attributes);
        } catch (IOException e) {
            throw new Failure("cannot write " + name, e);
        }
    }

    /// Java can make a folder only by its path. So it is made in the root, whose path is safe, and then moved.
    private void create(Folder parent, Path last, String name, FileAttribute<?>[] attributes) throws IOException {
        Path hidden = Files.createDirectory(root.resolve(hiddenName()), attributes);
        try (Folder top = new Folder(root)) {
            top.move(requireNonNull(hidden.getFileName()), parent, last);
        } catch (AtomicMoveNotSupportedException e) {
            throw new Failure("cannot make the folder " + name + " on another file system; serve that one's folder");
        } finally {
            Files.deleteIfExists(hidden);
        }
    }

    private List<Path> parse(String name) {
        List<Path> parts = new ArrayList<>();
        for (String part : name.split("/", -1)) {
            Path next;
            try {
                next = root.resolve(part);
            } catch (InvalidPathException e) {
                throw new Failure("the name " + name
                        + " is not valid on the server; if it is not ASCII, start the server with LC_ALL=C.UTF-8");
            }
            if (part.matches("\\.{0,2}") || !root.equals(next.getParent())) {
                throw new Failure("the name " + name + " leads outside the server's folder");
            }
            parts.add(next.getFileName());
        }
        return parts;
    }

    private Folder openParent(List<Path> parts, String name) throws IOException {
        Folder folder = new Folder(root);
        for (Path part : parts.subList(0, parts.size() - 1)) {
            try (Folder outer = folder) {
                requireFolder(outer, part, name);
                folder = outer.open(part);
            }
        }
        return folder;
    }

    private static void requireFolder(Folder parent, Path part, String name) throws IOException {
        BasicFileAttributes found = parent.find(part);
        if (found == null || !found.isDirectory()) {
            throw new Failure("cannot write " + name + ", because " + part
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
