package dev.verbena.mlx5.direct;

import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_2ERR_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_2RST_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_INIT2INIT_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_INIT2RTR_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RST2INIT_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RTR2RTS_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RTS2RTS_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_SQERR2RTS_QP;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_PM_STATE_MIGRATED;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_STATE_ERR;
import static dev.verbena.mlx5.Ifc.MLX5_QPC_STATE_SQER;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_MTU_4096;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_ERR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_INIT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RESET;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTR;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_RTS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_SQD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QPS_SQE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_ACCESS_FLAGS;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_DEST_QPN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_MIN_RNR_TIMER;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PATH_MTU;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PKEY_INDEX;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_PORT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_QKEY;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RETRY_CNT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RNR_RETRY;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_RQ_PSN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_SQ_PSN;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_QP_TIMEOUT;

import dev.verbena.ffi.CField;
import dev.verbena.mlx5.Ifc.ads;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.init2init_qp_in;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.mlx5.Ifc.query_qp_in;
import dev.verbena.mlx5.Mailbox;
import dev.verbena.mlx5.MailboxField;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import java.util.List;

/// Translates between verbs' attributes and the firmware's queue pair context, as the kernel does for its own.
final class PairContext {
    private static final int OPTIONAL_READ = 0x2;
    private static final int OPTIONAL_ATOMIC = 0x4;
    private static final int OPTIONAL_WRITE = 0x8;
    private static final int OPTIONAL_PARTITION = 0x10;
    private static final int OPTIONAL_QUEUE_KEY = 0x20;
    private static final int OPTIONAL_NOT_READY_TIMER = 0x40;
    private static final int OPTIONAL_BONDED_PORT = 0x8000;
    private static final int OPTIONAL_PORT = 0x1_0000;
    private static final int STANDARD_ATOMICS = 1;
    private static final int LOG_DATAGRAM_SIZE = 12;

    /// Asks for an acknowledgement at least every 256 packets, as the kernel and UCX do.
    private static final int LOG_ACK_FREQUENCY = 8;

    /// An attribute that is a plain number on both sides.
    private record Plain(int bit, CField attribute, MailboxField field) {}

    private static final List<Plain> PLAIN = List.of(
            new Plain(IBV_QP_PORT, ibv_qp_attr.port_num, ads.vhca_port_num.in(qpc.primary_address_path)),
            new Plain(IBV_QP_PKEY_INDEX, ibv_qp_attr.pkey_index, ads.pkey_index.in(qpc.primary_address_path)),
            new Plain(IBV_QP_TIMEOUT, ibv_qp_attr.timeout, ads.ack_timeout.in(qpc.primary_address_path)),
            new Plain(IBV_QP_QKEY, ibv_qp_attr.qkey, qpc.q_key),
            new Plain(IBV_QP_PATH_MTU, ibv_qp_attr.path_mtu, qpc.mtu),
            new Plain(IBV_QP_DEST_QPN, ibv_qp_attr.dest_qp_num, qpc.remote_qpn),
            new Plain(IBV_QP_RQ_PSN, ibv_qp_attr.rq_psn, qpc.next_rcv_psn),
            new Plain(IBV_QP_SQ_PSN, ibv_qp_attr.sq_psn, qpc.next_send_psn),
            new Plain(IBV_QP_MIN_RNR_TIMER, ibv_qp_attr.min_rnr_timer, qpc.min_rnr_nak),
            new Plain(IBV_QP_RETRY_CNT, ibv_qp_attr.retry_cnt, qpc.retry_count),
            new Plain(IBV_QP_RNR_RETRY, ibv_qp_attr.rnr_retry, qpc.rnr_retry));

    private final Devx devx;
    private final ProtectionDomain domain;
    private final QueuePair.Type type;
    private final int number;

    /// How many reads it serves at once. The firmware cannot be told 0, so the right to read is withheld until this is
    /// above 0.
    private int incomingReads;

    private int access;
    private int port;

    PairContext(Devx devx, ProtectionDomain domain, QueuePair.Type type, int number) {
        this.devx = devx;
        this.domain = domain;
        this.type = type;
        this.number = number;
    }

    /// Returns the command for a step that the API has checked.
    Mailbox transition(State from, long attributes, int mask) {
        int opcode = opcodeOf(from, ibv_qp_attr.qp_state.getInt(attributes));
        if (opcode == MLX5_CMD_OP_2RST_QP || opcode == MLX5_CMD_OP_2ERR_QP) {
            return Mailbox.command(opcode, query_qp_in.SIZE).set(query_qp_in.qpn, number);
        }
        Mailbox command = Mailbox.command(opcode, init2init_qp_in.SIZE).set(init2init_qp_in.qpn, number);
        Mailbox fields = command.part(init2init_qp_in.qpc);
        for (Plain plain : PLAIN) {
            if ((mask & plain.bit()) != 0) {
                fields.set(plain.field(), plain.attribute().get(attributes));
            }
        }
        port = (mask & IBV_QP_PORT) != 0 ? ibv_qp_attr.port_num.getInt(attributes) : port;
        switch (opcode) {
            case MLX5_CMD_OP_RST2INIT_QP -> {
                incomingReads = 0;
                fields.set(qpc.pm_state, MLX5_QPC_PM_STATE_MIGRATED);
            }
            case MLX5_CMD_OP_INIT2RTR_QP -> describeReceiving(fields, attributes);
            case MLX5_CMD_OP_RTR2RTS_QP -> describeSending(fields, attributes);
            default -> {}
        }
        if ((mask & (IBV_QP_ACCESS_FLAGS | IBV_QP_MAX_DEST_RD_ATOMIC)) != 0) {
            access = (mask & IBV_QP_ACCESS_FLAGS) != 0 ? ibv_qp_attr.qp_access_flags.getInt(attributes) : access;
            describeAccess(fields);
        }
        int optional = optionalBits(opcode, mask);
        if (opcode == MLX5_CMD_OP_INIT2RTR_QP && choosesBondedPort()) {
            fields.set(qpc.lag_tx_port_affinity, devx.nextBondedPort());
            optional |= OPTIONAL_BONDED_PORT;
        }
        return command.set(init2init_qp_in.opt_param_mask, optional);
    }

    /// Fills an `ibv_qp_attr`.
    void read(Mailbox fields, long attributes) {
        int state = (int) fields.get(qpc.state);
        // The firmware has two states for draining, and its own number for a send queue's error.
        ibv_qp_attr.qp_state.set(
                attributes,
                state == MLX5_QPC_STATE_SQER
                        ? IBV_QPS_SQE
                        : state <= IBV_QPS_RTS || state == MLX5_QPC_STATE_ERR ? state : IBV_QPS_SQD);
        PLAIN.forEach(plain -> plain.attribute().set(attributes, fields.get(plain.field())));
        ibv_qp_attr.max_rd_atomic.set(attributes, 1L << fields.get(qpc.log_sra_max));
        ibv_qp_attr.max_dest_rd_atomic.set(attributes, 1L << fields.get(qpc.log_rra_max));
        ibv_qp_attr.qp_access_flags.set(
                attributes,
                fields.get(qpc.rre) * IBV_ACCESS_REMOTE_READ
                        | fields.get(qpc.rwe) * IBV_ACCESS_REMOTE_WRITE
                        | fields.get(qpc.rae) * IBV_ACCESS_REMOTE_ATOMIC);
        Paths.read(fields.part(qpc.primary_address_path), ibv_qp_attr.ah_attr.in(attributes));
    }

    /// The kernel spreads its own queue pairs over a bond's ports, but not DEVX's.
    private boolean choosesBondedPort() {
        return devx.capabilities().has(cmd_hca_cap.init2_lag_tx_port_affinity)
                && domain.device().port(port).isEthernet();
    }

    private void describeReceiving(Mailbox fields, long attributes) {
        Mailbox path = fields.part(qpc.primary_address_path);
        if (type == QueuePair.Type.UD) {
            fields.set(qpc.mtu, IBV_MTU_4096).set(qpc.log_msg_max, LOG_DATAGRAM_SIZE);
            path.set(ads.vhca_port_num, port);
            return;
        }
        incomingReads = ibv_qp_attr.max_dest_rd_atomic.getInt(attributes);
        fields.set(qpc.log_msg_max, devx.capabilities().general().get(cmd_hca_cap.log_max_msg))
                .set(qpc.log_rra_max, Ring.log2Ceiling(incomingReads));
        Paths.write(
                path, domain, ibv_qp_attr.ah_attr.in(attributes), number, ibv_qp_attr.dest_qp_num.getInt(attributes));
    }

    /// Incoming reads were rounded up, and outgoing ones are rounded down, so neither side overruns the other.
    private void describeSending(Mailbox fields, long attributes) {
        if (type == QueuePair.Type.RC) {
            fields.set(
                            qpc.log_sra_max,
                            Ring.log2Ceiling(Integer.highestOneBit(ibv_qp_attr.max_rd_atomic.getInt(attributes))))
                    .set(qpc.log_ack_req_freq, LOG_ACK_FREQUENCY);
        }
    }

    private void describeAccess(Mailbox fields) {
        boolean atomics = incomingReads > 0 && (access & IBV_ACCESS_REMOTE_ATOMIC) != 0;
        fields.set(qpc.rwe, (access & IBV_ACCESS_REMOTE_WRITE) != 0 ? 1 : 0)
                .set(qpc.rre, incomingReads > 0 && (access & IBV_ACCESS_REMOTE_READ) != 0 ? 1 : 0)
                .set(qpc.rae, atomics ? 1 : 0)
                .set(qpc.atomic_mode, atomics ? STANDARD_ATOMICS : 0);
    }

    /// Returns the mask of the optional attributes that a step sets. The attributes that a step requires have no bit in
    /// it.
    private int optionalBits(int opcode, int mask) {
        if (opcode == MLX5_CMD_OP_RST2INIT_QP) {
            return 0;
        }
        int rights = type == QueuePair.Type.RC ? OPTIONAL_READ | OPTIONAL_ATOMIC | OPTIONAL_WRITE : OPTIONAL_WRITE;
        return ((mask & (IBV_QP_ACCESS_FLAGS | IBV_QP_MAX_DEST_RD_ATOMIC)) != 0 ? rights : 0)
                | ((mask & IBV_QP_PKEY_INDEX) != 0 ? OPTIONAL_PARTITION : 0)
                | ((mask & IBV_QP_QKEY) != 0 ? OPTIONAL_QUEUE_KEY : 0)
                | ((mask & IBV_QP_PORT) != 0 ? OPTIONAL_PORT : 0)
                | ((mask & IBV_QP_MIN_RNR_TIMER) != 0 && opcode != MLX5_CMD_OP_INIT2RTR_QP
                        ? OPTIONAL_NOT_READY_TIMER
                        : 0);
    }

    private static int opcodeOf(State from, int to) {
        return switch (to) {
            case IBV_QPS_RESET -> MLX5_CMD_OP_2RST_QP;
            case IBV_QPS_ERR -> MLX5_CMD_OP_2ERR_QP;
            case IBV_QPS_INIT -> from == State.RESET ? MLX5_CMD_OP_RST2INIT_QP : MLX5_CMD_OP_INIT2INIT_QP;
            case IBV_QPS_RTR -> MLX5_CMD_OP_INIT2RTR_QP;
            case IBV_QPS_RTS ->
                switch (from) {
                    case READY_TO_RECEIVE -> MLX5_CMD_OP_RTR2RTS_QP;
                    case SEND_QUEUE_ERROR -> MLX5_CMD_OP_SQERR2RTS_QP;
                    default -> MLX5_CMD_OP_RTS2RTS_QP;
                };
            default ->
                throw new VerbsException(EOPNOTSUPP, "a DEVX queue pair cannot be drained; stop posting, and poll");
        };
    }
}
