package dev.verbena.verbs.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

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
    /// The most with which libmlx5 fits a send queue in 16 KiB, which every connection pins.
    private static final int INLINE_SIZE = 124;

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

    /// Where atomics put their old words: one for each place of the send queue.
    private @Nullable Slot words;

    private int promised;

    RcConnection(Link link, LinkOwner owner, WorkerQueues queues) {
        this.link = link;
        this.owner = owner;
        this.queues = queues;
        slots = queues.pool.slots;
        reservation = queues.completions.reserveFor(this);
        pair = openPair(queues, reservation.queue());
        failure = new PairFailure(link, owner, queues.adapter, pair);
        batch = pair.sends();
        sent = new SendQueue(slots);
        packets = new PacketChannel(link, owner, this, queues.pool);
    }

    /// Registers with the worker's queues, and posts the first receives.
    void prepare(int port) {
        reservation.occupy(pair.number());
        pair.modify(
                QueuePairAttributes.to(State.INIT).port(port).partitionIndex(0).access(queues.adapter.fullAccess()));
        packets.postReceives();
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
        sent.posted(inline ? null : slot, SendQueue.NO_TRANSFER, false);
        if (inline) {
            slots.give(slot);
        }
        return true;
    }

    @Override
    public void proved() {
        packets.flush();
        owner.proved(link);
    }

    boolean post(Transfer transfer, long offset, long length) {
        if (failure.hasEnded() || sent.isFull()) {
            return false;
        }
        RemoteBuffer remote = ((Adapter.Remote) transfer.remote()).buffer();
        long token = sent.token();
        long there = transfer.remoteOffset() + offset;
        boolean atomic = transfer.kind() != Transfer.Kind.READ && transfer.kind() != Transfer.Kind.WRITE;
        MemoryRegion region = queues.adapter.regionOf(atomic ? words().slab() : transfer.local());
        long here = atomic ? wordOf(token) : transfer.localOffset() + offset;
        switch (transfer.kind()) {
            case READ -> batch.read(token, remote, there).buffer(region, here, length);
            case WRITE -> batch.write(token, remote, there).buffer(region, here, length);
            case FETCH_AND_ADD -> batch.fetchAndAdd(token, remote, there, transfer.operand(), region, here);
            case COMPARE_AND_SWAP ->
                batch.compareAndSwap(token, remote, there, transfer.expected(), transfer.operand(), region, here);
        }
        if (!postBatch()) {
            return false;
        }
        sent.posted(null, transfer.id(), atomic);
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
            fail(thrown);
        }
    }

    @Override
    public void fail(Throwable cause) {
        failure.report(cause);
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
        if (words != null) {
            slots.give(words);
        }
    }

    private void onSent(WorkCompletion completion) {
        long token = completion.token();
        boolean wasFull = sent.isFull();
        int transfer = sent.complete(token);
        boolean reports = transfer != SendQueue.NO_TRANSFER && !failure.hasEnded();
        if (!completion.isSuccess()) {
            if (reports && completion.status() == WorkCompletion.Status.REMOTE_ACCESS_ERROR) {
                owner.pieceDone(transfer, 0, MemoryLink.refusedAccess(null));
            }
            failure.report(completion);
            return;
        }
        if (reports) {
            owner.pieceDone(transfer, sent.isAtomic(token) ? words().bytes().get(JAVA_LONG, wordOf(token)) : 0, null);
        }
        if (wasFull && !failure.hasEnded()) {
            owner.roomMayExist();
            owner.needsFlush();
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

    private boolean postBatch() {
        try {
            if (batch.post()) {
                return true;
            }
            batch.clear();
            fail(new TransportException(
                    TransportException.Kind.DEVICE, "the send queue is shorter than the device said"));
        } catch (VerbsException e) {
            fail(e);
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
        for (int inline = INLINE_SIZE; ; inline /= 2) {
            try {
                return options.inlineSize(inline).open();
            } catch (VerbsException e) {
                if (inline == 0) {
                    throw e;
                }
            }
        }
    }
}
