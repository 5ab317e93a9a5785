package dev.verbena.verbs.internal;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_SEND_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_INIT_ATTR_PD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_STATE;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;
import dev.verbena.verbs.binding.VerbsObjects.ibv_qp;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr_ex;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;

/// An `ibv_qp`.
final class LibraryQueuePair implements RawQueuePair {
    private final NativeBlocks blocks = new NativeBlocks();
    private final Context context;
    private final Options options;
    private final LongConsumer destroy;
    private final long pair;
    private final int inlineSize;

    LibraryQueuePair(Context context, Options options, LongUnaryOperator create, LongConsumer destroy) {
        this.context = context;
        this.options = options;
        this.destroy = destroy;
        try (Scratch scratch = new Scratch()) {
            long attributes = describe(options, scratch.allocate(ibv_qp_init_attr_ex.ROOM));
            pair = create.applyAsLong(attributes);
            inlineSize = ibv_qp_init_attr.cap$max_inline_data.getInt(attributes);
        }
    }

    @Override
    public long handle() {
        return pair;
    }

    @Override
    public int number() {
        return ibv_qp.qp_num.getInt(pair);
    }

    @Override
    public int inlineSize() {
        return inlineSize;
    }

    @Override
    public RequestPoster sends() {
        boolean datagrams = options.type() == QueuePair.Type.UD;
        ListPoster plain =
                LibraryPoster.of(context.operation(ibv_context_ops.post_send), pair, options.sendCompletions());
        DeviceAttributes device = options.domain().device().attributes();
        boolean byCalls = options.extended() && ExtendedPoster.suits(device);
        return RequestList.ofSends(
                blocks,
                byCalls ? new ExtendedPoster(pair, plain, datagrams, device) : plain,
                datagrams,
                options.sendBuffers(),
                // On iWARP the kernel changes the state, and not every driver reports it.
                options.domain().device().info().hasInfinibandTransport() ? this : null);
    }

    @Override
    public RequestPoster receives() {
        return RequestList.ofReceives(
                blocks,
                LibraryPoster.of(context.operation(ibv_context_ops.post_recv), pair, options.receiveCompletions()),
                options.receiveBuffers());
    }

    @Override
    public void query(long attributes, int mask) {
        try (Scratch scratch = new Scratch()) {
            Calls.run(Ibverbs.ibv_query_qp, pair, attributes, mask, scratch.allocate(ibv_qp_init_attr_ex.ROOM));
        }
    }

    @Override
    public long modify(QueuePair.State from, long attributes, int mask) {
        return Calls.attempt(Ibverbs.ibv_modify_qp, pair, attributes, mask);
    }

    @Override
    public Ece ece() {
        return Calls.exchange(Ibverbs.ibv_query_ece, pair, new Ece(0, 0));
    }

    @Override
    public void setEce(Ece wanted) {
        Calls.exchange(Ibverbs.ibv_set_ece, pair, wanted);
    }

    @Override
    public void destroy() {
        destroy.accept(pair);
        blocks.free();
    }

    /// Returns whether the queue pair has reached `READY_TO_SEND`. Posting earlier must be prevented here: libmlx5
    /// would report a full queue, and rxe would refuse the send but keep it for later.
    boolean isReadyToSend() {
        return ibv_qp.state.get(RawMemory.bounded(pair)) >= IBV_QPS_RTS || queryState() >= IBV_QPS_RTS;
    }

    /// Asks the device for the state. The one cached in `ibv_qp` can be out of date if a query raced with a change of
    /// state.
    private long queryState() {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_qp_attr.ROOM);
            query(attributes, IBV_QP_STATE);
            return ibv_qp_attr.qp_state.get(attributes);
        }
    }

    private static long describe(Options options, long attributes) {
        RawSharedQueue shared = options.shared();
        ibv_qp_init_attr.qp_type.set(attributes, Internals.get().codeOf(options.type()));
        ibv_qp_init_attr.send_cq.set(attributes, options.sendCompletions().handle());
        ibv_qp_init_attr.recv_cq.set(attributes, options.receiveCompletions().handle());
        ibv_qp_init_attr.srq.set(attributes, shared == null ? 0 : shared.handle());
        ibv_qp_init_attr.cap$max_send_wr.set(attributes, options.sendSize());
        ibv_qp_init_attr.cap$max_send_sge.set(attributes, options.sendBuffers());
        ibv_qp_init_attr.cap$max_recv_wr.set(attributes, shared == null ? options.receiveSize() : 0);
        ibv_qp_init_attr.cap$max_recv_sge.set(attributes, shared == null ? options.receiveBuffers() : 0);
        ibv_qp_init_attr.cap$max_inline_data.set(attributes, options.inlineSize());
        ibv_qp_init_attr_ex.pd.set(
                attributes, Internals.get().handleOf(options.domain()).address());
        ibv_qp_init_attr_ex.comp_mask.set(
                attributes, IBV_QP_INIT_ATTR_PD | (options.extended() ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0));
        ibv_qp_init_attr_ex.send_ops_flags.set(attributes, options.extended() ? operationsOf(options) : 0);
        return attributes;
    }

    private static int operationsOf(Options options) {
        if (options.type() == QueuePair.Type.RAW_PACKET) {
            return IBV_QP_EX_WITH_SEND;
        }
        int operations = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
        if (options.type() != QueuePair.Type.UD) {
            operations |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
        }
        if (options.type() == QueuePair.Type.RC) {
            boolean atomics = options.domain().device().attributes().hasAtomics();
            operations |= IBV_QP_EX_WITH_RDMA_READ
                    | (atomics ? IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD : 0);
        }
        return operations;
    }
}
