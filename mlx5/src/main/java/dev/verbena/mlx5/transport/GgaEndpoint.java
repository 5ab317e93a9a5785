package dev.verbena.mlx5.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.mlx5.direct.CopyQueue;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.WorkCompletion;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.transport.CompletionQueues;
import dev.verbena.verbs.transport.PairFailure;
import dev.verbena.verbs.transport.RcPath;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/// One queue pair's copies.
///
/// A write's completion says only that the engine is done with it. It is reported once a later read of the
/// peer's flush key has come back, since by then its bytes are in the peer's memory. One read serves all the
/// writes that completed before it.
final class GgaEndpoint implements CompletionQueues.Client {
    /// A power of two. One place is kept for the flush.
    static final int DEPTH = 64;

    private static final int WRITE = 1 << 16;
    private static final int FLUSH = 1 << 17;
    private static final AtomicInteger SERIALS = new AtomicInteger();

    final CopyQueue queue;
    private final Link link;
    private final LinkOwner owner;
    private final GgaDevice device;
    private final PairFailure failure;
    private final CompletionQueues.Reservation reservation;
    private final Internals internals = Internals.get();

    /// The high half of every token. A completion that was fetched for an earlier queue pair of the same number
    /// lacks it.
    private final long serial = (long) SERIALS.incrementAndGet() << 32;

    /// The transfers of completed writes. Those from `reported` up to `covered` have a flush on its way.
    private final int[] landed = new int[DEPTH];

    private int reported;
    private int covered;
    private int completed;
    private int pieces;
    private @Nullable RemoteBuffer flushKey;
    private boolean flushing;

    GgaEndpoint(Link link, LinkOwner owner, GgaDevice device, RcPath path, CompletionQueues completions) {
        this.link = link;
        this.owner = owner;
        this.device = device;
        reservation = completions.reserveFor(this);
        queue = new CopyQueue(Devx.of(device.adapter.device), device.adapter.domain, reservation.queue(), DEPTH);
        failure = new PairFailure(link, owner, path, queue.pair, completions);
        reservation.occupy(queue.pair.number());
    }

    /// The server can receive nothing, so the client's first flush proves the path for both.
    void start(RemoteBuffer peerFlushKey) {
        flushKey = peerFlushKey;
        if (owner.isInitiator()) {
            postFlush();
        } else {
            owner.proved(link);
        }
    }

    boolean post(Transfer transfer, long offset, int length) {
        if (failure.hasEnded() || pieces == DEPTH - 1) {
            return false;
        }
        var remote = (GgaDevice.Remote) transfer.remote();
        int alias = remote.key();
        long there = remote.address() + transfer.remoteOffset() + offset;
        MemoryRegion region = device.regionOf(transfer.local());
        int key = internals.localKeyOf(region);
        boolean outgoing = transfer.kind() == Transfer.Kind.WRITE;
        long here = internals.locate(region, device.adapter.domain, transfer.localOffset() + offset, length, !outgoing);
        boolean posted = outgoing
                ? queue.copy(serial | WRITE | transfer.id(), key, here, alias, there, length)
                : queue.copy(serial | transfer.id(), alias, there, key, here, length);
        pieces += posted ? 1 : 0;
        return posted;
    }

    void flush() {
        if (!failure.hasEnded() && !flushing && covered != completed) {
            postFlush();
        }
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        long token = completion.token();
        try {
            if (token >>> 32 == serial >>> 32) {
                onOwnCompletion(completion, token);
            }
        } catch (Throwable thrown) {
            failure.report(thrown);
        }
    }

    private void onOwnCompletion(WorkCompletion completion, long token) {
        int transfer = (int) token & 0xFFFF;
        if (!completion.isSuccess()) {
            onFailure(completion, (token & FLUSH) != 0, transfer);
        } else if (failure.hasEnded()) {
            return;
        } else if ((token & FLUSH) != 0) {
            onFlushed();
        } else if ((token & WRITE) != 0) {
            landed[completed++ & (DEPTH - 1)] = transfer;
            owner.needsFlush();
        } else {
            report(transfer, null);
        }
    }

    @Override
    public PairFailure failure() {
        return failure;
    }

    /// With no receives there is nothing to wait for. The completion queue skips what the queue pair left in it.
    void destroy() {
        failure.silence();
        reservation.leave();
        queue.close();
    }

    private void postFlush() {
        covered = completed;
        flushing = queue.readWord(serial | FLUSH, requireNonNull(flushKey));
    }

    private void onFlushed() {
        flushing = false;
        if (reported == covered) {
            owner.proved(link);
        }
        while (reported != covered) {
            report(landed[reported++ & (DEPTH - 1)], null);
        }
        flush();
    }

    /// The engine holds our own memory for as long as a copy runs, so a protection error is about the alias.
    private void onFailure(WorkCompletion completion, boolean flush, int transfer) {
        if (!flush && !failure.hasEnded() && completion.status() == WorkCompletion.Status.LOCAL_PROTECTION_ERROR) {
            TransportException refusal = MemoryLink.refusedAccess(null);
            report(transfer, refusal);
            failure.report(refusal);
        } else {
            failure.report(completion);
        }
    }

    private void report(int transfer, @Nullable TransportException cause) {
        boolean wasFull = pieces-- == DEPTH - 1;
        owner.pieceDone(transfer, 0, cause);
        if (wasFull) {
            owner.roomMayExist();
        }
    }
}
