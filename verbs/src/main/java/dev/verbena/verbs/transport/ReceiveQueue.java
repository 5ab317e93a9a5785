package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.Link;
import dev.verbena.spi.support.ReceiveWindow;
import dev.verbena.spi.support.Slots;
import dev.verbena.spi.support.Slots.Slot;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.ReceiveBatch;
import dev.verbena.verbs.SharedReceiveQueue;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// The posted buffers of one worker's connections on one adapter.
///
/// They go to a shared receive queue if the device has one, and otherwise to each connection's own.
/// Either way a connection's credits are backed by buffers that were posted for it. A shared queue
/// cannot give buffers back, so those of an ended connection are kept for the next.
final class ReceiveQueue {
    static final int FIRST_WINDOW = 4;
    static final int LARGE_WINDOW = 32;
    static final int LARGE_WINDOWS = 16;
    static final int FIRST_POSTED = FIRST_WINDOW + ReceiveWindow.MOST_RETURNS_IN_FLIGHT;

    private static final int SHARED_SIZE = 16_384;

    private final Adapter adapter;
    private final Slots slots;
    private final @Nullable SharedReceiveQueue shared;
    private final BitSet used = new BitSet();
    private @Nullable Slot[] posted = new Slot[64];

    /// Buffers in the shared queue that back nobody's credit.
    private int spare;

    ReceiveQueue(Adapter adapter, Slots slots) {
        this.adapter = adapter;
        this.slots = slots;
        int size = Math.min(SHARED_SIZE, adapter.limits.maxSharedReceiveQueueSize());
        shared = size < LARGE_WINDOWS * LARGE_WINDOW ? null : adapter.domain.openSharedReceiveQueue(size, 1);
    }

    QueuePair.Builder attach(QueuePair.Builder options) {
        return shared != null
                ? options.receiveQueue(shared)
                : options.receiveQueue(LARGE_WINDOW + ReceiveWindow.MOST_RETURNS_IN_FLIGHT, 1);
    }

    /// Backs one more credit of a connection.
    void provide(QueuePair pair) {
        if (spare > 0) {
            spare--;
            return;
        }
        Slot slot = slots.take();
        int index = used.nextClearBit(0);
        try {
            ReceiveBatch batch = shared != null ? shared.receives() : pair.receives();
            MemoryRegion region = adapter.regionOf(slot.slab());
            if (!batch.receive(WorkerQueues.RECEIVE | index)
                    .buffer(region, slot.offset(), Link.MAX_MESSAGE_SIZE)
                    .post()) {
                batch.clear();
                throw new TransportException(
                        TransportException.Kind.RESOURCE, "the receive queue is full; use more workers");
            }
        } catch (RuntimeException e) {
            slots.give(slot);
            throw e;
        }
        if (index == posted.length) {
            posted = Arrays.copyOf(posted, 2 * index);
        }
        used.set(index);
        posted[index] = slot;
    }

    /// Returns the buffer of a completed receive, for the caller to give back to the pool.
    Slot take(long token) {
        used.clear((int) token);
        return requireNonNull(posted[(int) token]);
    }

    /// Takes a buffer whose completion came after its connection was destroyed, and so was counted as spare.
    void lost(Slot slot) {
        slots.give(slot);
        spare = Math.max(0, spare - 1);
    }

    /// Takes over what a destroyed connection had not used. Its own queue's buffers were flushed.
    void release(int unused) {
        if (shared != null) {
            spare += unused;
        }
    }

    void close() {
        if (shared != null) {
            shared.close();
        }
    }
}
