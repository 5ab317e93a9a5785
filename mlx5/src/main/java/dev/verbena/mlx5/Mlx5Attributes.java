package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_FLAGS_CQE_128B_PAD;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_FLAGS_CQE_V1;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_MASK_CQE_COMPRESION;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_MASK_DYN_BFREGS;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_MASK_NUM_LAG_PORTS;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_MASK_STRIDING_RQ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_MASK_WR_MEMCPY_LENGTH;

import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_context;

/// What libmlx5 knows of a device beyond its verbs attributes. A feature that it lacks reads as 0. Immutable.
public final class Mlx5Attributes {
    static final long WANTED = MLX5DV_CONTEXT_MASK_CQE_COMPRESION
            | MLX5DV_CONTEXT_MASK_STRIDING_RQ
            | MLX5DV_CONTEXT_MASK_DYN_BFREGS
            | MLX5DV_CONTEXT_MASK_NUM_LAG_PORTS
            | MLX5DV_CONTEXT_MASK_WR_MEMCPY_LENGTH;

    private final long flags;
    private final int maxCompressedCompletions;
    private final long maxStrideSize;
    private final int dynamicDoorbells;
    private final int bondedPorts;
    private final long maxCopySize;

    Mlx5Attributes(long struct) {
        flags = mlx5dv_context.flags.get(struct);
        maxCompressedCompletions = mlx5dv_context.cqe_comp_caps$max_num.getInt(struct);
        long logStride = mlx5dv_context.striding_rq_caps$max_single_stride_log_num_of_bytes.get(struct);
        maxStrideSize = logStride == 0 ? 0 : 1L << logStride;
        dynamicDoorbells = mlx5dv_context.max_dynamic_bfregs.getInt(struct);
        bondedPorts = mlx5dv_context.num_lag_ports.getInt(struct);
        maxCopySize = mlx5dv_context.max_wr_memcpy_length.get(struct);
    }

    /// Returns whether completion entries carry a queue pair's user index.
    public boolean hasUserIndex() {
        return (flags & MLX5DV_CONTEXT_FLAGS_CQE_V1) != 0;
    }

    /// Returns whether completion entries can be padded to 128 bytes.
    public boolean hasCompletionPadding() {
        return (flags & MLX5DV_CONTEXT_FLAGS_CQE_128B_PAD) != 0;
    }

    /// Returns how many completions one compressed entry can stand for.
    public int maxCompressedCompletions() {
        return maxCompressedCompletions;
    }

    /// Returns the largest stride of a striding receive queue.
    public long maxStrideSize() {
        return maxStrideSize;
    }

    /// Returns how many doorbell registers can be allocated, on kernels that set a number.
    public int dynamicDoorbells() {
        return dynamicDoorbells;
    }

    public int bondedPorts() {
        return bondedPorts;
    }

    /// Returns the most that the DMA engine copies at once.
    public long maxCopySize() {
        return maxCopySize;
    }

    @Override
    public String toString() {
        return "Mlx5Attributes[hasUserIndex=" + hasUserIndex()
                + ", hasCompletionPadding=" + hasCompletionPadding()
                + ", maxCompressedCompletions=" + maxCompressedCompletions()
                + ", maxStrideSize=" + maxStrideSize()
                + ", dynamicDoorbells=" + dynamicDoorbells()
                + ", bondedPorts=" + bondedPorts()
                + ", maxCopySize=" + maxCopySize() + "]";
    }
}
