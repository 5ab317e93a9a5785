package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SEND_WQE_BB;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SND_DBR;
import static dev.verbena.mlx5.direct.Ring.UNIT;
import static dev.verbena.mlx5.direct.SendEntries.INLINE_HEADER;

import dev.verbena.ffi.RawMemory;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_wqe_av;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.internal.PreparedPoster;
import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;
import java.lang.foreign.Arena;

/// A queue pair's send queue: takes requests while there is room, and rings the doorbell. Belongs to one thread at a
/// time.
final class SendRing implements RequestPoster {
    /// The size field of an entry counts up to 63 units.
    private static final int MOST_BLOCKS = 16;

    /// A send queue's sizes, which follow from its largest request.
    record Shape(int logBlocks, int blocksPerRequest, int inlineSize, boolean datagrams) {
        static Shape of(RawQueuePair.Options options) {
            QueuePair.Type type = options.type();
            int header = type == QueuePair.Type.UD ? UNIT + mlx5_wqe_av.SIZE : 2 * UNIT;
            // An atomic has four units, and so fits any block.
            int blocks = Math.ceilDiv(
                    header + Math.max(options.sendBuffers() * UNIT, INLINE_HEADER + options.inlineSize()),
                    MLX5_SEND_WQE_BB);
            return new Shape(
                    Ring.log2Ceiling((long) options.sendSize() * blocks),
                    blocks,
                    // The entry's size field has six bits.
                    Math.min(blocks * MLX5_SEND_WQE_BB, 63 * UNIT) - header - INLINE_HEADER,
                    type == QueuePair.Type.UD);
        }

        int bytes() {
            return MLX5_SEND_WQE_BB << logBlocks;
        }
    }

    private final SendEntries entries;
    private final long record;
    private final Doorbell doorbell;
    private Ledger ledger;

    /// How many blocks have been posted. The device sees the low 16 bits of this.
    private int producer;

    /// Whether the queue pair has been ready to send since it was reset.
    volatile boolean ready;

    SendRing(Shape shape, long ring, long record, Doorbell doorbell, int number) {
        this.record = record + MLX5_SND_DBR * Integer.BYTES;
        this.doorbell = doorbell;
        int blocks = 1 << shape.logBlocks();
        entries = new SendEntries(ring / MLX5_SEND_WQE_BB, blocks - 1, number, shape.datagrams());
        ledger = new Ledger(blocks, blocks / shape.blocksPerRequest());
    }

    Ledger ledger() {
        return ledger;
    }

    void reset() {
        ready = false;
        producer = 0;
        ledger = ledger.emptied();
    }

    @Override
    public int post(Request[] requests, int from, int to) {
        if (!ready) {
            throw RequestPoster.refusal(EINVAL, 0);
        }
        if (to - from == 1 && !ledger.isFull()) {
            int counter = producer;
            announce(counter, append(requests[from]));
            return to;
        }
        int next = from;
        int last = producer;
        for (; next < to && !ledger.isFull(); next++) {
            last = producer;
            append(requests[next]);
        }
        if (next != from) {
            announce(last, 0);
        }
        return next;
    }

    /// Builds the entry in advance if it fits one block. A longer entry is built at each post, which costs less than
    /// copying it.
    @Override
    public PreparedPoster prepare(Request request) {
        try (Arena arena = Arena.ofConfined()) {
            long scratch = arena.allocate((long) MOST_BLOCKS * MLX5_SEND_WQE_BB, MLX5_SEND_WQE_BB)
                    .address();
            var draft =
                    new SendEntries(scratch / MLX5_SEND_WQE_BB, MOST_BLOCKS - 1, entries.number(), entries.datagrams());
            if (draft.write(0, request) > 1) {
                return RequestPoster.super.prepare(request);
            }
            Block block = Block.at(scratch);
            return token -> post(block, token);
        }
    }

    private boolean post(Block block, long token) {
        if (!ready) {
            throw PreparedPoster.refusal(EINVAL);
        }
        if (ledger.isFull()) {
            return false;
        }
        int counter = producer++;
        ledger.add(counter, token);
        long first = block.firstWord(counter);
        block.writeTo(entries.blockAt(counter), first);
        Ring.publish(record, (counter + 1) & 0xFFFF);
        doorbell.ring(block, first);
        return true;
    }

    /// Writes an entry that the caller announces, and returns its first eight bytes, or 0 if the ring is full.
    long write(Request request) {
        if (!ready) {
            throw RequestPoster.refusal(EINVAL, 0);
        }
        if (ledger.isFull()) {
            return 0;
        }
        long entry = entries.blockAt(producer);
        append(request);
        return RawMemory.getLong(entry);
    }

    int producer() {
        return producer;
    }

    /// Posts one copy by the DMA engine, unless the ring is full.
    boolean copy(
            long token, CopyQueue.Scratchpad pad, int sourceKey, long source, int targetKey, long target, int length) {
        if (ledger.isFull()) {
            return false;
        }
        int counter = producer++;
        ledger.add(counter, token);
        entries.writeCopy(counter, pad, sourceKey, source, targetKey, target, length);
        announce(counter, 1);
        return true;
    }

    private void announce(int last, int blocksIfAlone) {
        Ring.publish(record, producer & 0xFFFF);
        doorbell.ring(entries.ring(), entries.mask(), last, blocksIfAlone);
    }

    /// Writes an entry, and returns its size in blocks.
    private int append(Request request) {
        int counter = producer;
        int blocks = entries.write(counter, request);
        ledger.add(counter, request.token);
        producer = counter + blocks;
        return blocks;
    }
}
