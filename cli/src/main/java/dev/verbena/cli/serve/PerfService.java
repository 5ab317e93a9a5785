package dev.verbena.cli.serve;

import static java.util.Objects.requireNonNull;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Fabric;
import dev.verbena.Message;
import dev.verbena.Share;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Load;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Sizes;
import dev.verbena.cli.TestMemory;
import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The server's side of `perf`.
///
/// After `ECHO`, `SINK` or `GO`, every message is test data, until an empty one ends the run.
public final class PerfService implements Service {
    /// `size, seed`: makes a region of test bytes. Answers with its key.
    public static final int SHARE = 20;

    /// Answers with the region's checksum.
    public static final int CHECKSUM = 21;

    public static final int ECHO = 22;

    /// At the end, answers with the number of messages, and the checksum of the last.
    public static final int SINK = 23;

    /// Has later regions be on this host's first GPU. The first release lacks this request and those below.
    public static final int USE_GPU = 24;

    /// Has the next connection from the client's host served by the same thread.
    public static final int JOIN = 25;

    /// `op, size, depth, seed, key`: prepares operations of the server's own, on the client's region.
    public static final int BOTH_WAYS = 26;

    /// Starts those, and is otherwise as `SINK`, but not answered. At the end the server sends an empty message too,
    /// and its answer adds the number of its operations, and the checksum that they should have left.
    public static final int GO = 27;

    /// How many connections one thread takes. They divide [#LARGEST_SIZE] between them.
    public static final int MOST_CONNECTIONS = 256;

    public static final long LARGEST_SIZE = 256 << 20;

    /// A client that has said nothing for this long is no longer worth a core.
    private static final long SPIN_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final ServedClient client;
    private final Endpoint endpoint;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment last;
    private @Nullable CudaDevice gpu;
    private @Nullable TestMemory memory;
    private @Nullable TestMemory large;
    private @Nullable Share share;
    private long sharedSize;
    private @Nullable ReverseLoad reverse;
    private int mode;
    private int lastLength;
    private boolean echoWaiting;
    private boolean ending;
    private long runs;
    private long count;
    private long lastRequest = System.nanoTime();

    PerfService(ServedClient client) {
        this.client = client;
        endpoint = client.endpoint();
        last = arena.allocate(Load.LARGEST_COPIED, 64);
    }

    /// Returns a builder whose fabric takes the largest messages that are measured.
    public static Fabric.Builder builder() {
        return FabricOptions.unlessSet(Fabric.builder(), "max.message.size", String.valueOf(LARGEST_SIZE));
    }

    @Override
    public void onMessage(Message message) {
        int length = message.length();
        if (mode == 0) {
            onRequest(new Packet.Reader(message));
        } else if (length == 0) {
            ending = mode == GO;
            mode = 0;
            if (!ending) {
                client.reply(totals());
            }
        } else {
            count++;
            lastLength = length;
            if (length <= Load.LARGEST_COPIED) {
                message.copyTo(0, last, 0, length);
            }
            echoWaiting = mode == ECHO;
            onWritable();
        }
    }

    @Override
    public void onLargeMessage(int length) {
        if (mode == 0) {
            throw Packet.malformed();
        }
        requireSize(length);
        large = atLeast(large, null, length);
        endpoint.receiveInto(large.region(), 0);
    }

    @Override
    public void onWritable() {
        if (echoWaiting) {
            echoWaiting = lastLength <= Load.LARGEST_COPIED
                    ? !endpoint.send(last, 0, lastLength)
                    : !endpoint.send(requireNonNull(large).region(), 0, lastLength, 0);
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        if (reverse != null && (mode == GO || ending)) {
            reverse.load().onCompletion(completion);
        }
    }

    @Override
    public void onTurn() {
        if (reverse == null) {
            return;
        }
        if (mode == GO) {
            var _ = reverse.load().start(reverse.depth(), reverse.depth());
        } else if (ending && reverse.load().isIdle() && endpoint.send(new byte[0])) {
            ending = false;
            client.reply(totals().number(reverse.load().started())
                    .number(reverse.load().checksum()));
            reverse.close();
            reverse = null;
        }
    }

    @Override
    public String summary() {
        return "measured " + runs + (runs == 1 ? " round" : " rounds");
    }

    @Override
    public boolean isUrgent() {
        return mode != 0 || System.nanoTime() - lastRequest < SPIN_NANOS;
    }

    @Override
    public void close() {
        Stream.of(memory, large).filter(Objects::nonNull).forEach(TestMemory::close);
        if (reverse != null) {
            reverse.close();
        }
        if (gpu != null) {
            gpu.close();
        }
        arena.close();
    }

    private Packet totals() {
        return new Packet(Packet.OK).number(count).number(Checksums.of(lastMessage()));
    }

    private long requireSize(long size) {
        long largest = LARGEST_SIZE / client.thread.connections();
        if (size < 1 || size > largest) {
            throw new Failure("it measures sizes up to " + Sizes.show(largest));
        }
        return size;
    }

    private MemorySegment lastMessage() {
        return (lastLength <= Load.LARGEST_COPIED
                        ? last
                        : requireNonNull(large).region().segment())
                .asSlice(0, lastLength);
    }

    /// Returns memory of at least a size, and replaces the old if that is too small. Sizes are rounded up to powers of
    /// two, which bounds their sum: a client can keep closed regions alive by not giving their leases back.
    private TestMemory atLeast(@Nullable TestMemory old, @Nullable CudaDevice place, long size) {
        if (old != null && old.region().size() >= size) {
            return old;
        }
        if (old != null) {
            old.close();
        }
        return TestMemory.allocate(endpoint.worker().fabric(), place, Long.highestOneBit(2 * size - 1));
    }

    private void onRequest(Packet.Reader request) {
        lastRequest = System.nanoTime();
        int type = request.type();
        Packet reply = new Packet(Packet.OK);
        if (type == SHARE) {
            reply.bytes(share(request.number(), request.number()));
        } else if (type == CHECKSUM && memory != null) {
            reply.number(memory.checksum(sharedSize));
        } else if (type == USE_GPU && gpu == null && memory == null) {
            gpu = Cuda.open(0);
        } else if (type == JOIN) {
            client.thread.expectAnother(endpoint.remoteAddress().getAddress());
        } else if (type == BOTH_WAYS && reverse == null) {
            reverse = ReverseLoad.prepare(endpoint, gpu, request.text(), requireSize(request.number()), request);
        } else if (type == ECHO || type == SINK || (type == GO && reverse != null && !ending)) {
            mode = type;
            count = 0;
        } else {
            throw Packet.malformed();
        }
        runs += type == SHARE || type == ECHO ? 1 : 0;
        if (type != GO) {
            client.reply(reply);
        }
    }

    private byte[] share(long size, long seed) {
        requireSize(size);
        if (share != null) {
            share.close();
        }
        memory = atLeast(memory, gpu, size);
        sharedSize = size;
        memory.fill(size, seed);
        share = memory.region().share(0, size, Access.READ_WRITE);
        return share.key();
    }
}
