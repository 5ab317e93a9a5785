package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_2ERR_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_QUERY_QP;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_PM_STATE_MIGRATED;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_ST_RC;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_ST_UC;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_ST_UD;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_SEND_WQE_BB;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RESET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTS;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.create_qp_in;
import dev.verbena.mlx5.Ifc.create_qp_out;
import dev.verbena.mlx5.Ifc.init2init_qp_in;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.mlx5.Ifc.query_qp_in;
import dev.verbena.mlx5.Ifc.query_qp_out;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.WorkRings;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.AddressHandle;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.RequestPoster;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A DEVX queue pair. Its buffer holds the receive queue, if it has its own, and then the send queue.
public sealed class DirectQueuePair implements RawQueuePair permits DeferredQueuePair {
    private static final int MELLANOX = 0x15b3;

    /// Creating a queue pair with this version is what turns ECE on.
    private static final int ECE_VERSION_1 = 0x1000_0000;

    private static final int OWN_RECEIVES = 0;
    private static final int SHARED_RECEIVES = 1;
    private static final int NO_RECEIVES = 3;
    private static final int MOST_LOG_BLOCKS = 15;

    final SendRing sends;
    final ReceiveRing receives;
    private final @Nullable DirectSharedQueue shared;
    private final List<DirectCompletionQueue> completions;
    private final SendRing.Shape sendShape;
    private final ReceiveRing.Shape receiveShape;
    private final Place.Pair places;
    private final Place.Supplies supplies;
    private final Doorbell doorbell;
    private final PairContext context;
    private final boolean hasEce;
    private final long handle;
    private final int number;
    private final Runnable destroy;
    private int wantedEce;
    private int acceptedEce;

    /// The caller holds the lifetimes of the domain and the queues.
    public DirectQueuePair(Devx devx, Options options, Place.Supplies supplies) {
        this(devx, options, supplies, true);
    }

    DirectQueuePair(Devx devx, Options options, Place.Supplies supplies, boolean blueFlame) {
        this.supplies = supplies;
        var sendQueue = (DirectCompletionQueue) options.sendCompletions();
        var receiveQueue = (DirectCompletionQueue) options.receiveCompletions();
        completions = Stream.of(sendQueue, receiveQueue).distinct().toList();
        shared = (DirectSharedQueue) options.shared();
        sendShape = SendRing.Shape.of(options);
        receiveShape = ReceiveRing.Shape.of(options);
        checkSizes(devx, options);
        hasEce = devx.capabilities().has(cmd_hca_cap.ece_support) && options.type() == QueuePair.Type.RC;
        try (Undo undo = new Undo()) {
            doorbell = blueFlame ? Doorbell.best(devx, undo) : Doorbell.shared(devx);
            places = Place.open(devx, supplies, (long) receiveShape.bytes() + sendShape.bytes(), (byte) 0, undo);
            Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_QP, create_qp_in.SIZE)
                    .set(create_qp_in.ece, hasEce ? ECE_VERSION_1 : 0)
                    .set(create_qp_in.wq_umem_id, places.ring().umem())
                    .set(create_qp_in.wq_umem_offset, places.ring().offset());
            describe(command.part(create_qp_in.qpc), devx, options)
                    .set(qpc.cqn_snd, sendQueue.number)
                    .set(qpc.cqn_rcv, receiveQueue.number);
            Devx.Created created = devx.create(command, create_qp_out.SIZE);
            undo.add(() -> {
                created.destroy();
                leave();
            });
            handle = created.handle();
            number = created.number();
            acceptedEce = (int) created.reply().get(create_qp_out.ece);
            long ring = places.ring().mapping();
            receives = new ReceiveRing(receiveShape, ring, places.record().mapping());
            sends = new SendRing(
                    sendShape, ring + receiveShape.bytes(), places.record().mapping(), doorbell, number);
            context = new PairContext(devx, options.domain(), options.type(), number);
            join();
            destroy = undo.keep();
        }
    }

    public WorkRings rings() {
        long ring = places.ring().address();
        return new WorkRings(
                ring == 0 ? 0 : ring + receiveShape.bytes(),
                1 << sendShape.logBlocks(),
                ring,
                receiveShape.entries(),
                receiveShape.stride(),
                places.record().address(),
                doorbell.register);
    }

    /// Frees the places of the oldest requests, whose completions a GPU took.
    public void retire(int sent, int received) {
        sends.ledger().retire(sent);
        receives.ledger().retire(received);
    }

    /// Moves to the error state at once, for a caller that keeps it from being destroyed. It may be closed.
    public void halt() {
        Mailbox command = Mailbox.command(MLX5_CMD_OP_2ERR_QP, query_qp_in.SIZE).set(query_qp_in.qpn, number);
        Devx.run(Mlx5dv.mlx5dv_devx_obj_modify, handle, command, create_qp_out.SIZE);
    }

    @Override
    public long handle() {
        return handle;
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public int inlineSize() {
        return sendShape.inlineSize();
    }

    @Override
    public RequestPoster sends() {
        return ifMapped(sends);
    }

    @Override
    public RequestPoster receives() {
        return ifMapped(receives);
    }

    @Override
    public long destination(AddressHandle to) {
        return Devx.vectorOf(to);
    }

    @Override
    public void query(long attributes, int mask) {
        Mailbox command =
                Mailbox.command(MLX5_CMD_OP_QUERY_QP, query_qp_in.SIZE).set(query_qp_in.qpn, number);
        context.read(
                Devx.run(Mlx5dv.mlx5dv_devx_obj_query, handle, command, query_qp_out.SIZE)
                        .part(query_qp_out.qpc),
                attributes);
    }

    @Override
    public synchronized long modify(QueuePair.State from, long attributes, int mask) {
        int to = ibv_qp_attr.qp_state.getInt(attributes);
        Mailbox command = context.transition(from, attributes, mask);
        // The options take effect as the queue pair connects.
        boolean offersEce =
                wantedEce != 0 && (to == IBV_QPS_RTR || (to == IBV_QPS_RTS && from == State.READY_TO_RECEIVE));
        if (offersEce) {
            command.set(init2init_qp_in.ece, Integer.toUnsignedLong(wantedEce));
        }
        Mailbox reply = Devx.run(Mlx5dv.mlx5dv_devx_obj_modify, handle, command, create_qp_out.SIZE);
        if (offersEce) {
            wantedEce = 0;
            acceptedEce = (int) reply.get(create_qp_out.ece);
        }
        if (to == IBV_QPS_RESET) {
            reset();
        } else {
            receives.ready = true;
            sends.ready = to >= IBV_QPS_RTS;
        }
        return 0;
    }

    @Override
    public synchronized Ece ece() {
        requireEce();
        return new Ece(MELLANOX, acceptedEce);
    }

    /// Like libmlx5, it learns what the device accepts only at the next step.
    @Override
    public synchronized void setEce(Ece wanted) {
        requireEce();
        if (wanted.vendorId() != MELLANOX) {
            throw new VerbsException(EINVAL, "these ECE options are another vendor's; connect without them");
        }
        wantedEce = wanted.options();
    }

    @Override
    public void destroy() {
        destroy.run();
    }

    private Mailbox describe(Mailbox fields, Devx devx, Options options) {
        int service = switch (options.type()) {
            case RC -> MLX5_QPC_ST_RC;
            case UC -> MLX5_QPC_ST_UC;
            case UD -> MLX5_QPC_ST_UD;
            case RAW_PACKET ->
                throw new UnsupportedOperationException(
                        "a raw packet queue pair needs libibverbs's queues; open the device with Verbs.open");
        };
        return fields.set(qpc.st, service)
                .set(qpc.pm_state, MLX5_QPC_PM_STATE_MIGRATED)
                .set(qpc.pd, Devx.numberOf(options.domain()))
                .set(qpc.uar_page, doorbell.page)
                .set(qpc.log_sq_size, sendShape.logBlocks())
                .set(
                        qpc.rq_type,
                        shared != null ? SHARED_RECEIVES : receiveShape.present() ? OWN_RECEIVES : NO_RECEIVES)
                .set(qpc.srqn_rmpn_xrqn, shared == null ? 0 : shared.number)
                .set(qpc.log_rq_size, receiveShape.logEntries())
                .set(qpc.log_rq_stride, receiveShape.logUnits())
                // Firmware with a choice of clocks wants its default, and other firmware the free-running one.
                .set(qpc.ts_format, devx.capabilities().hasOtherClocks() ? 1 : 0)
                .set(qpc.dbr_umem_id, places.record().umem())
                .set(qpc.dbr_addr, places.record().offset());
    }

    private void checkSizes(Devx devx, Options options) {
        Mailbox limits = devx.capabilities().general();
        long mostBlocks = 1L << Math.min(MOST_LOG_BLOCKS, limits.get(cmd_hca_cap.log_max_qp_sz));
        if ((long) sendShape.blocksPerRequest() * MLX5_SEND_WQE_BB > limits.get(cmd_hca_cap.max_wqe_sz_sq)
                || sendShape.inlineSize() < options.inlineSize()
                || receiveShape.stride() > limits.get(cmd_hca_cap.max_wqe_sz_rq)
                || 1L << sendShape.logBlocks() > mostBlocks) {
            throw new VerbsException(
                    EINVAL,
                    devx.device + " has send queues of up to " + mostBlocks
                            + " blocks of 64 bytes, and requests of up to " + limits.get(cmd_hca_cap.max_wqe_sz_sq)
                            + " bytes; ask for fewer requests or buffers, or less inline data");
        }
    }

    private void reset() {
        leave();
        sends.reset();
        receives.reset();
        Place.Supply record = supplies.record();
        if (record != null) {
            record.take(Place.RECORD_SIZE, (byte) 0);
        } else {
            RawMemory.setLong(places.record().mapping(), 0);
        }
        join();
    }

    private void join() {
        completions.forEach(queue -> queue.join(number, sends.ledger(), shared != null ? shared : receives.ledger()));
    }

    private void leave() {
        completions.forEach(queue -> queue.leave(number));
    }

    private RequestPoster ifMapped(RequestPoster poster) {
        return places.isMapped()
                ? poster
                : (_, _, _) -> {
                    throw Place.Pair.unmapped();
                };
    }

    private void requireEce() {
        if (!hasEce) {
            throw new VerbsException(
                    EOPNOTSUPP, "this queue pair has no ECE; it needs RC, and firmware that offers it");
        }
    }
}
