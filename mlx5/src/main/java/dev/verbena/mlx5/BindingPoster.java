package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SIGNALED;

import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_qp_ex;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_qp_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;

/// Posts the request that binds a key. The caller holds the queue pair's turn to post.
///
/// @param pair an `ibv_qp_ex`
/// @param own its `mlx5dv_qp_ex`
record BindingPoster(long pair, long own) {
    /// What the inline size leaves out, and a list of ranges may use.
    private static final int INLINE_HEADER = 4;

    static BindingPoster of(QueuePair pair, int ranges) {
        long extended =
                Ibverbs.ibv_qp_to_qp_ex.call(Internals.get().handleOf(pair).address());
        long own = extended == 0 ? 0 : Calls.create(DvQueues.mlx5dv_qp_ex_from_ibv_qp_ex, extended);
        if (own == 0 || mlx5dv_qp_ex.wr_mr_list.slot().get(own) == 0) {
            throw new IllegalArgumentException(
                    "this queue pair cannot bind keys; open it with Mlx5Device.openWith and INDIRECT_KEYS");
        }
        if (ranges * ibv_sge.SIZE > pair.inlineSize() + INLINE_HEADER) {
            throw new IllegalArgumentException(
                    ranges + " ranges need a queue pair with an inline size of " + ranges * ibv_sge.SIZE);
        }
        return new BindingPoster(extended, own);
    }

    /// Returns false if the queue is full.
    boolean post(long token, long key, int rights, int ranges, long list) {
        if (isFull()) {
            return false;
        }
        ibv_qp_ex.wr_start.call(pair, pair);
        ibv_qp_ex.wr_id.set(pair, token);
        ibv_qp_ex.wr_flags.set(pair, IBV_SEND_SIGNALED | IBV_SEND_INLINE);
        mlx5dv_qp_ex.wr_mr_list.call(own, own, key, rights, ranges, list);
        long status = ibv_qp_ex.wr_complete.call(pair, pair);
        if (status != 0) {
            throw Calls.failure("mlx5dv_wr_mr_list", status, "; check that the queue pair is ready to send");
        }
        return true;
    }

    /// Returns whether the send queue is full. This must be known first, because on a full queue rdma-core 44
    /// writes a binding over the last request, or through a null pointer. So this begins a bare send, which fails
    /// harmlessly on a full queue, and then spoils it with rights that do not exist. The batch is always rolled
    /// back, and reports the first of its errors.
    private boolean isFull() {
        ibv_qp_ex.wr_start.call(pair, pair);
        ibv_qp_ex.wr_flags.set(pair, 0);
        ibv_qp_ex.wr_send.call(pair, pair);
        mlx5dv_qp_ex.wr_set_mkey_access_flags.call(own, own, -1);
        return ibv_qp_ex.wr_complete.call(pair, pair) == ENOMEM;
    }
}
