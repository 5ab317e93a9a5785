package dev.verbena.cli.serve;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.Share;
import dev.verbena.cli.Checksums;
import dev.verbena.cli.Failure;
import dev.verbena.cli.Packet;
import dev.verbena.cli.Sizes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/// The server's side of `perf`.
///
/// After `ECHO` or `SINK`, every message is test data, until an empty one ends the run.
public final class PerfService implements Service {
    /// `size, seed`: makes a region of test bytes. Answers with its key.
    public static final int SHARE = 20;

    /// Answers with the region's checksum.
    public static final int CHECKSUM = 21;

    public static final int ECHO = 22;

    /// At the end, answers with the number of messages, and the checksum of the last.
    public static final int SINK = 23;

    public static final long LARGEST_SIZE = 256 << 20;

    /// A client that has said nothing for this long is no longer worth a core.
    private static final long SPIN_NANOS = TimeUnit.SECONDS.toNanos(60);

    private final ServedClient client;
    private final Endpoint endpoint;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment last;
    private @Nullable Region region;
    private @Nullable Share share;
    private @Nullable MemorySegment shared;
    private int mode;
    private int lastLength;
    private boolean echoWaiting;
    private long count;
    private long lastRequest = System.nanoTime();

    PerfService(ServedClient client) {
        this.client = client;
        endpoint = client.endpoint();
        last = arena.allocate(endpoint.maxMessageSize(), 64);
    }

    @Override
    public void onMessage(Message message) {
        int length = message.length();
        if (mode == 0) {
            onRequest(new Packet.Reader(message));
        } else if (length == 0) {
            mode = 0;
            client.reply(new Packet(Packet.OK).number(count).number(Checksums.of(last.asSlice(0, lastLength))));
        } else {
            count++;
            lastLength = length;
            message.copyTo(0, last, 0, length);
            echoWaiting = mode == ECHO;
            onWritable();
        }
    }

    @Override
    public void onWritable() {
        if (echoWaiting) {
            echoWaiting = !endpoint.send(last, 0, lastLength);
        }
    }

    @Override
    public boolean isUrgent() {
        return mode != 0 || System.nanoTime() - lastRequest < SPIN_NANOS;
    }

    @Override
    public void close() {
        closeRegion();
        arena.close();
    }

    private void closeRegion() {
        if (region != null) {
            region.close();
        }
    }

    private void onRequest(Packet.Reader request) {
        lastRequest = System.nanoTime();
        int type = request.type();
        Packet reply = new Packet(Packet.OK);
        if (type == SHARE) {
            reply.bytes(share(request.number(), request.number()));
        } else if (type == CHECKSUM && shared != null) {
            reply.number(Checksums.of(shared));
        } else if (type == ECHO || type == SINK) {
            mode = type;
            count = 0;
        } else {
            throw Packet.malformed();
        }
        client.reply(reply);
    }

    private byte[] share(long size, long seed) {
        if (size < 1 || size > LARGEST_SIZE) {
            throw new Failure("it measures sizes up to " + Sizes.show(LARGEST_SIZE));
        }
        if (share != null) {
            share.close();
        }
        // A client can keep a closed region alive by not giving its lease back. Doubling bounds the sum of them.
        if (region == null || region.size() < size) {
            closeRegion();
            region = endpoint.worker().fabric().allocate(Long.highestOneBit(2 * size - 1));
        }
        shared = region.segment().asSlice(0, size);
        Checksums.fill(shared, seed);
        share = region.share(0, size, Access.READ_WRITE);
        return share.key();
    }
}
