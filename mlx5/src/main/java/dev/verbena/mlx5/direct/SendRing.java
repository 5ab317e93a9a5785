package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_EXTENDED_UD_AV;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_INLINE_SEG;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_ATOMIC_CS;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_ATOMIC_FA;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_MMO;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_READ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_WRITE;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_WRITE_IMM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_SEND;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_SEND_IMM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SEND_WQE_BB;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SND_DBR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_WQE_CTRL_CQ_UPDATE;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_WQE_CTRL_FENCE;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_WQE_CTRL_SOLICITED;
import static dev.verbena.mlx5.direct.Ring.UNIT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_FENCE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SIGNALED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SOLICITED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND_WITH_IMM;

import dev.verbena.ffi.RawMemory;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_wqe_av;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.binding.VerbsStructs.ibv_send_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import dev.verbena.verbs.internal.Poster;
import dev.verbena.verbs.internal.RawQueuePair;

/// Writes send work entries and rings the doorbell. Belongs to one thread at a time.
///
/// An entry is a run of 16-byte units that starts on a 64-byte block, and may wrap at the ring's end.
final class SendRing implements Poster {
    private static final int MMO_DMA = 1;
    private static final int INLINE_HEADER = 4;

    /// A send queue's sizes, which follow from its largest request.
    record Shape(int logBlocks, int blocksPerRequest, int buffers, int inlineSize, boolean datagrams) {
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
                    options.sendBuffers(),
                    // The entry's size field has six bits.
                    Math.min(blocks * MLX5_SEND_WQE_BB, 63 * UNIT) - header - INLINE_HEADER,
                    type == QueuePair.Type.UD);
        }

        int bytes() {
            return MLX5_SEND_WQE_BB << logBlocks;
        }
    }

    private final long ring;
    private final int mask;
    private final long record;
    private final Doorbell doorbell;
    private final int number;
    private final int buffers;
    private final boolean datagrams;
    private Ledger ledger;

    /// In blocks. The device sees its low 16 bits.
    private int producer;

    /// Whether the queue pair has been ready to send since it was reset.
    volatile boolean ready;

    SendRing(Shape shape, long ring, long record, Doorbell doorbell, int number) {
        this.ring = ring;
        this.record = record + MLX5_SND_DBR * Integer.BYTES;
        this.doorbell = doorbell;
        this.number = number;
        mask = shape.bytes() - 1;
        buffers = shape.buffers();
        datagrams = shape.datagrams();
        int blocks = 1 << shape.logBlocks();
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
    public int post(long first, long refused) {
        if (!ready) {
            return EINVAL;
        }
        int start = producer;
        int last = start;
        long request = first;
        for (; request != 0 && !ledger.isFull(); request = ibv_send_wr.next.get(request)) {
            last = producer;
            ledger.add(last, ibv_send_wr.wr_id.get(request));
            producer = last + ((write(request, last) + 3) >> 2);
        }
        if (producer != start) {
            announce(last, last == start);
        }
        if (request != 0) {
            RawMemory.setLong(refused, request);
            return ENOMEM;
        }
        return 0;
    }

    /// Posts one copy by the DMA engine, unless the ring is full.
    boolean copy(
            long token, CopyQueue.Scratchpad pad, int sourceKey, long source, int targetKey, long target, int length) {
        if (ledger.isFull()) {
            return false;
        }
        int counter = producer++;
        long entry = ring + offsetOf(counter);
        ledger.add(counter, token);
        putControl(entry, counter, MMO_DMA << 24 | MLX5_OPCODE_MMO, 4, MLX5_WQE_CTRL_CQ_UPDATE, 0);
        Ring.putData(entry + UNIT, 0, pad.key(), pad.address());
        Ring.putData(entry + 2 * UNIT, length, sourceKey, source);
        Ring.putData(entry + 3 * UNIT, length, targetKey, target);
        announce(counter, true);
        return true;
    }

    private void announce(int last, boolean alone) {
        Ring.publish(record, producer & 0xFFFF);
        doorbell.ring(ring, mask, offsetOf(last), alone ? (producer - last) * MLX5_SEND_WQE_BB : 0);
    }

    /// Returns the entry's size in units.
    private int write(long request, int counter) {
        int at = offsetOf(counter);
        long entry = ring + at;
        int operation = ibv_send_wr.opcode.getInt(request);
        int flags = ibv_send_wr.send_flags.getInt(request);
        int units = 1 + putTarget(entry + UNIT, request, operation);
        long list = ibv_send_wr.sg_list.get(request);
        if ((flags & IBV_SEND_INLINE) != 0) {
            units += putInline(at + units * UNIT, ibv_sge.addr.get(list), ibv_sge.length.getInt(list));
        } else {
            int count = Math.min(buffers, ibv_send_wr.num_sge.getInt(request));
            for (int i = 0; i < count; i++) {
                Ring.putData(ring + ((at + units++ * UNIT) & mask), list + (long) i * ibv_sge.SIZE);
            }
        }
        boolean immediate = operation == IBV_WR_SEND_WITH_IMM || operation == IBV_WR_RDMA_WRITE_WITH_IMM;
        putControl(
                entry,
                counter,
                opcodeOf(operation),
                units,
                controlFlags(flags),
                immediate ? Integer.reverseBytes(ibv_send_wr.imm_data.getInt(request)) : 0);
        return units;
    }

    /// Writes the units between the control segment and the data, which all lie in the first block.
    private int putTarget(long at, long request, int operation) {
        if (operation == IBV_WR_SEND || operation == IBV_WR_SEND_WITH_IMM) {
            return datagrams ? putVector(at, request) : 0;
        }
        Ring.put(at, ibv_send_wr.wr$rdma$remote_addr.get(request));
        if (operation <= IBV_WR_RDMA_READ) {
            Ring.put(at + 8, ibv_send_wr.wr$rdma$rkey.getInt(request), 0);
            return 1;
        }
        boolean swap = operation == IBV_WR_ATOMIC_CMP_AND_SWP;
        long operand = ibv_send_wr.wr$atomic$compare_add.get(request);
        Ring.put(at + 8, ibv_send_wr.wr$atomic$rkey.getInt(request), 0);
        Ring.put(at + UNIT, swap ? ibv_send_wr.wr$atomic$swap.get(request) : operand);
        Ring.put(at + UNIT + 8, swap ? operand : 0);
        return 2;
    }

    private static int putVector(long at, long request) {
        long vector = ibv_send_wr.wr$ud$ah.get(request);
        for (int i = 8; i < mlx5_wqe_av.SIZE; i += Long.BYTES) {
            RawMemory.setLong(at + i, RawMemory.getLong(vector + i));
        }
        Ring.put(at, ibv_send_wr.wr$ud$remote_qkey.getInt(request), 0);
        RawMemory.setInt(
                at + 8, Integer.reverseBytes(ibv_send_wr.wr$ud$remote_qpn.getInt(request) | MLX5_EXTENDED_UD_AV));
        return mlx5_wqe_av.SIZE / UNIT;
    }

    /// Copies whole units, so it reads a little past the data. A batch leaves room for that.
    private int putInline(int at, long source, int length) {
        int size = INLINE_HEADER + length;
        long first = ring + (at & mask);
        RawMemory.setInt(first, Integer.reverseBytes(MLX5_INLINE_SEG | length));
        RawMemory.setInt(first + INLINE_HEADER, RawMemory.getInt(source));
        RawMemory.setLong(first + 8, RawMemory.getLong(source + 8 - INLINE_HEADER));
        for (int done = UNIT; done < size; done += UNIT) {
            long unit = ring + ((at + done) & mask);
            RawMemory.setLong(unit, RawMemory.getLong(source + done - INLINE_HEADER));
            RawMemory.setLong(unit + 8, RawMemory.getLong(source + done + 8 - INLINE_HEADER));
        }
        return (size + UNIT - 1) / UNIT;
    }

    private void putControl(long entry, int counter, int opcode, int units, int flags, int immediate) {
        Ring.put(entry, (counter & 0xFFFF) << 8 | opcode, number << 8 | units);
        Ring.put(entry + 8, flags, immediate);
    }

    private int offsetOf(int counter) {
        return (counter * MLX5_SEND_WQE_BB) & mask;
    }

    private static int controlFlags(int flags) {
        return ((flags & IBV_SEND_SIGNALED) != 0 ? MLX5_WQE_CTRL_CQ_UPDATE : 0)
                | ((flags & IBV_SEND_SOLICITED) != 0 ? MLX5_WQE_CTRL_SOLICITED : 0)
                | ((flags & IBV_SEND_FENCE) != 0 ? MLX5_WQE_CTRL_FENCE : 0);
    }

    private static int opcodeOf(int operation) {
        return switch (operation) {
            case IBV_WR_RDMA_WRITE -> MLX5_OPCODE_RDMA_WRITE;
            case IBV_WR_RDMA_WRITE_WITH_IMM -> MLX5_OPCODE_RDMA_WRITE_IMM;
            case IBV_WR_SEND -> MLX5_OPCODE_SEND;
            case IBV_WR_SEND_WITH_IMM -> MLX5_OPCODE_SEND_IMM;
            case IBV_WR_RDMA_READ -> MLX5_OPCODE_RDMA_READ;
            case IBV_WR_ATOMIC_CMP_AND_SWP -> MLX5_OPCODE_ATOMIC_CS;
            default -> MLX5_OPCODE_ATOMIC_FA;
        };
    }
}
