package dev.verbena.cli.copy;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Metadata;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/// What the file system says of a file. Any write changes it, even one that puts the old time back.
record FileState(Map<String, Object> attributes) {
    private static final String NAMES =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix")
                    ? "unix:size,lastModifiedTime,ctime,fileKey,mode"
                    : "size,lastModifiedTime,fileKey";

    /// Linux takes a file's times from a clock that ticks at least this often.
    private static final Duration TICK = Duration.ofMillis(11);

    static FileState of(Path path) throws IOException {
        return new FileState(Files.readAttributes(path, NAMES));
    }

    long size() {
        return (long) requireNonNull(attributes.get("size"));
    }

    Metadata metadata(boolean archive) {
        return new Metadata(
                (int) attributes.getOrDefault("mode", 0666),
                archive ? (FileTime) attributes.get("lastModifiedTime") : null);
    }

    /// A write in the same tick as the last one would leave no trace. So a file is read only once that tick is over.
    void awaitNextTick() {
        if (attributes.get("ctime") instanceof FileTime changed
                && Duration.between(changed.toInstant(), Instant.now()).abs().compareTo(TICK) < 0) {
            LockSupport.parkNanos(TICK.toNanos());
        }
    }
}
