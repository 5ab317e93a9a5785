package dev.verbena.mlx5.direct;

import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_RMP;
import static dev.verbena.mlx5.Ifc.MLX5_RMPC_STATE_RDY;
import static dev.verbena.mlx5.Ifc.MLX5_WQ_TYPE_LINKED_LIST;

import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Ifc.create_rmp_in;
import dev.verbena.mlx5.Ifc.wq;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawSharedQueue;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;

/// A shared receive queue: the firmware's RMP, as a linked list, since its entries complete in any order.
///
/// One thread posts from the head of the free list, while any that poll add to its tail. An entry can be
/// posted only once it has a successor, because the device reads the link with it.
public final class DirectSharedQueue implements RawSharedQueue, RequestPoster, ReceiveTokens {
    private static final int NONE = -1;

    final int number;
    private final long handle;
    private final Runnable destroy;
    private final Place.Pair places;
    private final int stride;
    private final long[] tokens;
    private final AtomicIntegerArray successors;
    private final AtomicInteger tail;
    private int head;
    private int producer;

    /// The caller holds the domain's lifetime.
    public DirectSharedQueue(Devx devx, ProtectionDomain domain, int size, int buffers, Place.Supplies supplies) {
        Mailbox limits = devx.capabilities().general();
        Calls.inRange("a queue's size on " + devx.device, size, 1, (1L << limits.get(cmd_hca_cap.log_max_srq_sz)) - 1);
        Calls.inRange(
                "a scatter list's length on " + devx.device,
                buffers,
                1,
                limits.get(cmd_hca_cap.max_wqe_sz_rq) / Ring.UNIT - 1);
        int logEntries = Ring.log2Ceiling(size + 1L);
        int logStride = Ring.log2Ceiling((buffers + 1L) * Ring.UNIT);
        stride = 1 << logStride;
        tokens = new long[1 << logEntries];
        successors = new AtomicIntegerArray(tokens.length);
        for (int i = 0; i < tokens.length; i++) {
            successors.setPlain(i, i + 1 < tokens.length ? i + 1 : NONE);
        }
        tail = new AtomicInteger(tokens.length - 1);
        try (Undo undo = new Undo()) {
            places = Place.open(devx, supplies, (long) stride << logEntries, (byte) 0, undo);
            if (!places.isMapped()) {
                throw Place.Pair.unmapped();
            }
            Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_RMP, create_rmp_in.SIZE)
                    .set(create_rmp_in.ctx$state, MLX5_RMPC_STATE_RDY);
            command.part(create_rmp_in.ctx$wq)
                    .set(wq.wq_type, MLX5_WQ_TYPE_LINKED_LIST)
                    .set(wq.pd, Devx.numberOf(domain))
                    .set(wq.log_wq_sz, logEntries)
                    .set(wq.log_wq_stride, logStride)
                    .set(wq.wq_umem_id, places.ring().umem())
                    .set(wq.wq_umem_offset, places.ring().offset())
                    .set(wq.dbr_umem_id, places.record().umem())
                    .set(wq.dbr_addr, places.record().offset());
            Devx.Created created = devx.create(command, create_qp_out.SIZE);
            undo.add(created::destroy);
            handle = created.handle();
            number = created.number();
            destroy = undo.keep();
        }
    }

    @Override
    public long handle() {
        return handle;
    }

    @Override
    public RequestPoster receives() {
        return this;
    }

    @Override
    public int post(Request[] requests, int from, int to) {
        int next = from;
        for (; next < to; next++) {
            int successor = successors.getAcquire(head);
            if (successor == NONE) {
                break;
            }
            long entry = places.ring().mapping() + (long) head * stride;
            Ring.put(entry, successor, 0);
            Ring.putScatterList(entry + Ring.UNIT, stride / Ring.UNIT - 1, requests[next]);
            tokens[head] = requests[next].token;
            head = successor;
            producer++;
        }
        Ring.publish(places.record().mapping(), producer & 0xFFFF);
        return next;
    }

    @Override
    public long take(int counter) {
        int index = counter & (tokens.length - 1);
        long token = tokens[index];
        successors.setPlain(index, NONE);
        successors.setRelease(tail.getAndSet(index), index);
        return token;
    }

    @Override
    public void destroy() {
        destroy.run();
    }
}
