package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.cli.Blocks;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Metadata;
import dev.verbena.cli.Packet;
import dev.verbena.cli.receive.Destination;
import dev.verbena.cli.receive.Goal;
import dev.verbena.cli.receive.Receiver;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// The server's side of a copy. It reads chunks from the client's ring, and carries out requests in order.
///
/// Fields in brackets, and the requests after `END`, are unknown to the first release.
public final class CopyService implements Service {
    /// `key` of the client's ring. It comes first, and takes no slot. Answers with `[1]`.
    public static final int RING = 10;

    /// `name, permissions, [metadata]`. Answers with `[1 if it is new]`.
    public static final int FOLDER = 11;

    /// `name, permissions, size, replace, [metadata]`
    public static final int FILE = 12;

    /// `length, checksum, [start, count]`: the file's next `length` bytes, in this request's slot. All but `count` of
    /// them from `start` are zeros, and are neither read nor in the checksum.
    public static final int CHUNK = 13;

    /// With metadata in `FILE`, it is answered before the file is synced.
    public static final int END = 14;

    /// As `FILE`, for one that the server may have. Answers with 1 if there is anything to compare with.
    public static final int OFFER = 15;

    /// `digest` of the offered file's next block. Answers with 1 if the block after it is worth comparing.
    public static final int COMPARE = 16;

    /// Ends an offer. Answers with where the chunks are to start, or with -1 if neither they nor `END` are needed.
    public static final int RESUME = 17;

    /// As `FILE`, and then `target`.
    public static final int LINK = 18;

    /// Drops a file that has not ended. It is answered when all others have their final names.
    public static final int FINISH = 19;

    public static final int SLOTS = 16;
    public static final long SLOT_SIZE = Blocks.SIZE;
    public static final long RING_SIZE = SLOTS * SLOT_SIZE;

    /// A request, which for a chunk must wait until its read has completed.
    private static final class Step {
        final LongSupplier action;
        boolean ready = true;

        Step(LongSupplier action) {
            this.action = action;
        }

        static Step of(Runnable action) {
            return new Step(() -> {
                action.run();
                return 0;
            });
        }

        static Step asking(BooleanSupplier action) {
            return new Step(() -> action.getAsBoolean() ? 1 : 0);
        }
    }

    private final ServedClient client;
    private final Receiver receiver;
    private final Region ring;
    private final @Nullable Step[] steps = new Step[SLOTS];
    private @Nullable RemoteRegion source;
    private long received;
    private long finished;
    private long bytes;

    CopyService(ServedClient client, Destination destination) {
        this.client = client;
        receiver = new Receiver(destination);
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
            client.reply(new Packet(Packet.OK).number(1));
            return;
        }
        if (source == null || source.size() != RING_SIZE || received - finished == SLOTS) {
            throw Packet.malformed();
        }
        MemorySegment slot = ring.segment().asSlice(offsetOf(received), SLOT_SIZE);
        steps[(int) (received % SLOTS)] = switch (type) {
            case FOLDER -> Step.asking(() -> receiver.folder(request.text(), Metadata.read(request.text(), request)));
            case FILE -> Step.of(() -> receiver.begin(goalOf(request)));
            case CHUNK -> fetch(source, request, slot);
            case END -> Step.of(receiver::end);
            case OFFER -> Step.asking(() -> receiver.offer(goalOf(request)));
            case COMPARE -> Step.asking(() -> receiver.compare(request.bytes(), slot));
            case RESUME -> new Step(receiver::resume);
            case LINK -> Step.of(() -> receiver.link(goalOf(request), request.text()));
            case FINISH -> Step.of(receiver::finish);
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
    public String summary() {
        long files = receiver.files();
        return String.format(Locale.ROOT, "copied %,d %s, %,d bytes", files, files == 1 ? "file" : "files", bytes);
    }

    @Override
    public void close() {
        receiver.close();
        ring.close();
    }

    private static Goal goalOf(Packet.Reader request) {
        String name = request.text();
        String permissions = request.text();
        long size = request.number();
        boolean replace = request.number() != 0;
        boolean firstRelease = !request.hasMore();
        if (size < 0) {
            throw Packet.malformed();
        }
        return new Goal(name, Metadata.read(permissions, request), size, replace, firstRelease);
    }

    private Step fetch(RemoteRegion from, Packet.Reader request, MemorySegment slot) {
        long length = request.number();
        long checksum = request.number();
        boolean sparse = request.hasMore();
        long start = sparse ? request.number() : 0;
        long count = sparse ? request.number() : length;
        if (length < 1 || length > SLOT_SIZE || start < 0 || count < 0 || count > length - start) {
            throw Packet.malformed();
        }
        long offset = offsetOf(received) + start;
        // The endpoint's queue is far longer than the ring, so it refuses only when it is ending.
        if (count > 0 && !client.endpoint().read(ring, offset, from, offset, count, received)) {
            throw new Failure("the connection is closing");
        }
        Step step = Step.of(() -> {
            receiver.append(length, start, slot.asSlice(start, count), checksum);
            bytes += count;
        });
        step.ready = count == 0;
        return step;
    }

    private void advance() {
        for (; finished < received; finished++) {
            Step step = requireNonNull(steps[(int) (finished % SLOTS)]);
            if (!step.ready) {
                return;
            }
            client.reply(new Packet(Packet.OK).number(step.action.getAsLong()));
        }
    }
}
