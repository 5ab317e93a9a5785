package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Main;
import dev.verbena.cli.Packet;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;

/// A file that is being received, under a hidden name until it is whole and on disk.
final class PartialFile {
    /// Writing back as we go keeps the last wait short, so that it is not taken for a stall.
    private static final long BYTES_BETWEEN_SYNCS = 256 << 20;

    /// What the client asked for.
    ///
    /// @param name the whole name, of which `last` is the last part
    record Goal(String name, Path last, long size, boolean replace) {}

    private final Destination destination;
    private final Goal goal;
    private final Folder folder;
    private final Path temporary = Destination.hiddenName();
    private final FileChannel channel;
    private long left;
    private long unsynced;

    /// Takes over the folder.
    PartialFile(Destination destination, Goal goal, Folder folder, FileAttribute<?>[] attributes) throws IOException {
        this.destination = destination;
        this.goal = goal;
        this.folder = folder;
        left = goal.size();
        try {
            requireFreeName();
            channel = folder.create(temporary, attributes);
        } catch (IOException | Failure e) {
            folder.close();
            throw e;
        }
    }

    void append(MemorySegment chunk, long checksum) {
        if (chunk.byteSize() > left) {
            throw Packet.malformed();
        }
        if (Checksums.of(chunk) != checksum) {
            throw new Failure(
                    goal.name() + " was damaged on the way; try again, and suspect the transport if it recurs");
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

    void finish() {
        if (left != 0) {
            throw Packet.malformed();
        }
        try {
            channel.force(false);
            channel.close();
            // Another client may be finishing a file of the same name.
            synchronized (destination) {
                requireFreeName();
                folder.move(temporary, folder, goal.last());
            }
            folder.close();
        } catch (IOException e) {
            throw failed(e);
        }
    }

    void discard() {
        try (folder;
                channel) {
            folder.delete(temporary);
        } catch (IOException e) {
            Main.say(requireNonNull(new Failure("cannot remove " + temporary, e).getMessage()));
        }
    }

    private void requireFreeName() throws IOException {
        BasicFileAttributes found = folder.find(goal.last());
        if (found != null && found.isDirectory()) {
            throw new Failure(
                    "cannot write " + goal.name() + ", because a folder has that name; remove it or rename the source");
        }
        if (found != null && !goal.replace()) {
            throw new Failure(goal.name() + " already exists on the server; pass --replace to replace it");
        }
    }

    private Failure failed(IOException cause) {
        return new Failure("cannot write " + goal.name(), cause);
    }
}
