package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.EIO;
import static dev.verbena.ffi.libc.Errno.ENODEV;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.direct.CopyQueue;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.direct.DirectCompletionQueue;
import dev.verbena.mlx5.direct.Place;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PortAttributes;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Internals;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Copies between regions with the adapter's DMA engine, at no cost to the CPU. Belongs to one thread at a time. It
/// closes with its domain.
///
/// Every accepted copy completes exactly once, in order. Copies that are in progress together may be carried
/// out in any order. One that fails takes the later ones in progress with it, and then the engine works again.
@SuppressWarnings("exports")
public final class DmaEngine implements AutoCloseable {
    /// Takes completions, on the thread that polls or closes. It may copy and close.
    @FunctionalInterface
    public interface Handler {
        void onCopied(long token, @Nullable VerbsException failure);
    }

    private static final Internals INTERNALS = Internals.get();

    /// A power of two.
    private static final int DEPTH = 256;

    private final ProtectionDomain domain;
    private final Handler handler;
    private final CompletionQueue completions;
    private final CopyQueue queue;
    private final Confined confined;
    private final CompletionHandler onPiece = this::onPiece;
    private final int largestPiece;

    /// The accepted copies, from `oldest` up to `next`: their tokens, and how many pieces each waits for.
    private final long[] tokens = new long[DEPTH];

    private final long[] piecesLeft = new long[DEPTH];
    private int oldest;
    private int next;
    private @Nullable VerbsException failure;
    private boolean broken;

    // What is left to post of the newest copy.
    private int sourceKey;
    private int targetKey;
    private long sourceAddress;
    private long targetAddress;
    private long unposted;

    DmaEngine(Devx devx, ProtectionDomain domain, Handler handler) {
        this.domain = domain;
        this.handler = handler;
        String obstacle = CopyQueue.obstacle(devx);
        if (obstacle != null) {
            throw new VerbsException(EOPNOTSUPP, devx.device + " cannot copy: " + obstacle);
        }
        largestPiece = CopyQueue.largestCopy(devx);
        try (Undo undo = new Undo()) {
            completions = INTERNALS.open(
                    devx.device.completionQueue(DEPTH),
                    options -> new DirectCompletionQueue(devx, options, Place.Supplies.NONE));
            undo.add(completions::close);
            queue = new CopyQueue(devx, domain, completions, DEPTH);
            undo.add(queue::close);
            connect();
            Runnable destroy = undo.keep();
            confined = new Confined("DMA engine", destroy);
        }
        confined.lifetime.dependOn(INTERNALS.handleOf(queue.pair).lifetime(), this::close);
    }

    /// Starts a copy. Both ranges are on loan until it completes.
    ///
    /// @return false if there is no room yet, so poll and try again
    public boolean copy(
            MemoryRegion source, long sourceOffset, MemoryRegion target, long targetOffset, long length, long token) {
        Turn turn = confined.enter();
        try {
            long from = INTERNALS.locate(source, domain, sourceOffset, length, false);
            long to = INTERNALS.locate(target, domain, targetOffset, length, true);
            if (length == 0 || (source.equals(target) && Math.abs(from - to) < length)) {
                throw new IllegalArgumentException("a copy needs a positive length, and ranges that do not overlap");
            }
            if (unposted > 0 || broken || next - oldest == DEPTH) {
                return false;
            }
            tokens[next & (DEPTH - 1)] = token;
            if (length <= largestPiece
                    && queue.copy(
                            0, INTERNALS.localKeyOf(source), from, INTERNALS.localKeyOf(target), to, (int) length)) {
                piecesLeft[next++ & (DEPTH - 1)] = 1;
                return true;
            }
            piecesLeft[next++ & (DEPTH - 1)] = Math.ceilDiv(length, largestPiece);
            sourceKey = INTERNALS.localKeyOf(source);
            targetKey = INTERNALS.localKeyOf(target);
            sourceAddress = from;
            targetAddress = to;
            unposted = length;
            postPieces();
            return true;
        } finally {
            turn.exit();
        }
    }

    /// Hands finished copies to the handler, and returns 0 if nothing happened. Never sleeps.
    public int poll() {
        Turn turn = confined.enter();
        try {
            int work = completions.poll(onPiece);
            if (confined.lifetime.isOpen()) {
                postPieces();
                if (broken && oldest == next) {
                    queue.pair.modify(QueuePairAttributes.to(State.RESET));
                    connect();
                    broken = false;
                }
            }
            return work;
        } finally {
            turn.exit();
        }
    }

    /// Stops the engine, and completes the copies in progress as cancelled.
    @Override
    public void close() {
        confined.exclusively(() -> {
            // The queue pair outlives this call if a parent is closing, and the ranges must be free before that.
            if (oldest != next && confined.lifetime.isOpen()) {
                queue.halt();
            }
            confined.lifetime.close();
            while (oldest != next) {
                handler.onCopied(
                        tokens[oldest++ & (DEPTH - 1)],
                        new VerbsException(ECANCELED, "the DMA engine was closed first"));
            }
            return this;
        });
    }

    private void postPieces() {
        while (unposted > 0) {
            int piece = (int) Math.min(unposted, largestPiece);
            if (!queue.copy(0, sourceKey, sourceAddress, targetKey, targetAddress, piece)) {
                return;
            }
            sourceAddress += piece;
            targetAddress += piece;
            unposted -= piece;
        }
    }

    private void onPiece(WorkCompletion piece) {
        if (oldest == next) {
            return;
        }
        if (!piece.isSuccess() && failure == null) {
            broken = true;
            failure = new VerbsException(
                    piece.status() == WorkCompletion.Status.FLUSHED ? ECANCELED : EIO,
                    "the copy ended with " + INTERNALS.explain(piece.statusCode()));
        }
        if (--piecesLeft[oldest & (DEPTH - 1)] == 0) {
            VerbsException outcome = failure;
            failure = null;
            handler.onCopied(tokens[oldest++ & (DEPTH - 1)], outcome);
        }
    }

    /// The engine takes work only from a connected queue pair, so this one is connected to itself.
    private void connect() {
        VerbsDevice device = domain.device();
        PortAttributes port = IntStream.rangeClosed(1, device.attributes().portCount())
                .mapToObj(device::port)
                .filter(PortAttributes::isActive)
                .findFirst()
                .orElseThrow(() ->
                        new VerbsException(ENODEV, "the DMA engine needs an active port, and " + device + " has none"));
        GidEntry own = device.gids(port.number()).getFirst();
        queue.prepare(port.number(), 0);
        queue.pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(
                        port.isEthernet()
                                ? AddressPath.toGid(port.number(), own.index(), own.gid())
                                : AddressPath.toLid(port.number(), port.lid()))
                .mtu(port.activeMtu())
                .peerNumber(queue.pair.number())
                .receiveSequence(0)
                .incomingReads(1)
                .notReadyTimer(12));
        queue.pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(0)
                .outgoingReads(1)
                .ackTimeout(14)
                .retries(7)
                .notReadyRetries(7));
    }
}
