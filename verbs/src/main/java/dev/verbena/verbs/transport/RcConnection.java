package dev.verbena.verbs.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.TransportException;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.support.ReceiveWindow;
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
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One queue pair's traffic. A message's immediate data carries its kind and the credits that it returns.
final class RcConnection implements CompletionQueues.Client {
    private static final int DATA = 0;
    private static final int DATA_ON_LAST_CREDIT = 1;
    private static final int CREDITS_ONLY = 2;
    private static final int INLINE_SIZE = 220;

    final QueuePair pair;

    long retiredAt;

    private final Link link;
    private final LinkOwner owner;
    private final WorkerQueues queues;
    private final CompletionQueues.Reservation reservation;
    private final SendQueue sent;
    private final SendBatch batch;
    private final ReceiveWindow window;

    /// Where atomics put their old words: one for each place of the send queue.
    private @Nullable Slot words;

    private int backed;
    private int credits = ReceiveQueue.FIRST_WINDOW;
    private boolean greeted;
    private boolean proved;
    private boolean ended;

    RcConnection(Link link, LinkOwner owner, WorkerQueues queues) {
        this.link = link;
        this.owner = owner;
        this.queues = queues;
        reservation = queues.completions.reserveFor(this);
        pair = openPair(queues, reservation.queue());
        batch = pair.sends();
        sent = new SendQueue(queues.slots);
        window = new ReceiveWindow(queues.windows);
    }

    /// Registers with the worker's queues, and posts the first receives.
    void prepare(int port) {
        reservation.occupy(pair.number());
        pair.modify(
                QueuePairAttributes.to(State.INIT).port(port).partitionIndex(0).access(queues.adapter.fullAccess()));
        provide(ReceiveQueue.FIRST_POSTED);
    }

    /// Sends the first message. The client goes first, because by then the server is ready to receive.
    void greet() {
        if (!greeted) {
            greeted = true;
            returnCredits();
        }
    }

    boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        if (ended || credits == 0 || sent.isFull()) {
            return false;
        }
        int length = headerLength + payloadLength;
        Slot slot = length <= pair.inlineSize() ? null : queues.slots.take();
        boolean posted = false;
        try {
            if (slot == null) {
                batch.send(sent.token())
                        .inline(header, headerOffset, headerLength)
                        .inline(payload, payloadOffset, payloadLength);
            } else {
                MemorySegment.copy(header, headerOffset, slot.bytes(), slot.offset(), headerLength);
                MemorySegment.copy(payload, payloadOffset, slot.bytes(), slot.offset() + headerLength, payloadLength);
                MemoryRegion region = queues.adapter.regionOf(slot.slab());
                batch.send(sent.token()).buffer(region, slot.offset(), length);
            }
            postMessage(credits == 1 ? DATA_ON_LAST_CREDIT : DATA, slot);
            posted = true;
            credits--;
        } catch (VerbsException | TransportException e) {
            fail(e);
        } finally {
            if (!posted && slot != null) {
                queues.slots.give(slot);
            }
        }
        return posted;
    }

    void consumed() {
        try {
            provide(window.consumed(1));
        } catch (VerbsException | TransportException e) {
            fail(e);
        }
        if (window.isDue()) {
            owner.needsFlush();
        }
    }

    void flush() {
        if (window.isDue() && !sent.isFull()) {
            returnCredits();
        }
    }

    boolean post(Transfer transfer, long offset, long length) {
        if (ended || sent.isFull()) {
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
        try {
            postBatch();
            sent.posted(null, transfer.id(), atomic);
            return true;
        } catch (VerbsException | TransportException e) {
            fail(e);
            return false;
        }
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        if (completion.token() >= 0) {
            onSent(completion);
        } else {
            onReceived(completion, queues.receives.take(completion.token()));
        }
    }

    private void onSent(WorkCompletion completion) {
        long token = completion.token();
        boolean wasFull = sent.isFull();
        int transfer = sent.complete(token);
        if (ended) {
            return;
        }
        TransportException failure = completion.isSuccess() ? null : explain(completion);
        // Other failures may be the peer's death, which the socket explains better in a moment.
        if (transfer != SendQueue.NO_TRANSFER
                && (failure == null || failure.kind() == TransportException.Kind.ACCESS)) {
            long value =
                    failure == null && sent.isAtomic(token) ? words().bytes().get(JAVA_LONG, wordOf(token)) : 0;
            owner.pieceDone(transfer, value, failure);
        }
        if (failure != null) {
            fail(failure);
        } else if (wasFull) {
            owner.roomMayExist();
            owner.needsFlush();
        }
    }

    private void onReceived(WorkCompletion completion, Slot slot) {
        backed--;
        try {
            if (!ended && !completion.isSuccess()) {
                throw explain(completion);
            }
            if (!ended) {
                deliver(completion, slot);
            }
        } catch (TransportException e) {
            fail(e);
        } finally {
            queues.slots.give(slot);
        }
        try {
            provide(ended ? 0 : 1);
        } catch (VerbsException | TransportException e) {
            fail(e);
        }
    }

    @Override
    public void fail(RuntimeException cause) {
        if (!ended) {
            ended = true;
            owner.failed(link, AdapterDriver.translate(cause));
        }
    }

    /// Stops the device from touching memory for this connection.
    void end() {
        ended = true;
        window.close();
        queues.retire(this);
        try {
            pair.modify(QueuePairAttributes.to(State.ERROR));
        } catch (VerbsException | IllegalArgumentException refused) {
            pair.close();
        }
    }

    void destroy() {
        reservation.leave();
        pair.close();
        sent.release();
        queues.receives.release(backed);
        if (words != null) {
            queues.slots.give(words);
        }
    }

    private void deliver(WorkCompletion completion, Slot slot) {
        if (!completion.hasImmediate() || completion.kind() != WorkCompletion.Kind.RECEIVE) {
            throw new TransportException(TransportException.Kind.PROTOCOL, "the peer sent a message with no header");
        }
        int word = completion.immediate();
        if ((word & 0xFFFF) != 0) {
            credits += word & 0xFFFF;
            owner.roomMayExist();
        }
        if (word >>> 16 != CREDITS_ONLY) {
            window.arrived(1, word >>> 16 == DATA_ON_LAST_CREDIT);
            owner.received(slot.readOnly(), slot.offset(), (int) completion.length());
        } else if (!proved) {
            proved = true;
            greet();
            owner.proved(link);
        }
    }

    private void returnCredits() {
        try {
            if (!ended) {
                batch.send(sent.token());
                postMessage(CREDITS_ONLY, null);
            }
        } catch (VerbsException | TransportException e) {
            fail(e);
        }
    }

    private void postMessage(int kind, @Nullable Slot slot) {
        batch.immediate(window.owed() | kind << 16);
        if (slot == null && !sent.needsSignal()) {
            batch.unsignaled();
        }
        postBatch();
        window.paid();
        sent.posted(slot, SendQueue.NO_TRANSFER, false);
    }

    private void postBatch() {
        if (!batch.post()) {
            batch.clear();
            throw new TransportException(
                    TransportException.Kind.DEVICE, "the send queue is shorter than the device said");
        }
    }

    private void provide(int buffers) {
        for (int i = 0; i < buffers; i++) {
            queues.receives.provide(pair);
            backed++;
        }
    }

    private Slot words() {
        if (words == null) {
            words = queues.slots.take();
        }
        return words;
    }

    private long wordOf(long token) {
        return words().offset() + (long) SendQueue.placeOf(token) * Long.BYTES;
    }

    private static TransportException explain(WorkCompletion completion) {
        return completion.status() == WorkCompletion.Status.REMOTE_ACCESS_ERROR
                ? Link.refusedAccess(null)
                : new TransportException(TransportException.Kind.DEVICE, completion.toString());
    }

    /// No attribute says how much a device takes inline, so it is asked for less until it agrees.
    private static QueuePair openPair(WorkerQueues queues, CompletionQueue completions) {
        QueuePair.Builder options =
                queues.receives.attach(queues.adapter.domain.queuePair(QueuePair.Type.RC, completions));
        options.sendQueue(SendQueue.DEPTH, 1);
        for (int inline = INLINE_SIZE; ; inline /= 4) {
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
