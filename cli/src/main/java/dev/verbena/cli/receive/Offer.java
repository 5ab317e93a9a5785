package dev.verbena.cli.receive;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Blocks;
import dev.verbena.cli.Failure;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/// A file of which the server may have all, or a part from an interrupted copy. Both are compared with the client's,
/// block by block from the start.
///
/// The client chooses no block's length. If it could, it would learn a file's bytes one at a time.
final class Offer {
    private final Destination destination;
    private final Goal goal;
    private final Folder folder;
    private final @Nullable FileChannel existing;
    private final @Nullable PartialFile part;
    private final long partLength;
    private long position;
    private long sameInExisting;
    private long sameInPart;

    Offer(Destination destination, Goal goal, Folder folder) throws IOException {
        this.destination = destination;
        this.goal = goal;
        this.folder = folder;
        existing = openExisting();
        try {
            if (existing == null) {
                goal.requireFreeName(folder);
            }
            part = PartialFile.find(destination, goal, folder);
            partLength = part == null ? 0 : Math.min(part.channel.size(), goal.size()) & -Blocks.SIZE;
        } catch (IOException e) {
            closeExisting();
            throw e;
        }
    }

    Goal goal() {
        return goal;
    }

    /// Returns whether comparing the next block could spare sending it.
    boolean wantsMore() {
        return existingMayMatch() || partMayMatch();
    }

    void compare(byte[] digest, MemorySegment scratch) throws IOException {
        MemorySegment block = scratch.asSlice(0, Math.min(Blocks.SIZE, goal.size() - position));
        if (existingMayMatch() && matches(requireNonNull(existing), block, digest)) {
            sameInExisting += block.byteSize();
        }
        if (partMayMatch() && matches(requireNonNull(part).channel, block, digest)) {
            sameInPart += block.byteSize();
        }
        position += block.byteSize();
    }

    /// Returns how much of the file the client need not send.
    long kept() {
        return isWhole() ? goal.size() : sameInPart;
    }

    /// Ends the offer. Returns the file to go on with, or null if the server has it whole. After a failure the offer
    /// must still be closed.
    @Nullable
    PartialFile accept() throws IOException {
        closeExisting();
        if (isWhole()) {
            folder.setTime(goal.last(), goal.metadata().modified());
            folder.changeMode(goal.last(), _ -> goal.metadata().mode());
            if (part != null) {
                part.close(false);
            }
            return null;
        }
        if (existing != null) {
            goal.requireFreeName(folder);
        }
        if (part == null) {
            return PartialFile.create(destination, goal, folder);
        }
        part.resumeAt(sameInPart);
        return part;
    }

    void close() throws IOException {
        if (part != null) {
            part.close(true);
        }
        closeExisting();
    }

    private @Nullable FileChannel openExisting() throws IOException {
        BasicFileAttributes found = goal.metadata().isArchive() ? folder.find(goal.last()) : null;
        try {
            return found != null && found.isRegularFile() && found.size() == goal.size()
                    ? folder.openFile(goal.last(), false)
                    : null;
        } catch (AccessDeniedException unreadable) {
            if (!goal.replace()) {
                throw new Failure(goal.name() + " already exists on the server, which may not read it to compare;"
                        + " pass --replace to replace it");
            }
            return null;
        }
    }

    private boolean isWhole() {
        return existing != null && sameInExisting == goal.size();
    }

    private boolean existingMayMatch() {
        return existing != null && sameInExisting == position && position < goal.size();
    }

    private boolean partMayMatch() {
        return sameInPart == position && position < partLength;
    }

    private boolean matches(FileChannel file, MemorySegment block, byte[] digest) throws IOException {
        return Blocks.read(file, position, block) && MessageDigest.isEqual(Blocks.digest(block), digest);
    }

    private void closeExisting() throws IOException {
        if (existing != null) {
            existing.close();
        }
    }
}
