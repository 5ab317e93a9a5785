package dev.verbena.verbs.transport;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import org.jspecify.annotations.Nullable;

/// One queue pair's traffic: packets as sends, and pieces as reads, writes and atomics.
final class RcConnection implements CompletionQueues.Client, PacketChannel.Carrier {
    /// The inline sizes that a device is asked for, in turn. 124 is the most with which libmlx5 fits a send queue in 16
    /// KiB, which every connection pins. Broadcom's and Intel's adapters accept 96.
    private static final int[] INLINE_SIZES = {124, 96, 64, 48, 32, 16, 0};

    final QueuePair pair;
    final PacketChannel packets;
    long retiredAt;

    private final Link link;
    private final LinkOwner owner;
    private final WorkerQueues queues;
    private final Slots slots;
    private final CompletionQueues.Reservation reservation;
    private final PairFailure failure;
    private final SendQueue sent;
    private final SendBatch batch;
    private final ProbeMemory probes;
    private final WriteBatches writes = new WriteBatches();
    private @Nullable RemoteBuffer peerProbes;

    /// Where atomics put their old words: one for each place of the send queue.
    private @Nullable Slot words;

    private int promised;
    private boolean readsBehindWrites;

    /// Whether the peer's first packet has come.
    private boolean greeted;

    /// The size of the packets that have yet to prove the path, or 0.
    private int unprovedMtu;

    RcConnection(Link link, LinkOwner owner, RcPath path, WorkerQueues queues) {
        this.link = link;
        this.owner = owner;
        this.queues = queues;
        slots = queues.pool.slots;
        probes = queues.adapter.probes();
        readsBehindWrites = queues.adapter.settings.flushWrites();
        reservation = queues.completions.reserveFor(this);
        pair = openPair(queues, reservation.queue());
        failure = new PairFailure(link, owner, path, pair, queues.completions);
        batch = pair.sends();
        sent = new SendQueue(slots);
        packets = new PacketChannel(link, owner, this, queues.pool);
    }

    /// Registers with the worker's queues, and posts the first receives.
    void prepare(int port, int partitionIndex) {
        reservation.occupy(pair.number());
        pair.modify(QueuePairAttributes.to(State.INIT)
                .port(port)
                .partitionIndex(partitionIndex)
                .access(queues.adapter.fullAccess()));
        packets.postReceives();
    }

    /// Begins to prove a queue pair that is connected. The client sends an empty packet, which the server answers.
    /// It also writes and reads one of full size, which a switch with a smaller MTU drops.
    void start(RemoteBuffer peerMemory, int mtu) {
        peerProbes = peerMemory;
        packets.greet();
        packets.flush();
        if (owner.isInitiator()) {
            unprovedMtu = mtu;
            batch.write(sent.token(), peerMemory, 0)
                    .buffer(probes.open(), 0, mtu)
                    .unsignaled();
            if (post(SendQueue.PACKET, 0)) {
                batch.read(sent.token(), peerMemory, 0).buffer(probes.landing(), 0, mtu);
                var _ = post(SendQueue.PROOF, 0);
            }
        }
    }

    /// As [Link#delay].
    @Nullable
    String delay() {
        return greeted && unprovedMtu > 0
                ? "small packets pass, but none of " + unprovedMtu
                        + " bytes, so a switch on the way has a smaller MTU than the ports; raise that, or set VERBENA_MTU to "
                        + Math.clamp(unprovedMtu / 2, 256, 1024)
                : null;
    }

    void readBehindWrites() {
        readsBehindWrites = true;
    }

    void flush() {
        if (writes.isOpen()) {
            var _ = endBatch();
        }
        packets.flush();
    }

    @Override
    public boolean postReceive() {
        if (failure.hasEnded()) {
            return false;
        }
        queues.receives.promise(pair);
        promised++;
        return true;
    }

    @Override
    public boolean send(Slot slot, int size) {
        if (failure.hasEnded() || sent.isFull()) {
            return false;
        }
        boolean inline = size <= pair.inlineSize();
        if (inline) {
            batch.send(sent.token()).inline(slot.bytes(), slot.offset(), size);
            if (!sent.needsSignal()) {
                batch.unsignaled();
            }
        } else {
            MemoryRegion region = queues.adapter.regionOf(slot.slab());
            batch.send(sent.token()).buffer(region, slot.offset(), size);
        }
        if (!postBatch()) {
            return false;
        }
        sent.posted(inline ? null : slot, SendQueue.PACKET, 0);
        if (inline) {
            slots.give(slot);
        }
        return true;
    }

    @Override
    public void proved() {
        packets.flush();
        greeted = true;
        reportProof();
    }

    boolean post(Transfer transfer, long offset, long length) {
        var target = (Adapter.Remote) transfer.remote();
        // A write to a GPU always gets a read behind it, since even a later message does not make its bytes visible
        // there.
        boolean batched = transfer.kind() == Transfer.Kind.WRITE && (readsBehindWrites || target.onGpu());
        if ((batched && !writes.admits(target) && !endBatch()) || failure.hasEnded() || sent.isFull()) {
            return false;
        }
        RemoteBuffer remote = target.buffer();
        long token = sent.token();
        long there = transfer.remoteOffset() + offset;
        boolean atomic = transfer.kind().isAtomic();
        MemoryRegion region = queues.adapter.regionOf(atomic ? words().slab() : transfer.local());
        long here = atomic ? wordOf(token) : transfer.localOffset() + offset;
        switch (transfer.kind()) {
            case READ -> batch.read(token, remote, there).buffer(region, here, length);
            case WRITE -> batch.write(token, remote, there).buffer(region, here, length);
            case FETCH_AND_ADD -> batch.fetchAndAdd(token, remote, there, transfer.operand(), region, here);
            case COMPARE_AND_SWAP ->
                batch.compareAndSwap(token, remote, there, transfer.expected(), transfer.operand(), region, here);
        }
        if (!batched) {
            return post(atomic ? SendQueue.ATOMIC : SendQueue.PIECE, transfer.id());
        }
        if (!sent.needsSignal()) {
            batch.unsignaled();
        }
        if (!post(SendQueue.BATCHED_WRITE, transfer.id())) {
            return false;
        }
        writes.add(transfer.id(), target, there, length);
        owner.needsFlush();
        return true;
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        try {
            if (completion.token() >= 0) {
                onSent(completion);
            } else {
                onReceived(completion, queues.receives.take(completion.token()));
            }
        } catch (Throwable thrown) {
            failure.report(thrown);
        }
    }

    @Override
    public PairFailure failure() {
        return failure;
    }

    /// Stops the device from touching memory for this connection.
    void end() {
        failure.silence();
        try {
            pair.modify(QueuePairAttributes.to(State.ERROR));
        } catch (VerbsException | IllegalArgumentException refused) {
            pair.close();
        }
        packets.close();
        queues.retire(this);
    }

    void destroy() {
        reservation.leave();
        pair.close();
        sent.release();
        queues.receives.withdraw(promised);
        if (promised > 0) {
            queues.receives.reclaim(pair);
        }
        if (words != null) {
            slots.give(words);
        }
    }

    private void onSent(WorkCompletion completion) {
        long token = completion.token();
        boolean wasFull = sent.isFull();
        byte purpose = sent.complete(token);
        if (!completion.isSuccess()) {
            onFailed(completion, purpose);
            return;
        }
        if (failure.hasEnded()) {
            return;
        }
        switch (purpose) {
            case SendQueue.PIECE -> owner.pieceDone(sent.numberOf(token), 0, null);
            case SendQueue.ATOMIC ->
                owner.pieceDone(sent.numberOf(token), words().bytes().get(JAVA_LONG, wordOf(token)), null);
            case SendQueue.END_OF_BATCH -> writes.report(sent.numberOf(token), owner);
            case SendQueue.PROOF -> {
                unprovedMtu = 0;
                reportProof();
            }
            default -> {}
        }
        if (wasFull && !failure.hasEnded()) {
            owner.roomMayExist();
            owner.needsFlush();
        }
    }

    private void onFailed(WorkCompletion completion, byte purpose) {
        boolean isPiece =
                purpose == SendQueue.PIECE || purpose == SendQueue.ATOMIC || purpose == SendQueue.BATCHED_WRITE;
        String delay = delay();
        if (isPiece && !failure.hasEnded() && completion.status() == WorkCompletion.Status.REMOTE_ACCESS_ERROR) {
            owner.pieceDone(sent.numberOf(completion.token()), 0, MemoryLink.refusedAccess(null));
        }
        if (delay != null && completion.status() == WorkCompletion.Status.RETRIES_EXCEEDED) {
            failure.report(RcPath.unreachable(delay));
        } else {
            failure.report(completion);
        }
    }

    private void onReceived(WorkCompletion completion, Slot slot) {
        promised--;
        queues.receives.withdraw(1);
        try {
            if (!completion.isSuccess()) {
                failure.report(completion);
            } else if (!failure.hasEnded()) {
                packets.receive(slot, completion.kind() == WorkCompletion.Kind.RECEIVE ? completion.length() : 0);
            }
        } finally {
            slots.give(slot);
            packets.postReceives();
            queues.receives.refill();
        }
    }

    /// Posts the read behind the writes. If there is no room, a flush follows when there is.
    private boolean endBatch() {
        if (failure.hasEnded() || sent.isFull()) {
            return false;
        }
        writes.read(batch, sent.token(), requireNonNull(peerProbes)).buffer(probes.landing(), 0, 1);
        return post(SendQueue.END_OF_BATCH, writes.close());
    }

    private void reportProof() {
        if (greeted && unprovedMtu == 0) {
            owner.proved(link);
        }
    }

    private boolean post(byte purpose, int number) {
        if (!postBatch()) {
            return false;
        }
        sent.posted(null, purpose, number);
        return true;
    }

    private boolean postBatch() {
        try {
            if (batch.post()) {
                return true;
            }
            batch.clear();
            failure.report(new TransportException(
                    TransportException.Kind.DEVICE, "the send queue is shorter than the device said"));
        } catch (VerbsException e) {
            failure.report(e);
        }
        return false;
    }

    private Slot words() {
        if (words == null) {
            words = slots.take();
        }
        return words;
    }

    private long wordOf(long token) {
        return words().offset() + (long) SendQueue.placeOf(token) * Long.BYTES;
    }

    /// No attribute says how much a device takes inline, so it is asked for less until it agrees.
    private static QueuePair openPair(WorkerQueues queues, CompletionQueue completions) {
        QueuePair.Builder options =
                queues.receives.attach(queues.adapter.domain.queuePair(QueuePair.Type.RC, completions));
        options.sendQueue(SendQueue.DEPTH, 1);
        VerbsException refusal = null;
        for (int inline : INLINE_SIZES) {
            try {
                if (inline <= queues.adapter.inlineLimit) {
                    QueuePair pair = options.inlineSize(inline).open();
                    // Remember the size that worked, unless the larger one failed for lack of memory, which may be
                    // temporary.
                    if (refusal != null && refusal.errno() != ENOMEM) {
                        queues.adapter.inlineLimit = inline;
                    }
                    return pair;
                }
            } catch (VerbsException e) {
                refusal = e;
            }
        }
        throw requireNonNull(refusal);
    }
}
