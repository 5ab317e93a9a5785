package dev.verbena.cli.receive;

import dev.verbena.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/// The server's folder, and what all copies into it share. Thread-safe.
///
/// Its lock is held from the check that a name is free to the rename that takes it.
public final class Destination {
    private static final int DEEPEST = 1024;
    private static final int SYNCING_THREADS = 32;

    final Path root;

    /// The file keys of the parts that this process has locked. Closing a second descriptor of one would end its lock.
    final Set<Object> lockedParts = ConcurrentHashMap.newKeySet();

    /// A file system commits many files at once if they are synced side by side.
    final Executor syncing = Executors.newFixedThreadPool(
            SYNCING_THREADS, Thread.ofPlatform().daemon().name("sync-", 0).factory());

    public Destination(Path folder) {
        try {
            root = folder.toRealPath();
        } catch (IOException e) {
            throw new Failure("cannot serve " + folder, e);
        }
        if (!Files.isDirectory(root) || !Files.isWritable(root)) {
            throw new Failure("cannot serve " + folder + ", which is not a writable folder; give --dir one that is");
        }
    }

    /// Splits a client's name into parts, of which none can lead out of its folder.
    List<String> parse(String name) {
        List<String> parts = List.of(name.split("/", -1));
        if (parts.size() > DEEPEST) {
            throw new Failure("it takes folders up to " + DEEPEST + " deep; pack deeper ones with tar");
        }
        for (String part : parts) {
            Path next = root.resolve(asPath(part, name));
            if (part.isEmpty() || part.equals(".") || part.equals("..") || !root.equals(next.getParent())) {
                throw new Failure("the name " + name + " leads outside the server's folder");
            }
            if (PartialFile.isResumableName(part)) {
                throw new Failure(name + " is named as the part of an interrupted copy is; remove or rename it");
            }
        }
        return parts;
    }

    static Path asPath(String text, String name) {
        try {
            return Path.of(text);
        } catch (InvalidPathException e) {
            throw new Failure("the name " + name
                    + " is not valid on the server; if it is not ASCII, start the server with LC_ALL=C.UTF-8");
        }
    }
}
