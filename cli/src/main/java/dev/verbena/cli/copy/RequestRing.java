package dev.verbena.cli.copy;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.TransportException;
import dev.verbena.cli.Failure;
import dev.verbena.cli.HostPort;
import dev.verbena.cli.Packet;
import dev.verbena.cli.serve.CopyService;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/// The client's requests that the server has not answered yet, and the ring of shared buffers that go with them.
///
/// Every request takes the next buffer, and the server's `OK` gives back the oldest.
final class RequestRing {
    static final LongConsumer IGNORED = _ -> {};

    private final Connection connection;
    private final HostPort server;
    private final Duration patience;
    private final Region ring;
    private final Queue<LongConsumer> unanswered = new ArrayDeque<>();
    private long sent;

    RequestRing(Fabric fabric, Connection connection, HostPort server, Duration patience) {
        this.connection = connection;
        this.server = server;
        this.patience = patience;
        ring = fabric.allocate(CopyService.RING_SIZE);
    }

    /// Begins the conversation. Returns false if the server is of the first release.
    boolean open() {
        transmit(Packet.opening(Packet.COPY_SERVICE));
        var _ = receive();
        transmit(new Packet(CopyService.RING).bytes(ring.share(Access.READ).key()));
        return receive().hasMore();
    }

    /// Waits for the buffer of the next request.
    MemorySegment nextSlot(long length) {
        awaitAllBut(CopyService.SLOTS - 1);
        return ring.segment().asSlice(CopyService.offsetOf(sent), length);
    }

    void send(Packet request, LongConsumer onAnswer) {
        awaitAllBut(CopyService.SLOTS - 1);
        unanswered.add(onAnswer);
        sent++;
        transmit(request);
    }

    /// Sends a request, and waits for its answer.
    long ask(Packet request) {
        AtomicLong answer = new AtomicLong();
        send(request, answer::set);
        awaitAllBut(0);
        return answer.get();
    }

    void awaitAllBut(int pending) {
        while (unanswered.size() > pending) {
            Packet.Reader answer = receive();
            unanswered.remove().accept(answer.hasMore() ? answer.number() : 0);
        }
    }

    private void transmit(Packet request) {
        try {
            connection.send(request.toBytes(), patience);
        } catch (TransportException e) {
            // A send fails once the server has refused and closed, and its reason is then among the replies.
            while (!connection.isOpen()) {
                var _ = receive();
            }
            throw explained(e);
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    private Packet.Reader receive() {
        try {
            return Packet.okFrom(server, connection.receive(patience));
        } catch (TransportException e) {
            throw explained(e);
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    private RuntimeException explained(TransportException cause) {
        if (cause.kind() != TransportException.Kind.TIMED_OUT || !connection.isOpen()) {
            return cause;
        }
        connection.abort();
        return Packet.stalled(server, patience);
    }

    private static Failure interrupted() {
        Thread.currentThread().interrupt();
        return new Failure("the copy was interrupted; run it again to resume");
    }
}
