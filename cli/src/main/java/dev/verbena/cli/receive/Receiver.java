package dev.verbena.cli.receive;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Failure;
import dev.verbena.cli.Main;
import dev.verbena.cli.Metadata;
import dev.verbena.cli.Packet;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/// Carries out one client's requests on disk. One thread uses it, and finished files are synced on others.
public final class Receiver {
    private static final int MOST_SYNCING = 32;

    private final Destination destination;
    private final FolderStack folders;
    private final Semaphore room = new Semaphore(MOST_SYNCING);
    private final AtomicReference<@Nullable RuntimeException> syncFailure = new AtomicReference<>();
    private final AtomicLong files = new AtomicLong();
    private @Nullable Offer offer;
    private @Nullable PartialFile file;
    private boolean waitsForEach;

    public Receiver(Destination destination) {
        this.destination = destination;
        folders = new FolderStack(destination);
    }

    /// Returns how many files and links have got their final names.
    public long files() {
        return files.get();
    }

    /// Returns whether the folder is new, and so has nothing to compare with.
    public boolean folder(String name, Metadata metadata) {
        requireNoFile();
        try {
            return folders.make(name, metadata);
        } catch (IOException e) {
            throw new Failure("cannot make the folder " + name, e);
        }
    }

    public void link(Goal goal, String target) {
        requireNoFile();
        var _ = Destination.asPath(target, goal.name());
        try {
            Folder folder = folders.parentOf(goal.name());
            BasicFileAttributes found = folder.find(goal.last());
            if (found == null
                    || !found.isSymbolicLink()
                    || !folder.readLink(goal.last()).equals(target)) {
                makeLink(folder, goal, target);
            }
            folder.setTime(goal.last(), goal.metadata().modified());
        } catch (IOException e) {
            throw goal.failed(e);
        }
    }

    public void begin(Goal goal) {
        requireNoFile();
        try {
            Folder folder = folders.parentOf(goal.name());
            goal.requireFreeName(folder);
            file = PartialFile.create(destination, goal, folder);
            waitsForEach = goal.firstRelease();
        } catch (IOException e) {
            throw goal.failed(e);
        }
    }

    /// Returns whether there is anything to compare with.
    public boolean offer(Goal goal) {
        requireNoFile();
        try {
            offer = new Offer(destination, goal, folders.parentOf(goal.name()));
            return offer.wantsMore();
        } catch (IOException e) {
            throw goal.failed(e);
        }
    }

    /// Returns whether the next block is worth comparing too.
    public boolean compare(byte[] digest, MemorySegment scratch) {
        Offer current = expect(offer);
        try {
            current.compare(digest, scratch);
            return current.wantsMore();
        } catch (IOException e) {
            throw current.goal().failed(e);
        }
    }

    /// Returns where the client is to go on, or -1 if the server has the file whole.
    public long resume() {
        Offer current = expect(offer);
        try {
            file = current.accept();
            offer = null;
            return file == null ? -1 : current.kept();
        } catch (IOException e) {
            throw current.goal().failed(e);
        }
    }

    public void append(long length, long start, MemorySegment data, long checksum) {
        expect(file).append(length, start, data, checksum);
    }

    public void end() {
        PartialFile whole = expect(file);
        whole.end();
        file = null;
        room.acquireUninterruptibly();
        destination.syncing.execute(() -> publish(whole));
        if (waitsForEach) {
            awaitSyncs();
            throwSyncFailure();
        }
    }

    /// Drops the file that is under way, if there is one, and returns when all the others have their final names.
    public void finish() {
        stop(false);
        throwSyncFailure();
    }

    /// Ends a copy that may have been interrupted.
    public void close() {
        try {
            stop(true);
            throwSyncFailure();
        } catch (Failure e) {
            Main.say(requireNonNull(e.getMessage()));
        }
    }

    private void makeLink(Folder folder, Goal goal, String target) throws IOException {
        String hidden = PartialFile.randomName();
        synchronized (destination) {
            goal.requireFreeName(folder);
            folder.makeLink(hidden, target);
            try {
                folder.rename(hidden, goal.last());
            } finally {
                folder.delete(hidden);
            }
        }
        files.incrementAndGet();
    }

    private void publish(PartialFile whole) {
        try {
            whole.publish();
            files.incrementAndGet();
        } catch (RuntimeException e) {
            syncFailure.compareAndSet(null, e);
        } finally {
            room.release();
        }
    }

    private void stop(boolean keepPart) {
        if (file != null) {
            file.close(keepPart);
            file = null;
        }
        awaitSyncs();
        Offer open = offer;
        offer = null;
        try {
            try {
                if (open != null) {
                    open.close();
                }
            } finally {
                folders.close();
            }
        } catch (IOException e) {
            throw new Failure("cannot close a file", e);
        }
    }

    private void awaitSyncs() {
        room.acquireUninterruptibly(MOST_SYNCING);
        room.release(MOST_SYNCING);
    }

    private void requireNoFile() {
        if (file != null || offer != null) {
            throw Packet.malformed();
        }
        throwSyncFailure();
    }

    private void throwSyncFailure() {
        RuntimeException failure = syncFailure.getAndSet(null);
        if (failure != null) {
            throw failure;
        }
    }

    private static <T> T expect(@Nullable T state) {
        if (state == null) {
            throw Packet.malformed();
        }
        return state;
    }
}
