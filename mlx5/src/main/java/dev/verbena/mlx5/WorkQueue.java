package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.DvQueues.IBV_WQS_ERR;
import static dev.verbena.mlx5.binding.DvQueues.IBV_WQS_RDY;
import static dev.verbena.mlx5.binding.DvQueues.IBV_WQS_RESET;
import static dev.verbena.mlx5.binding.DvQueues.IBV_WQ_ATTR_STATE;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_OBJ_RWQ;
import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CallTarget;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.ibv_wq;
import dev.verbena.mlx5.binding.DvQueues.ibv_wq_attr;
import dev.verbena.mlx5.binding.DvQueues.ibv_wq_init_attr;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_rwq;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_wq_init_attr;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_obj;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.ReceiveBatch;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Context;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.internal.LibraryPoster;
import dev.verbena.verbs.internal.ListPoster;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A receive queue of Ethernet frames that belongs to no queue pair. Frames reach it through a TIR that your own
/// commands make. Posting belongs to one thread at a time; the rest is thread-safe. It closes with its domain
/// or its completion queue.
public final class WorkQueue extends Resource {
    /// A work queue's states. It starts in `RESET`.
    public enum State {
        RESET(IBV_WQS_RESET),
        /// Post only from here on, since leaving `RESET` empties the queue.
        READY(IBV_WQS_RDY),
        /// Every receive completes as flushed.
        ERROR(IBV_WQS_ERR);

        private final int code;

        State(int code) {
            this.code = code;
        }
    }

    /// A work queue's options. Belongs to one thread.
    public static final class Builder {
        private final Devx devx;
        private final ProtectionDomain domain;
        private final CompletionQueue completions;
        private int size = 64;
        private int buffers = 1;
        private int strideSize;
        private int strides;

        Builder(Devx devx, ProtectionDomain domain, CompletionQueue completions) {
            Handles.requireDirect(devx.device, false);
            this.devx = devx;
            this.domain = requireNonNull(domain, "domain");
            this.completions = requireNonNull(completions, "completions");
        }

        /// Sets how many receives may be posted, 64 by default, and the longest scatter list of one.
        public Builder size(int receives, int buffersOfEach) {
            DeviceAttributes limits = devx.device.attributes();
            size = Calls.inRange("a queue's size", receives, 1, limits.maxQueueSize());
            buffers = Calls.inRange("a scatter list's length", buffersOfEach, 1, limits.maxBuffers());
            return this;
        }

        /// Has each receive hold many frames, in strides. Both numbers are powers of two. libmlx5 cannot post such
        /// receives, so the queue is for code that writes its [ring][WorkQueue#ring].
        public Builder strides(int bytes, int inEachReceive) {
            if (bytes < 1 || inEachReceive < 1 || Integer.bitCount(bytes) + Integer.bitCount(inEachReceive) != 2) {
                throw new IllegalArgumentException(
                        "the size and the number of strides are powers of two, not " + bytes + " and " + inEachReceive);
            }
            strideSize = bytes;
            strides = inEachReceive;
            return this;
        }

        public WorkQueue open() {
            return Handles.childOf(devx.device, List.of(domain, completions), () -> {
                Context context = new Context(devx.context);
                long queue = create();
                Runnable destroy =
                        () -> Calls.check("ibv_destroy_wq", context.callExtended(verbs_context.destroy_wq, queue));
                return new WorkQueue(this, context, queue, new Confined("work queue", destroy));
            });
        }

        private long create() {
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(ibv_wq_init_attr.ROOM);
                ibv_wq_init_attr.max_wr.set(attributes, size);
                ibv_wq_init_attr.max_sge.set(attributes, buffers);
                ibv_wq_init_attr.pd.set(
                        attributes, Handles.of(devx.device, domain).address());
                ibv_wq_init_attr.cq.set(
                        attributes, Handles.of(devx.device, completions).address());
                long own = scratch.allocate(mlx5dv_wq_init_attr.ROOM);
                if (strides != 0) {
                    mlx5dv_wq_init_attr.comp_mask.set(own, MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ);
                    mlx5dv_wq_init_attr.striding_rq_attrs$single_stride_log_num_of_bytes.set(
                            own, Integer.numberOfTrailingZeros(strideSize));
                    mlx5dv_wq_init_attr.striding_rq_attrs$single_wqe_log_num_of_strides.set(
                            own, Integer.numberOfTrailingZeros(strides));
                }
                return Advised.create(
                        DvQueues.mlx5dv_create_wq,
                        "a work queue needs an Ethernet port, locked memory, and strides that the adapter allows",
                        devx.context,
                        attributes,
                        own);
            }
        }
    }

    private final Context context;
    private final Confined confined;
    private final int number;
    private final @Nullable ReceiveBatch receives;

    private WorkQueue(Builder options, Context context, long queue, Confined confined) {
        super(options.devx.device, queue, confined.lifetime);
        this.context = context;
        this.confined = confined;
        number = ibv_wq.wq_num.getInt(queue);
        ListPoster poster = LibraryPoster.of(
                new CallTarget(ibv_wq.post_recv).in(queue),
                queue,
                Internals.get().rawOf(options.completions));
        receives = options.strides != 0
                ? null
                : Internals.get().receiveBatch(options.domain, confined, poster, options.buffers);
    }

    /// Returns the number that commands and completions name it by.
    public int number() {
        return number;
    }

    /// Returns its one batch of receives, to add to and post.
    ///
    /// @throws IllegalStateException if it has strides
    public ReceiveBatch receives() {
        if (receives == null) {
            throw new IllegalStateException("libmlx5 cannot post to a queue with strides; write to its ring");
        }
        return receives;
    }

    public void modify(State state) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_wq_attr.ROOM);
            ibv_wq_attr.attr_mask.set(attributes, IBV_WQ_ATTR_STATE);
            ibv_wq_attr.wq_state.set(attributes, state.code);
            // Leaving RESET empties the queue under whoever posts.
            long status = confined.exclusively(
                    () -> lifetime.holding(() -> context.callExtended(verbs_context.modify_wq, handle, attributes)));
            if (status != 0) {
                throw Calls.failure("ibv_modify_wq to " + state, status, "; the order is RESET, READY, ERROR, RESET");
            }
        }
    }

    /// Says where it lies. It has no send queue and no doorbell, and the addresses last until it is closed.
    public WorkRings ring() {
        try (Scratch scratch = new Scratch()) {
            long request = scratch.allocate(mlx5dv_obj.ROOM);
            long ring = scratch.allocate(mlx5dv_rwq.ROOM);
            mlx5dv_obj.rwq$in.set(request, handle);
            mlx5dv_obj.rwq$in.set(request + Long.BYTES, ring);
            return lifetime.holding(() -> {
                Calls.run(Mlx5dv.mlx5dv_init_obj, request, MLX5DV_OBJ_RWQ);
                return new WorkRings(
                        0,
                        0,
                        mlx5dv_rwq.buf.get(ring),
                        mlx5dv_rwq.wqe_cnt.getInt(ring),
                        mlx5dv_rwq.stride.getInt(ring),
                        mlx5dv_rwq.dbrec.get(ring),
                        0);
            });
        }
    }

    @Override
    public void close() {
        confined.close();
    }
}
