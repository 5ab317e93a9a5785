package dev.verbena.cli.copy;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Conversation;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Packet;
import dev.verbena.cli.serve.CopyService;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;

/// The client's side of a copy. It fills a ring of shared buffers, which the server reads.
///
/// Every request takes the next buffer, and the server's `OK` gives back the oldest.
final class CopySender {
    private final Conversation conversation;
    private final Progress progress;
    private final boolean replace;
    private final Region ring;
    private final long[] lengths = new long[CopyService.SLOTS];
    private long sent;
    private long confirmed;

    CopySender(Conversation conversation, Progress progress, boolean replace) {
        this.replace = replace;
        this.conversation = conversation;
        this.progress = progress;
        ring = conversation.worker.fabric().allocate(CopyService.RING_SIZE);
    }

    /// Returns once every file has its final name.
    void send(List<SourceEntry> entries) {
        conversation.ask(
                new Packet(CopyService.RING).bytes(ring.share(Access.READ).key()));
        for (SourceEntry entry : entries) {
            if (entry.folder()) {
                request(new Packet(CopyService.FOLDER).text(entry.name()).text(entry.permissions()), 0);
            } else {
                sendFile(entry);
            }
        }
        awaitAllBut(0);
    }

    private void sendFile(SourceEntry entry) {
        try (FileChannel file = FileChannel.open(entry.path())) {
            request(
                    new Packet(CopyService.FILE)
                            .text(entry.name())
                            .text(entry.permissions())
                            .number(entry.size())
                            .number(replace ? 1 : 0),
                    0);
            for (long left = entry.size(); left > 0; ) {
                awaitAllBut(CopyService.SLOTS - 1);
                MemorySegment chunk =
                        ring.segment().asSlice(CopyService.offsetOf(sent), Math.min(left, CopyService.SLOT_SIZE));
                for (ByteBuffer buffer = chunk.asByteBuffer(); buffer.hasRemaining(); ) {
                    if (file.read(buffer) < 0) {
                        throw changed(entry);
                    }
                }
                left -= chunk.byteSize();
                request(
                        new Packet(CopyService.CHUNK).number(chunk.byteSize()).number(Checksums.of(chunk)),
                        chunk.byteSize());
            }
            if (file.read(ByteBuffer.allocate(1)) > 0) {
                throw changed(entry);
            }
            request(new Packet(CopyService.END), 0);
        } catch (IOException e) {
            throw new Failure("cannot read " + entry.path(), e);
        }
    }

    private void request(Packet packet, long length) {
        awaitAllBut(CopyService.SLOTS - 1);
        lengths[(int) (sent++ % lengths.length)] = length;
        conversation.send(packet);
        // On a software transport, the server's reads move only while we poll.
        conversation.worker.poll();
    }

    private void awaitAllBut(int pending) {
        while (sent - confirmed > pending) {
            conversation.receive();
            progress.add(lengths[(int) (confirmed++ % lengths.length)]);
        }
    }

    private static Failure changed(SourceEntry entry) {
        return new Failure(entry.path() + " changed size while it was being copied; copy it when nothing writes to it");
    }
}
