package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Packet;
import org.jspecify.annotations.Nullable;

/// The server's side of a copy. It reads chunks from the client's ring, and carries out requests in order.
public final class CopyService implements Service {
    /// `key` of the client's ring. It comes first, and takes no slot.
    public static final int RING = 10;

    /// `name, permissions`
    public static final int FOLDER = 11;

    /// `name, permissions, size, replace`
    public static final int FILE = 12;

    /// `length, checksum` of the bytes in this request's slot.
    public static final int CHUNK = 13;

    public static final int END = 14;

    public static final int SLOTS = 16;
    public static final long SLOT_SIZE = 1 << 20;
    public static final long RING_SIZE = SLOTS * SLOT_SIZE;

    /// A request, which for a chunk must wait until its read has completed.
    private static final class Step {
        final Runnable action;
        boolean ready;

        Step(Runnable action, boolean ready) {
            this.action = action;
            this.ready = ready;
        }
    }

    private final ServedClient client;
    private final Destination destination;
    private final Region ring;
    private final @Nullable Step[] steps = new Step[SLOTS];
    private @Nullable RemoteRegion source;
    private @Nullable PartialFile file;
    private long received;
    private long finished;

    CopyService(ServedClient client, Destination destination) {
        this.client = client;
        this.destination = destination;
        ring = client.endpoint().worker().fabric().allocate(RING_SIZE);
    }

    public static long offsetOf(long request) {
        return request % SLOTS * SLOT_SIZE;
    }

    @Override
    public void onMessage(Message message) {
        Packet.Reader request = new Packet.Reader(message);
        int type = request.type();
        if (type == RING && source == null) {
            source = client.endpoint().remote(request.bytes());
            client.reply(new Packet(Packet.OK));
            return;
        }
        if (source == null || source.size() != RING_SIZE || received - finished == SLOTS) {
            throw Packet.malformed();
        }
        steps[(int) (received % SLOTS)] = switch (type) {
            case FOLDER -> new Step(() -> destination.makeFolder(request.text(), request.text()), true);
            case FILE ->
                new Step(() -> begin(request.text(), request.text(), request.number(), request.number() != 0), true);
            case CHUNK -> fetch(source, request.number(), request.number());
            case END -> new Step(this::end, true);
            default -> throw Packet.malformed();
        };
        received++;
        advance();
    }

    @Override
    public void onCompletion(Completion completion) {
        TransportException failure = completion.failure();
        if (failure != null) {
            throw failure;
        }
        requireNonNull(steps[(int) (completion.token() % SLOTS)]).ready = true;
        advance();
    }

    @Override
    public void close() {
        if (file != null) {
            file.discard();
        }
        ring.close();
    }

    private Step fetch(RemoteRegion from, long length, long checksum) {
        if (length < 1 || length > SLOT_SIZE) {
            throw Packet.malformed();
        }
        long offset = offsetOf(received);
        // The endpoint's queue is far longer than the ring, so it refuses only when it is ending.
        if (!client.endpoint().read(ring, offset, from, offset, length, received)) {
            throw new Failure("the connection is closing");
        }
        return new Step(() -> current().append(ring.segment().asSlice(offset, length), checksum), false);
    }

    private void advance() {
        for (; finished < received; finished++) {
            Step step = requireNonNull(steps[(int) (finished % SLOTS)]);
            if (!step.ready) {
                return;
            }
            step.action.run();
            client.reply(new Packet(Packet.OK));
        }
    }

    private void begin(String name, String permissions, long size, boolean replace) {
        if (file != null || size < 0) {
            throw Packet.malformed();
        }
        file = destination.begin(name, permissions, size, replace);
    }

    private void end() {
        current().finish();
        file = null;
    }

    private PartialFile current() {
        if (file == null) {
            throw Packet.malformed();
        }
        return file;
    }
}
