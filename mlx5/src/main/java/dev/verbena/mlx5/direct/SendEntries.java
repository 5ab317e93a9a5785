package dev.verbena.mlx5.direct;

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
import dev.verbena.verbs.internal.Request;

/// Writes send work entries into a ring.
///
/// An entry is a run of 16-byte units that starts on a 64-byte block, and may wrap at the ring's end.
///
/// @param ring the number of its first line
/// @param mask one less than its number of blocks
/// @param number the queue pair's
record SendEntries(long ring, int mask, int number, boolean datagrams) {
    static final int INLINE_HEADER = 4;
    private static final int MMO_DMA = 1;

    /// Writes an entry, and returns its size in blocks.
    int write(int counter, Request request) {
        long entry = blockAt(counter);
        int operation = request.opcode;
        int flags = request.flags;
        int units = 1 + putTarget(entry + UNIT, request, operation);
        if ((flags & IBV_SEND_INLINE) != 0) {
            units += putInline(counter, units, request.address(0), request.inlineLength());
        } else if (request.buffers == 1) {
            Ring.putData(unitAt(counter, units++), request, 0);
        } else {
            for (int i = 0, count = request.buffers; i < count; i++) {
                Ring.putData(unitAt(counter, units++), request, i);
            }
        }
        putControl(entry, counter, opcodeOf(operation), units, controlFlags(flags), request.immediate);
        return (units + 3) >> 2;
    }

    /// Writes a copy by the DMA engine, which takes one block.
    void writeCopy(
            int counter, CopyQueue.Scratchpad pad, int sourceKey, long source, int targetKey, long target, int length) {
        long entry = blockAt(counter);
        putControl(entry, counter, MMO_DMA << 24 | MLX5_OPCODE_MMO, 4, MLX5_WQE_CTRL_CQ_UPDATE, 0);
        Ring.putData(entry + UNIT, 0, pad.key(), pad.address());
        Ring.putData(entry + 2 * UNIT, length, sourceKey, source);
        Ring.putData(entry + 3 * UNIT, length, targetKey, target);
    }

    /// Writes the units between the control segment and the data, which all lie in the first block.
    private int putTarget(long at, Request request, int operation) {
        if (operation == IBV_WR_SEND || operation == IBV_WR_SEND_WITH_IMM) {
            return datagrams ? putVector(at, request) : 0;
        }
        Ring.put(at, request.remoteAddress);
        Ring.put(at + 8, request.remoteKey, 0);
        if (operation <= IBV_WR_RDMA_READ) {
            return 1;
        }
        boolean swap = operation == IBV_WR_ATOMIC_CMP_AND_SWP;
        Ring.put(at + UNIT, swap ? request.replacement : request.operand);
        Ring.put(at + UNIT + 8, swap ? request.operand : 0);
        return 2;
    }

    private static int putVector(long at, Request request) {
        long vector = RawMemory.bounded(request.remoteAddress);
        for (int i = 8; i < mlx5_wqe_av.SIZE; i += Long.BYTES) {
            RawMemory.setLong(at + i, RawMemory.getLong(vector + i));
        }
        Ring.put(at, request.remoteKey, 0);
        RawMemory.setInt(at + 8, Integer.reverseBytes(request.remoteNumber | MLX5_EXTENDED_UD_AV));
        return mlx5_wqe_av.SIZE / UNIT;
    }

    /// Copies whole units, so it reads a little past the data. A batch leaves room for that.
    private int putInline(int counter, int firstUnit, long data, int length) {
        int units = (INLINE_HEADER + length + UNIT - 1) / UNIT;
        long first = unitAt(counter, firstUnit);
        long source = RawMemory.bounded(data);
        RawMemory.setInt(first, Integer.reverseBytes(MLX5_INLINE_SEG | length));
        RawMemory.setInt(first + INLINE_HEADER, RawMemory.getInt(source));
        RawMemory.setLong(first + 8, RawMemory.getLong(source + 8 - INLINE_HEADER));
        for (int i = 1; i < units; i++) {
            long unit = unitAt(counter, firstUnit + i);
            long part = RawMemory.bounded(source + (long) i * UNIT - INLINE_HEADER);
            RawMemory.setLong(unit, RawMemory.getLong(part));
            RawMemory.setLong(unit + 8, RawMemory.getLong(part + 8));
        }
        return units;
    }

    private void putControl(long entry, int counter, int opcode, int units, int flags, int immediate) {
        Ring.put(entry, (counter & 0xFFFF) << 8 | opcode, number << 8 | units);
        Ring.put(entry + 8, flags, immediate);
    }

    long blockAt(int counter) {
        return Ring.line(ring + (counter & mask));
    }

    private long unitAt(int counter, int unit) {
        return blockAt(counter + (unit >> 2)) + (unit & 3) * (long) UNIT;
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
