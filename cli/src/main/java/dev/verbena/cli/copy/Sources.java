package dev.verbena.cli.copy;

import dev.verbena.cli.Failure;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/// The files and folders that a user has named. They are walked anew each time, so that no list grows with them.
///
/// @param archive whether symbolic links are entries themselves, and are not followed
record Sources(List<Path> paths, boolean archive) {
    /// A file, folder or link to copy.
    ///
    /// @param name its path under the server's folder, with `/` between the parts
    record Entry(Path path, String name, BasicFileAttributes attributes) {}

    /// Is told of a folder before its content.
    interface Visitor {
        void visit(Entry entry) throws IOException;

        default void leaveFolder() {}
    }

    /// Refuses whatever cannot be copied, before anything is sent. Returns the sum of the files' sizes.
    long check() {
        Map<Path, Path> byName = new HashMap<>();
        for (Path path : paths) {
            Path other = byName.put(topName(path), path);
            if (other != null) {
                throw new Failure(other + " and " + path + " would have one name on the server; leave one out");
            }
        }
        LongAdder bytes = new LongAdder();
        walk(entry -> bytes.add(entry.attributes.isRegularFile() ? entry.attributes.size() : 0));
        return bytes.sum();
    }

    void walk(Visitor visitor) {
        paths.forEach(source -> walk(source, visitor));
    }

    static String targetOf(Path link) throws IOException {
        String target = Files.readSymbolicLink(link).toString();
        if (target.indexOf('\uFFFD') >= 0) {
            throw new Failure("the target of " + link + " is not valid in this locale; set LC_ALL=C.UTF-8");
        }
        return target;
    }

    private void walk(Path source, Visitor visitor) {
        Path top = topName(source);
        Set<FileVisitOption> options = archive ? Set.of() : Set.of(FileVisitOption.FOLLOW_LINKS);
        try {
            Files.walkFileTree(source, options, Integer.MAX_VALUE, new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
                    return visitFile(path, attributes);
                }

                @Override
                public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
                    try {
                        visitor.visit(describe(path, top.resolve(source.relativize(path)), attributes));
                    } catch (IOException e) {
                        throw new Failure("cannot read " + path, e);
                    }
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult postVisitDirectory(Path path, @Nullable IOException failure) throws IOException {
                    visitor.leaveFolder();
                    return super.postVisitDirectory(path, failure);
                }
            });
        } catch (IOException e) {
            throw new Failure("cannot read " + (e instanceof FileSystemException named ? named.getFile() : source), e);
        }
    }

    private static Path topName(Path source) {
        Path name = source.toAbsolutePath().getFileName();
        try {
            if (name != null && name.toString().matches("\\.\\.?")) {
                name = source.toRealPath().getFileName();
            }
        } catch (IOException e) {
            throw new Failure("cannot read " + source, e);
        }
        if (name == null || source.toString().isEmpty()) {
            throw new Failure("cannot copy '" + source + "', which has no name; give a file or a folder");
        }
        return name;
    }

    private Entry describe(Path path, Path name, BasicFileAttributes attributes) throws IOException {
        if (archive && attributes.isSymbolicLink()) {
            var _ = targetOf(path);
        } else if (!attributes.isRegularFile() && !attributes.isDirectory()) {
            throw new Failure(
                    "cannot copy " + path + ", which is a broken link, a device, a pipe or a socket; move it away");
        }
        if (!survivesAsText(name)) {
            throw new Failure("the name of " + path + " is not valid in this locale; rename it, or set LC_ALL=C.UTF-8");
        }
        return new Entry(path, name.toString().replace(File.separatorChar, '/'), attributes);
    }

    private static boolean survivesAsText(Path name) {
        try {
            return Path.of(name.toString()).equals(name);
        } catch (InvalidPathException e) {
            return false;
        }
    }
}
