package dev.verbena.cli;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import org.jspecify.annotations.Nullable;

/// Operations of one kind and size on one endpoint. Both ends of `perf` run one when it goes both ways.
///
/// If all went well, the two ends' regions hold the same bytes afterwards.
public final class Load {
    /// Larger messages go from region to region.
    public static final int LARGEST_COPIED = (64 << 10) + 256;

    public static final int DEEPEST = 4096;

    private final Endpoint endpoint;
    private final Op op;
    private final long size;
    private final TestMemory memory;
    private final Region local;
    private final @Nullable RemoteRegion remote;
    private final long word;
    private long started;
    private long finished;

    /// Fills the memory. The peer's must have been filled from [#peerSeed].
    public Load(Endpoint endpoint, Op op, long size, TestMemory memory, long seed, @Nullable RemoteRegion remote) {
        if (op.isAtomic() && !endpoint.hasAtomics()) {
            throw new Failure(endpoint.lane(Lane.Role.MEMORY).transport() + " has no atomics; name another transport");
        }
        if (op == Op.SEND && size > endpoint.maxMessageSize()) {
            throw new Failure(HostPort.of(endpoint.remoteAddress()) + " takes messages of at most "
                    + endpoint.maxMessageSize() + " bytes; upgrade it, or raise VERBENA_MAX_MESSAGE_SIZE there");
        }
        this.endpoint = endpoint;
        this.op = op;
        this.size = size;
        this.memory = memory;
        this.remote = remote;
        local = memory.region();
        memory.fill(size, seed);
        word = op.isAtomic() ? local.segment().get(JAVA_LONG, 0) : 0;
    }

    /// Returns the seed for the peer's memory. For atomics it is the same, so that both ends know the starting word.
    /// Otherwise it differs, so that a transfer has something to change.
    public static long peerSeed(Op op, long seed) {
        return op.isAtomic() ? seed : seed + 1;
    }

    public long started() {
        return started;
    }

    public boolean isIdle() {
        return started == finished;
    }

    /// Starts up to `most` operations, while fewer than `depth` are in flight. Returns how many it started.
    public int start(long most, int depth) {
        int count = 0;
        while (count < most && started - finished < depth && startOne()) {
            started++;
            count++;
        }
        return count;
    }

    public void onCompletion(Completion completion) {
        TransportException failure = completion.failure();
        if (failure != null) {
            throw failure;
        }
        if (op == Op.COMPARE_SWAP && completion.value() != word) {
            throw damaged();
        }
        finished++;
    }

    /// Returns the checksum that the peer's region, or the last message that it received, should have.
    public long checksum() {
        if (op == Op.FETCH_ADD) {
            local.segment().set(JAVA_LONG, 0, word + finished);
        }
        return memory.checksum(size);
    }

    public Failure damaged() {
        return new Failure("the bytes of a " + op + " of " + Sizes.show(size)
                + " were lost or damaged; do not use this transport");
    }

    private boolean startOne() {
        if (op == Op.SEND) {
            if (size > LARGEST_COPIED) {
                return endpoint.send(local, 0, (int) size, 0);
            }
            // A message that is copied has no completion.
            boolean sent = endpoint.send(local.segment(), 0, (int) size);
            finished += sent ? 1 : 0;
            return sent;
        }
        RemoteRegion target = requireNonNull(remote);
        return switch (op) {
            case READ -> endpoint.read(local, 0, target, 0, size, 0);
            case FETCH_ADD -> endpoint.fetchAndAdd(target, 0, 1, 0);
            case COMPARE_SWAP -> endpoint.compareAndSwap(target, 0, word, word, 0);
            default -> endpoint.write(local, 0, target, 0, size, 0);
        };
    }
}
