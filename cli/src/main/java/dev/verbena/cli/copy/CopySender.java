package dev.verbena.cli.copy;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Packet;
import dev.verbena.cli.serve.CopyService;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.function.LongConsumer;

/// The client's side of a copy. It fills a ring of shared buffers, which the server reads.
///
/// Every request takes the next buffer, and the server's `OK` gives back the oldest.
final class CopySender {
    private final Connection connection;
    private final HostPort server;
    private final Duration patience;
    private final Region ring;
    private final long[] lengths = new long[CopyService.SLOTS];
    private long sent;
    private long confirmed;
    private LongConsumer onConfirmed = _ -> {};

    CopySender(Fabric fabric, Connection connection, HostPort server, Duration patience) {
        this.connection = connection;
        this.server = server;
        this.patience = patience;
        ring = fabric.allocate(CopyService.RING_SIZE);
    }

    /// Returns once every file has its final name.
    void send(List<SourceEntry> entries, boolean replace, Progress progress) throws InterruptedException {
        onConfirmed = progress::add;
        try {
            ask(Packet.opening(Packet.COPY_SERVICE));
            ask(new Packet(CopyService.RING).bytes(ring.share(Access.READ).key()));
            send(entries, replace);
        } catch (TransportException e) {
            if (e.kind() == TransportException.Kind.TIMED_OUT && connection.isOpen()) {
                connection.abort();
                throw Packet.stalled(server, patience);
            }
            // A send fails once the server has refused and closed, and its reason is then among the replies.
            while (!connection.isOpen()) {
                receive();
            }
            throw e;
        }
    }

    private void send(List<SourceEntry> entries, boolean replace) throws InterruptedException {
        for (SourceEntry entry : entries) {
            if (entry.folder()) {
                request(new Packet(CopyService.FOLDER).text(entry.name()).text(entry.permissions()), 0);
            } else {
                sendFile(entry, replace);
            }
        }
        awaitAllBut(0);
    }

    private void sendFile(SourceEntry entry, boolean replace) throws InterruptedException {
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

    private void request(Packet packet, long length) throws InterruptedException {
        awaitAllBut(CopyService.SLOTS - 1);
        lengths[(int) (sent++ % lengths.length)] = length;
        connection.send(packet.toBytes(), patience);
    }

    private void ask(Packet packet) throws InterruptedException {
        connection.send(packet.toBytes(), patience);
        receive();
    }

    private void receive() throws InterruptedException {
        var _ = Packet.okFrom(server, connection.receive(patience));
    }

    private void awaitAllBut(int pending) throws InterruptedException {
        while (sent - confirmed > pending) {
            receive();
            onConfirmed.accept(lengths[(int) (confirmed++ % lengths.length)]);
        }
    }

    private static Failure changed(SourceEntry entry) {
        return new Failure(entry.path() + " changed size while it was being copied; copy it when nothing writes to it");
    }
}
