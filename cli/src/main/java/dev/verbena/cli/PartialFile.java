package dev.verbena.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.util.Set;
import java.util.UUID;

/// A file that is being received, under a hidden name until it is whole and on disk.
final class PartialFile {
    /// Writing back as we go keeps the last wait short, so that it is not taken for a stall.
    private static final long BYTES_BETWEEN_SYNCS = 256 << 20;

    private final String name;
    private final Path target;
    private final Path temporary;
    private final FileChannel channel;
    private long left;
    private long unsynced;

    PartialFile(String name, Path target, long size, FileAttribute<?>[] attributes) {
        this.name = name;
        this.target = target;
        left = size;
        temporary = target.resolveSibling(".verbena-" + UUID.randomUUID() + ".part");
        try {
            channel = FileChannel.open(
                    temporary, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), attributes);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    void append(MemorySegment chunk, long checksum) {
        if (chunk.byteSize() > left) {
            throw Packet.malformed();
        }
        if (Checksums.of(chunk) != checksum) {
            throw new Failure(name + " was damaged on the way; try again, and suspect the transport if it recurs");
        }
        try {
            for (ByteBuffer buffer = chunk.asByteBuffer(); buffer.hasRemaining(); ) {
                channel.write(buffer);
            }
            left -= chunk.byteSize();
            unsynced += chunk.byteSize();
            if (unsynced >= BYTES_BETWEEN_SYNCS) {
                channel.force(false);
                unsynced = 0;
            }
        } catch (IOException e) {
            throw failed(e);
        }
    }

    /// Renaming replaces a symbolic link of the final name, and never follows it.
    void finish() {
        if (left != 0) {
            throw Packet.malformed();
        }
        try {
            channel.force(false);
            channel.close();
            Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw failed(e);
        }
    }

    void discard() {
        try (channel) {
            Files.deleteIfExists(temporary);
        } catch (IOException e) {
            Main.say(requireNonNull(new Failure("cannot remove " + temporary, e).getMessage()));
        }
    }

    private Failure failed(IOException cause) {
        return new Failure("cannot write " + name, cause);
    }
}
