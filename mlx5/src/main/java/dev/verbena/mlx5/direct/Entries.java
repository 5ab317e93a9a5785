package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_INVALID;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_OWNER_MASK;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_REQ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_REQ_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_RESP_SEND_IMM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_RESP_WR_IMM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_BAD_RESP_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_MW_BIND_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_REMOTE_OP_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_ATOMIC_CS;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_ATOMIC_FA;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_READ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_WRITE;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_RDMA_WRITE_IMM;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_SEND;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_SEND_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_BAD_RESP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_COMP_SWAP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_FETCH_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_GENERAL_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_GRH;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_ACCESS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_LEN_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_PROT_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_LOC_QP_OP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_MW_BIND_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RECV;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RECV_RDMA_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_ABORT_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_ACCESS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_INV_REQ_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_REM_OP_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RETRY_EXC_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_RNR_RETRY_EXC_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_SUCCESS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_WR_FLUSH_ERR;

import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_cqe64;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5_err_cqe;
import dev.verbena.verbs.binding.VerbsStructs.ibv_wc;

/// Turns the device's completion entries into libibverbs's.
///
/// An entry's last eight bytes come as one number: the request's opcode, the queue pair, the counter, a
/// signature, and the entry's kind with the owner bit.
final class Entries {
    /// What every byte of a new ring holds: an invalid kind, and the owner of the second lap.
    static final byte EMPTY = (byte) (MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK);

    private Entries() {}

    static long tailOf(long entry) {
        return Ring.acquire(entry + mlx5_cqe64.sop_drop_qpn.offset());
    }

    /// Returns whether the device has written the entry on a lap.
    static boolean isReady(long tail, long lap) {
        return ((tail ^ lap) & MLX5_CQE_OWNER_MASK) == 0 && kindOf(tail) != MLX5_CQE_INVALID;
    }

    static boolean isSend(long tail) {
        return kindOf(tail) == MLX5_CQE_REQ || kindOf(tail) == MLX5_CQE_REQ_ERR;
    }

    static int queuePairOf(long tail) {
        return (int) (tail >>> 32) & 0xFF_FFFF;
    }

    static int counterOf(long tail) {
        return (int) tail >>> 16;
    }

    static long timestampOf(long entry) {
        return Long.reverseBytes(mlx5_cqe64.timestamp.get(entry));
    }

    /// Returns whether two entries are of one queue pair, kind, operation and lap.
    static boolean isAlike(long tail, long other) {
        return ((tail ^ other) & ~0xFFFF_FF00L) == 0;
    }

    static boolean isFailure(long tail) {
        return kindOf(tail) >= MLX5_CQE_REQ_ERR;
    }

    /// Fills all that a send's completion has.
    static void translate(long entry, int pair, int operation, long token, long completion) {
        ibv_wc.wr_id.set(completion, token);
        ibv_wc.status.set(completion, IBV_WC_SUCCESS);
        ibv_wc.opcode.set(completion, operation);
        ibv_wc.vendor_err.set(completion, 0);
        ibv_wc.byte_len.set(completion, Integer.reverseBytes(mlx5_cqe64.byte_cnt.getInt(entry)));
        ibv_wc.qp_num.set(completion, pair);
        ibv_wc.wc_flags.set(completion, 0);
    }

    static void addFailure(long entry, long completion) {
        ibv_wc.status.set(completion, statusOf(mlx5_err_cqe.syndrome.getInt(entry)));
        ibv_wc.vendor_err.set(completion, mlx5_err_cqe.vendor_err_synd.get(entry));
    }

    static void addArrival(long entry, long tail, long completion) {
        int origin = Integer.reverseBytes(mlx5_cqe64.flags_rqpn.getInt(entry));
        boolean immediate = kindOf(tail) == MLX5_CQE_RESP_WR_IMM || kindOf(tail) == MLX5_CQE_RESP_SEND_IMM;
        ibv_wc.wc_flags.set(
                completion, (immediate ? IBV_WC_WITH_IMM : 0) | ((origin >>> 28 & 3) != 0 ? IBV_WC_GRH : 0));
        ibv_wc.imm_data.set(completion, mlx5_cqe64.imm_inval_pkey.get(entry));
        ibv_wc.src_qp.set(completion, origin & 0xFF_FFFF);
        ibv_wc.sl.set(completion, origin >>> 24 & 0xF);
        ibv_wc.slid.set(completion, Short.reverseBytes((short) mlx5_cqe64.slid.get(entry)));
        ibv_wc.dlid_path_bits.set(completion, mlx5_cqe64.ml_path.get(entry) & 0x7F);
    }

    private static int kindOf(long tail) {
        return (int) tail >>> 4 & 0xF;
    }

    static int operationOf(long tail) {
        if (!isSend(tail)) {
            return kindOf(tail) == MLX5_CQE_RESP_WR_IMM ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
        }
        return switch ((int) (tail >>> 56)) {
            case MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_WRITE_IMM -> IBV_WC_RDMA_WRITE;
            case MLX5_OPCODE_SEND, MLX5_OPCODE_SEND_IMM -> IBV_WC_SEND;
            case MLX5_OPCODE_RDMA_READ -> IBV_WC_RDMA_READ;
            case MLX5_OPCODE_ATOMIC_CS -> IBV_WC_COMP_SWAP;
            case MLX5_OPCODE_ATOMIC_FA -> IBV_WC_FETCH_ADD;
            default -> -1;
        };
    }

    private static int statusOf(int syndrome) {
        return switch (syndrome) {
            case MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR -> IBV_WC_LOC_LEN_ERR;
            case MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR -> IBV_WC_LOC_QP_OP_ERR;
            case MLX5_CQE_SYNDROME_LOCAL_PROT_ERR -> IBV_WC_LOC_PROT_ERR;
            case MLX5_CQE_SYNDROME_WR_FLUSH_ERR -> IBV_WC_WR_FLUSH_ERR;
            case MLX5_CQE_SYNDROME_MW_BIND_ERR -> IBV_WC_MW_BIND_ERR;
            case MLX5_CQE_SYNDROME_BAD_RESP_ERR -> IBV_WC_BAD_RESP_ERR;
            case MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR -> IBV_WC_LOC_ACCESS_ERR;
            case MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR -> IBV_WC_REM_INV_REQ_ERR;
            case MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR -> IBV_WC_REM_ACCESS_ERR;
            case MLX5_CQE_SYNDROME_REMOTE_OP_ERR -> IBV_WC_REM_OP_ERR;
            case MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR -> IBV_WC_RETRY_EXC_ERR;
            case MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR -> IBV_WC_RNR_RETRY_EXC_ERR;
            case MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR -> IBV_WC_REM_ABORT_ERR;
            default -> IBV_WC_GENERAL_ERR;
        };
    }
}
