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
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/// A file or folder to copy.
///
/// @param name its path under the server's folder, with `/` between the parts
/// @param permissions as `ls` writes them
record SourceEntry(Path path, String name, boolean folder, long size, String permissions) {
    /// Lists all that is to be copied, folders before their contents, following symbolic links.
    static List<SourceEntry> list(Path source) {
        List<SourceEntry> entries = new ArrayList<>();
        try {
            Path last = source.toAbsolutePath().getFileName();
            Path top = last != null && last.toString().matches("\\.\\.?")
                    ? source.toRealPath().getFileName()
                    : last;
            if (top == null || source.toString().isEmpty()) {
                throw new Failure("cannot copy '" + source + "', which has no name; give a file or a folder");
            }
            Files.walkFileTree(
                    source, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes)
                                throws IOException {
                            return visitFile(path, attributes);
                        }

                        @Override
                        public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) throws IOException {
                            entries.add(describe(path, top.resolve(source.relativize(path)), attributes));
                            return FileVisitResult.CONTINUE;
                        }
                    });
        } catch (IOException e) {
            throw new Failure("cannot read " + (e instanceof FileSystemException named ? named.getFile() : source), e);
        }
        return entries;
    }

    private static SourceEntry describe(Path path, Path name, BasicFileAttributes attributes) throws IOException {
        if (!attributes.isRegularFile() && !attributes.isDirectory()) {
            throw new Failure(
                    "cannot copy " + path + ", which is a broken link, a device, a pipe or a socket; move it away");
        }
        if (!survivesAsText(name)) {
            throw new Failure("the name of " + path + " is not valid in this locale; rename it, or set LC_ALL=C.UTF-8");
        }
        boolean posix = path.getFileSystem().supportedFileAttributeViews().contains("posix");
        return new SourceEntry(
                path,
                name.toString().replace(File.separatorChar, '/'),
                attributes.isDirectory(),
                attributes.isDirectory() ? 0 : attributes.size(),
                posix ? PosixFilePermissions.toString(Files.getPosixFilePermissions(path)) : "rw-rw-rw-");
    }

    private static boolean survivesAsText(Path name) {
        try {
            return Path.of(name.toString()).equals(name);
        } catch (InvalidPathException e) {
            return false;
        }
    }
}
