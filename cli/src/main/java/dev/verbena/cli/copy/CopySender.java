package dev.verbena.cli.copy;

import static dev.verbena.cli.copy.RequestRing.IGNORED;

import dev.verbena.cli.Blocks;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Metadata;
import dev.verbena.cli.Packet;
import dev.verbena.cli.serve.CopyService;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;

/// The client's side of a copy. It turns files, folders and links into requests.
final class CopySender implements Sources.Visitor {
    private final RequestRing requests;
    private final boolean archive;
    private final boolean replace;
    private final Progress progress;

    /// For each folder that is being walked, whether the server has just made it. Nothing in such a folder needs a
    /// round trip.
    private final Deque<Boolean> isNew = new ArrayDeque<>(List.of(false));

    private boolean firstRelease;
    private boolean worthComparing;
    private long files;
    private long bytes;
    private long bytesSent;

    CopySender(RequestRing requests, boolean archive, boolean replace, Progress progress) {
        this.requests = requests;
        this.archive = archive;
        this.replace = replace;
        this.progress = progress;
    }

    /// Returns once every file has its final name.
    void send(Sources sources) {
        firstRelease = !requests.open();
        if (firstRelease && archive) {
            throw new Failure("the server is too old for --archive; upgrade it");
        }
        sources.walk(this);
        finish();
    }

    long files() {
        return files;
    }

    long bytes() {
        return bytes;
    }

    long bytesSent() {
        return bytesSent;
    }

    @Override
    public void visit(Sources.Entry entry) throws IOException {
        if (entry.attributes().isDirectory()) {
            Metadata metadata = FileState.of(entry.path()).metadata(archive);
            Packet request = metadata.appendTo(
                    new Packet(CopyService.FOLDER).text(entry.name()).text(metadata.permissions()));
            if (isNew.getLast()) {
                requests.send(request, IGNORED);
                isNew.add(true);
            } else {
                isNew.add(requests.ask(request) != 0);
            }
            return;
        }
        files++;
        if (entry.attributes().isSymbolicLink()) {
            Metadata metadata = new Metadata(0777, entry.attributes().lastModifiedTime());
            requests.send(describe(CopyService.LINK, entry, metadata, 0).text(Sources.targetOf(entry.path())), IGNORED);
        } else {
            sendFile(entry);
        }
    }

    @Override
    public void leaveFolder() {
        isNew.removeLast();
    }

    private void sendFile(Sources.Entry entry) throws IOException {
        FileState before = FileState.of(entry.path());
        before.awaitNextTick();
        long size = before.size();
        Metadata metadata = before.metadata(archive);
        try (FileChannel file = FileChannel.open(entry.path())) {
            long from = 0;
            if (firstRelease || isNew.getLast() || (!archive && size <= Blocks.SIZE)) {
                requests.send(describe(CopyService.FILE, entry, metadata, size), IGNORED);
            } else {
                from = offer(describe(CopyService.OFFER, entry, metadata, size), file, size);
                progress.add(from < 0 ? size : from);
            }
            boolean intact = from < 0 || sendChunks(file, from, size);
            if (!intact || file.read(ByteBuffer.allocate(1), size) > 0 || !isStill(entry.path(), before)) {
                finish();
                throw new Failure(
                        entry.path() + " changed while it was being copied; copy it when nothing writes to it");
            }
            if (from >= 0) {
                requests.send(new Packet(CopyService.END), IGNORED);
            }
        }
        bytes += size;
    }

    /// Returns how much of the file the server has, or -1 if it has the file itself.
    private long offer(Packet offer, FileChannel file, long size) throws IOException {
        LongConsumer onAnswer = more -> worthComparing = more != 0;
        worthComparing = true;
        requests.send(offer, onAnswer);
        // One block's digest costs less than waiting to hear whether it is wanted.
        if (size > Blocks.SIZE) {
            requests.awaitAllBut(0);
        }
        for (long at = 0; at < size && worthComparing; at += Blocks.SIZE) {
            MemorySegment block = requests.nextSlot(Math.min(size - at, Blocks.SIZE));
            if (!Blocks.read(file, at, block)) {
                break;
            }
            requests.send(new Packet(CopyService.COMPARE).bytes(Blocks.digest(block)), onAnswer);
        }
        long from = requests.ask(new Packet(CopyService.RESUME));
        if (from < -1 || from > size) {
            throw Packet.malformed();
        }
        return from;
    }

    /// Returns false if the file has become shorter.
    private boolean sendChunks(FileChannel file, long from, long size) throws IOException {
        for (long at = from; at < size; at += Blocks.SIZE) {
            long length = Math.min(size - at, Blocks.SIZE);
            MemorySegment block = requests.nextSlot(length);
            if (!Blocks.read(file, at, block)) {
                return false;
            }
            long start = archive ? Blocks.nextPage(block, 0, false) : 0;
            long count = start == length ? 0 : (archive ? Blocks.endOfData(block) : length) - start;
            Packet chunk =
                    new Packet(CopyService.CHUNK).number(length).number(Checksums.of(block.asSlice(start, count)));
            requests.send(chunk.number(start).number(count), _ -> progress.add(length));
            bytesSent += count;
        }
        return true;
    }

    private Packet describe(int type, Sources.Entry entry, Metadata metadata, long size) {
        return metadata.appendTo(new Packet(type)
                .text(entry.name())
                .text(metadata.permissions())
                .number(size)
                .number(replace ? 1 : 0));
    }

    private void finish() {
        if (!firstRelease) {
            requests.send(new Packet(CopyService.FINISH), IGNORED);
        }
        requests.awaitAllBut(0);
    }

    private static boolean isStill(Path path, FileState before) throws IOException {
        try {
            return FileState.of(path).equals(before);
        } catch (NoSuchFileException removed) {
            return false;
        }
    }
}
