package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_EX_WITH_SEND_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_INIT_ATTR_PD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr_ex;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/// A queue pair's options. Belongs to one thread.
public final class QueuePairBuilder {
    static final int MOST_BUFFERS = 1024;

    final ProtectionDomain domain;
    final QueuePair.Type type;
    final CompletionQueue sendCompletions;
    CompletionQueue receiveCompletions;

    @Nullable
    SharedReceiveQueue shared;

    int sendBuffers = 1;
    int receiveBuffers = 1;
    boolean extended;

    private int sendSize = 64;
    private int receiveSize = 64;
    private int inlineSize;

    QueuePairBuilder(ProtectionDomain domain, QueuePair.Type type, CompletionQueue completions) {
        Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
        this.domain = domain;
        this.type = requireNonNull(type);
        sendCompletions = completions;
        receiveCompletions = completions;
    }

    /// Sets how many sends may be outstanding, 64 by default, and the longest scatter list of one.
    public QueuePairBuilder sendQueue(int size, int buffers) {
        sendSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        sendBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
        return this;
    }

    /// Sets how many receives may be posted, 64 by default, and the longest scatter list of one.
    public QueuePairBuilder receiveQueue(int size, int buffers) {
        receiveSize = Calls.inRange("a queue's size", size, 1, Integer.MAX_VALUE);
        receiveBuffers = Calls.inRange("a scatter list's length", buffers, 1, MOST_BUFFERS);
        return this;
    }

    /// Takes receives from a shared queue, in place of one of its own.
    public QueuePairBuilder receiveQueue(SharedReceiveQueue queue) {
        Calls.requireSame(domain.device, queue.domain.device, "the shared receive queue is another device's");
        shared = queue;
        return this;
    }

    /// Has receives complete on a queue of their own.
    public QueuePairBuilder receiveCompletions(CompletionQueue completions) {
        Calls.requireSame(domain.device, completions.device, "the completion queue is another device's");
        receiveCompletions = completions;
        return this;
    }

    /// Asks for room for [SendBatch#inline] data, none by default.
    public QueuePairBuilder inlineSize(int bytes) {
        inlineSize = Calls.inRange("an inline size", bytes, 0, 1 << 16);
        return this;
    }

    /// Makes it with `ibv_create_qp_ex`, and posts sends with the `ibv_wr_` calls.
    public QueuePairBuilder extended() {
        extended = true;
        return this;
    }

    /// Opens the queue pair, in state `RESET`.
    public QueuePair open() {
        return open(this::create, pair -> Calls.run(Ibverbs.ibv_destroy_qp, pair));
    }

    /// Takes a call from an `ibv_qp_init_attr` to a queue pair, and one that destroys it.
    QueuePair open(LongUnaryOperator create, LongConsumer destroy) {
        List<Lifetime> parents = new ArrayList<>(List.of(domain.lifetime, sendCompletions.confined.lifetime));
        parents.add(receiveCompletions.confined.lifetime);
        if (shared != null) {
            parents.add(shared.confined.lifetime);
        }
        List<Lifetime> held = new ArrayList<>();
        try (Scratch scratch = new Scratch()) {
            for (Lifetime parent : new LinkedHashSet<>(parents)) {
                parent.retain();
                held.add(parent);
            }
            long attributes = describe(scratch.allocate(ibv_qp_init_attr_ex.ROOM));
            long pair = create.applyAsLong(attributes);
            QueuePair opened =
                    new QueuePair(this, pair, ibv_qp_init_attr.cap$max_inline_data.getInt(attributes), destroy);
            held.forEach(parent -> opened.confined.lifetime.dependOn(parent, opened::close));
            return opened;
        } finally {
            held.forEach(Lifetime::release);
        }
    }

    private long describe(long attributes) {
        DeviceAttributes limits = domain.device.attributes();
        Calls.inRange("a queue's size on " + domain.device, Math.max(sendSize, receiveSize), 1, limits.maxQueueSize());
        Calls.inRange(
                "a scatter list's length on " + domain.device,
                Math.max(sendBuffers, receiveBuffers),
                1,
                limits.maxBuffers());
        ibv_qp_init_attr.qp_type.set(attributes, type.code);
        ibv_qp_init_attr.send_cq.set(attributes, sendCompletions.queue);
        ibv_qp_init_attr.recv_cq.set(attributes, receiveCompletions.queue);
        ibv_qp_init_attr.srq.set(attributes, shared == null ? 0 : shared.queue);
        ibv_qp_init_attr.cap$max_send_wr.set(attributes, sendSize);
        ibv_qp_init_attr.cap$max_send_sge.set(attributes, sendBuffers);
        ibv_qp_init_attr.cap$max_recv_wr.set(attributes, shared == null ? receiveSize : 0);
        ibv_qp_init_attr.cap$max_recv_sge.set(attributes, shared == null ? receiveBuffers : 0);
        ibv_qp_init_attr.cap$max_inline_data.set(attributes, inlineSize);
        return attributes;
    }

    private long create(long attributes) {
        if (!extended) {
            return Calls.create(Ibverbs.ibv_create_qp, domain.domain, attributes);
        }
        int operations = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
        if (type != QueuePair.Type.UD) {
            operations |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
        }
        if (type == QueuePair.Type.RC) {
            boolean atomics = domain.device.attributes().hasAtomics();
            operations |= IBV_QP_EX_WITH_RDMA_READ
                    | (atomics ? IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD : 0);
        }
        ibv_qp_init_attr_ex.comp_mask.set(attributes, IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS);
        ibv_qp_init_attr_ex.pd.set(attributes, domain.domain);
        ibv_qp_init_attr_ex.send_ops_flags.set(attributes, operations);
        return Calls.created(
                "ibv_create_qp_ex",
                domain.device.callExtended(verbs_context.create_qp_ex, domain.device.context, attributes));
    }
}
