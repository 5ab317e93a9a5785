package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.support.PacketChannel;
import dev.verbena.spi.support.PacketPool;
import dev.verbena.spi.support.Slots.Slot;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.ReceiveBatch;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsException;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/// The posted buffers of one worker's connections on one adapter.
///
/// They go to a shared receive queue if the device has one, and otherwise to each connection's own. A shared queue
/// holds fewer than were promised once there are many connections, because most are idle. If it does run dry, the
/// senders' adapters try again until the worker has polled.
final class ReceiveQueue {
    /// How many buffers a shared queue has at most, before busy connections add to them.
    private static final int SHARED_BY_ALL = 128;

    private static final int BROADCOM = 0x14e4;

    static final int MOST_POSTED = SHARED_BY_ALL + PacketPool.MOST_EXTRA;

    private final Adapter adapter;
    private final PacketPool pool;
    private final int common;
    private final @Nullable SharedReceiveQueue shared;
    private final BitSet used = new BitSet();
    private @Nullable Slot[] slots = new Slot[64];

    /// The queue pair that each buffer was posted to, where they have their own queues.
    private int[] owners = new int[64];

    private int promised;
    private int posted;

    /// Takes the limit, in bytes, on the buffers that all connections share.
    ReceiveQueue(Adapter adapter, PacketPool pool, long memory) {
        this.adapter = adapter;
        this.pool = pool;
        common = Math.clamp(memory / PacketChannel.PACKET_SIZE, 2 * PacketChannel.FIRST_BUFFERS, SHARED_BY_ALL);
        shared = openShared(adapter);
    }

    QueuePair.Builder attach(QueuePair.Builder options) {
        return shared != null ? options.receiveQueue(shared) : options.receiveQueue(PacketChannel.MOST_BUFFERS, 1);
    }

    /// Lets a connection receive one more packet.
    void promise(QueuePair pair) {
        if (shared == null) {
            post(pair.receives(), pair.number());
        } else {
            refill(promised + 1);
        }
        promised++;
    }

    /// Lowers the number of packets that peers may send, because those have arrived or their connection has gone. A
    /// shared queue cannot give buffers back, so any that are left over serve later promises.
    void withdraw(int count) {
        promised -= count;
    }

    /// Takes back the buffers of a destroyed queue pair's own queue whose completions never came.
    void reclaim(QueuePair pair) {
        for (int index = used.nextSetBit(0); shared == null && index >= 0; index = used.nextSetBit(index + 1)) {
            if (owners[index] == pair.number()) {
                pool.slots.give(take(index));
            }
        }
    }

    /// Takes a completion that came after its connection was destroyed.
    void recycle(long token) {
        if (shared != null) {
            pool.slots.give(take(token));
            refill();
        }
    }

    /// Posts new buffers to the shared queue in place of those that were used, since other connections count on them
    /// too.
    void refill() {
        refill(promised);
    }

    /// Returns the buffer of a completed receive, for the caller to give back to the pool.
    Slot take(long token) {
        used.clear((int) token);
        posted--;
        return requireNonNull(slots[(int) token]);
    }

    void close() {
        if (shared != null) {
            shared.close();
        }
    }

    /// Broadcom's library drops the completions of flushed receives, so a shared queue would lose those buffers.
    private static @Nullable SharedReceiveQueue openShared(Adapter adapter) {
        if (adapter.limits.maxSharedReceiveQueueSize() < MOST_POSTED || adapter.limits.vendorId() == BROADCOM) {
            return null;
        }
        try {
            SharedReceiveQueue queue = adapter.domain.openSharedReceiveQueue(MOST_POSTED, 1);
            adapter.events.watch(queue);
            return queue;
        } catch (VerbsException e) {
            AdapterEvents.LOG.log(
                    System.Logger.Level.DEBUG,
                    "connections on " + adapter.name() + " get their own receive queues: " + e.getMessage());
            return null;
        }
    }

    private void refill(int wanted) {
        while (shared != null && posted < Math.min(wanted, common + pool.extra())) {
            post(shared.receives(), 0);
        }
    }

    private void post(ReceiveBatch batch, int owner) {
        int index = used.nextClearBit(0);
        if (index == slots.length) {
            slots = Arrays.copyOf(slots, 2 * index);
            owners = Arrays.copyOf(owners, 2 * index);
        }
        Slot slot = pool.slots.take();
        try {
            MemoryRegion region = adapter.regionOf(slot.slab());
            if (!batch.receive(WorkerQueues.RECEIVE | index)
                    .buffer(region, slot.offset(), PacketChannel.PACKET_SIZE)
                    .post()) {
                throw new TransportException(
                        TransportException.Kind.DEVICE, "the receive queue is shorter than the device said");
            }
        } catch (RuntimeException e) {
            batch.clear();
            pool.slots.give(slot);
            throw e;
        }
        slots[index] = slot;
        owners[index] = owner;
        used.set(index);
        posted++;
    }
}
