package dev.verbena.mlx5;

/// The firmware's commands and their fields, for a [Mailbox], under the names of the kernel's `mlx5_ifc.h`.
///
/// Each nested class is a structure, whose `SIZE` is in bytes. A `$` stands for the dot before a nested member. For
/// a field that is not here, make a [MailboxField].
public final class Ifc {
    public static final int MLX5_CMD_OP_QUERY_HCA_CAP = 0x100;
    public static final int MLX5_CMD_OP_CREATE_MKEY = 0x200;
    public static final int MLX5_CMD_OP_CREATE_CQ = 0x400;
    public static final int MLX5_CMD_OP_QUERY_CQ = 0x402;
    public static final int MLX5_CMD_OP_MODIFY_CQ = 0x403;
    public static final int MLX5_CMD_OP_CREATE_QP = 0x500;
    public static final int MLX5_CMD_OP_RST2INIT_QP = 0x502;
    public static final int MLX5_CMD_OP_INIT2RTR_QP = 0x503;
    public static final int MLX5_CMD_OP_RTR2RTS_QP = 0x504;
    public static final int MLX5_CMD_OP_RTS2RTS_QP = 0x505;
    public static final int MLX5_CMD_OP_SQERR2RTS_QP = 0x506;
    public static final int MLX5_CMD_OP_2ERR_QP = 0x507;
    public static final int MLX5_CMD_OP_2RST_QP = 0x50a;
    public static final int MLX5_CMD_OP_QUERY_QP = 0x50b;
    public static final int MLX5_CMD_OP_INIT2INIT_QP = 0x50e;
    public static final int MLX5_CMD_OP_QUERY_LAG = 0x842;
    public static final int MLX5_CMD_OP_CREATE_RMP = 0x90c;
    public static final int MLX5_CMD_OP_CREATE_GENERAL_OBJECT = 0xa00;
    public static final int MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS = 0xb16;

    /// For [Mlx5Device#capabilities], which then returns a [cmd_hca_cap].
    public static final int MLX5_CAP_GENERAL = 0;

    /// For a [roce_cap].
    public static final int MLX5_CAP_ROCE = 4;

    /// For a [cmd_hca_cap_2].
    public static final int MLX5_CAP_GENERAL_2 = 0x20;

    public static final int MLX5_QPC_ST_RC = 0;
    public static final int MLX5_QPC_ST_UC = 1;
    public static final int MLX5_QPC_ST_UD = 2;
    public static final int MLX5_QPC_PM_STATE_MIGRATED = 3;
    public static final int MLX5_QPC_STATE_SQER = 4;
    public static final int MLX5_QPC_STATE_ERR = 6;
    public static final int MLX5_RMPC_STATE_RDY = 1;
    public static final int MLX5_WQ_TYPE_LINKED_LIST = 0;
    public static final int MLX5_MKC_ACCESS_MODE_KSM = 3;
    public static final int MLX5_OBJ_TYPE_MKEY = 0xff01;

    /// Every command begins as this one does.
    public static final class query_hca_cap_in {
        public static final MailboxField opcode = at(0x0, 16);
        public static final MailboxField op_mod = at(0x30, 16);
        public static final int SIZE = 16;

        private query_hca_cap_in() {}
    }

    /// Every reply begins as this one does.
    public static final class query_hca_cap_out {
        public static final MailboxField status = at(0x0, 8);
        public static final MailboxField syndrome = at(0x20, 32);
        public static final MailboxField capability = at(0x80, 0x8000);
        public static final int SIZE = 4112;

        private query_hca_cap_out() {}
    }

    public static final class cmd_hca_cap {
        public static final MailboxField hca_cap_2 = at(0x20, 1);
        public static final MailboxField vhca_id = at(0x30, 16);
        public static final MailboxField log_dma_mmo_max_size = at(0x6b, 5);
        public static final MailboxField log_max_srq_sz = at(0x80, 8);
        public static final MailboxField log_max_qp_sz = at(0x88, 8);
        public static final MailboxField ece_support = at(0xa3, 1);
        public static final MailboxField log_max_cq_sz = at(0xc8, 8);
        public static final MailboxField fixed_buffer_size = at(0x108, 1);
        public static final MailboxField log_max_msg = at(0x1c3, 5);
        public static final MailboxField init2_lag_tx_port_affinity = at(0x1f8, 1);
        public static final MailboxField roce = at(0x21d, 1);
        public static final MailboxField bf = at(0x260, 1);
        public static final MailboxField log_bf_reg_size = at(0x26b, 5);
        public static final MailboxField num_lag_ports = at(0x27c, 4);
        public static final MailboxField max_wqe_sz_sq = at(0x290, 16);
        public static final MailboxField max_wqe_sz_rq = at(0x2b0, 16);
        public static final MailboxField log_max_rmp = at(0x383, 5);
        public static final MailboxField mkc_order_write_after_write_ro_only = at(0x3a9, 1);
        public static final MailboxField sq_ts_format = at(0x440, 2);
        public static final MailboxField dma_mmo_qp = at(0x748, 1);

        private cmd_hca_cap() {}
    }

    public static final class cmd_hca_cap_2 {
        public static final MailboxField cross_vhca_object_to_object_supported = at(0xe0, 32);
        public static final MailboxField allowed_object_for_other_vhca_access = at(0x100, 64);

        private cmd_hca_cap_2() {}
    }

    public static final class roce_cap {
        public static final MailboxField qp_ts_format = at(0x1e, 2);

        private roce_cap() {}
    }

    public static final class query_lag_out {
        public static final MailboxField ctx$lag_state = at(0x5d, 3);
        public static final int SIZE = 16;

        private query_lag_out() {}
    }

    public static final class cqc {
        public static final MailboxField dbr_umem_id = at(0x20, 32);
        public static final MailboxField log_cq_size = at(0x63, 5);
        public static final MailboxField uar_page = at(0x68, 24);
        public static final MailboxField c_eqn_or_apu_element = at(0xa0, 32);
        public static final MailboxField dbr_addr = at(0x1c0, 64);

        private cqc() {}
    }

    public static final class create_cq_in {
        public static final MailboxField cq_context = at(0x80, 0x200);
        public static final MailboxField cq_umem_offset = at(0x280, 64);
        public static final MailboxField cq_umem_id = at(0x2c0, 32);
        public static final int SIZE = 272;

        private create_cq_in() {}
    }

    public static final class create_cq_out {
        public static final MailboxField cqn = at(0x48, 24);
        public static final int SIZE = 16;

        private create_cq_out() {}
    }

    public static final class query_cq_in {
        public static final MailboxField cqn = at(0x48, 24);
        public static final int SIZE = 16;

        private query_cq_in() {}
    }

    public static final class query_cq_out {
        public static final MailboxField cq_context = at(0x80, 0x200);
        public static final int SIZE = 272;

        private query_cq_out() {}
    }

    public static final class ads {
        public static final MailboxField pkey_index = at(0x10, 16);
        public static final MailboxField grh = at(0x28, 1);
        public static final MailboxField mlid = at(0x29, 7);
        public static final MailboxField rlid = at(0x30, 16);
        public static final MailboxField ack_timeout = at(0x40, 5);
        public static final MailboxField src_addr_index = at(0x48, 8);
        public static final MailboxField hop_limit = at(0x58, 8);
        public static final MailboxField tclass = at(0x64, 8);
        public static final MailboxField flow_label = at(0x6c, 20);
        public static final MailboxField rgid_rip = at(0x80, 128);
        public static final MailboxField dscp = at(0x10a, 6);
        public static final MailboxField udp_sport = at(0x110, 16);
        public static final MailboxField eth_prio = at(0x121, 3);
        public static final MailboxField sl = at(0x124, 4);
        public static final MailboxField vhca_port_num = at(0x128, 8);
        public static final MailboxField rmac_47_32 = at(0x130, 16);
        public static final MailboxField rmac_31_0 = at(0x140, 32);

        private ads() {}
    }

    public static final class qpc {
        public static final MailboxField state = at(0x0, 4);
        public static final MailboxField lag_tx_port_affinity = at(0x4, 4);
        public static final MailboxField st = at(0x8, 8);
        public static final MailboxField pm_state = at(0x13, 2);
        public static final MailboxField pd = at(0x28, 24);
        public static final MailboxField mtu = at(0x40, 3);
        public static final MailboxField log_msg_max = at(0x43, 5);
        public static final MailboxField log_rq_size = at(0x49, 4);
        public static final MailboxField log_rq_stride = at(0x4d, 3);
        public static final MailboxField log_sq_size = at(0x51, 4);
        public static final MailboxField ts_format = at(0x58, 2);
        public static final MailboxField uar_page = at(0x68, 24);
        public static final MailboxField remote_qpn = at(0xa8, 24);
        public static final MailboxField primary_address_path = at(0xc0, 0x160);
        public static final MailboxField log_ack_req_freq = at(0x380, 4);
        public static final MailboxField log_sra_max = at(0x388, 3);
        public static final MailboxField retry_count = at(0x38d, 3);
        public static final MailboxField rnr_retry = at(0x390, 3);
        public static final MailboxField next_send_psn = at(0x3c8, 24);
        public static final MailboxField cqn_snd = at(0x3e8, 24);
        public static final MailboxField log_rra_max = at(0x488, 3);
        public static final MailboxField atomic_mode = at(0x48c, 4);
        public static final MailboxField rre = at(0x490, 1);
        public static final MailboxField rwe = at(0x491, 1);
        public static final MailboxField rae = at(0x492, 1);
        public static final MailboxField min_rnr_nak = at(0x4a3, 5);
        public static final MailboxField next_rcv_psn = at(0x4a8, 24);
        public static final MailboxField cqn_rcv = at(0x4e8, 24);
        public static final MailboxField dbr_addr = at(0x500, 64);
        public static final MailboxField q_key = at(0x540, 32);
        public static final MailboxField rq_type = at(0x565, 3);
        public static final MailboxField srqn_rmpn_xrqn = at(0x568, 24);
        public static final MailboxField dbr_umem_id = at(0x720, 32);

        private qpc() {}
    }

    public static final class create_qp_in {
        public static final MailboxField ece = at(0xa0, 32);
        public static final MailboxField qpc = at(0xc0, 0x740);
        public static final MailboxField wq_umem_offset = at(0x800, 64);
        public static final MailboxField wq_umem_id = at(0x840, 32);
        public static final int SIZE = 272;

        private create_qp_in() {}
    }

    /// Most replies to a creation have the new number where this one does.
    public static final class create_qp_out {
        public static final MailboxField qpn = at(0x48, 24);
        public static final MailboxField ece = at(0x60, 32);
        public static final int SIZE = 16;

        private create_qp_out() {}
    }

    /// Every transition has this layout. `SIZE` leaves out the extension.
    public static final class init2init_qp_in {
        public static final MailboxField qpc_ext = at(0x40, 1);
        public static final MailboxField qpn = at(0x48, 24);
        public static final MailboxField opt_param_mask = at(0x80, 32);
        public static final MailboxField ece = at(0xa0, 32);
        public static final MailboxField qpc = at(0xc0, 0x740);
        public static final MailboxField opt_param_mask_95_32 = at(0x840, 64);
        public static final MailboxField qpc_data_ext = at(0x880, 0x600);
        public static final int SIZE = 272;

        private init2init_qp_in() {}
    }

    public static final class qpc_ext {
        public static final MailboxField mmo = at(0x2, 1);

        private qpc_ext() {}
    }

    /// The steps to the error and reset states have this layout too.
    public static final class query_qp_in {
        public static final MailboxField qpn = at(0x48, 24);
        public static final int SIZE = 16;

        private query_qp_in() {}
    }

    public static final class query_qp_out {
        public static final MailboxField qpc = at(0xc0, 0x740);
        public static final int SIZE = 272;

        private query_qp_out() {}
    }

    public static final class wq {
        public static final MailboxField wq_type = at(0x0, 4);
        public static final MailboxField pd = at(0x48, 24);
        public static final MailboxField dbr_addr = at(0x80, 64);
        public static final MailboxField log_wq_stride = at(0x10c, 4);
        public static final MailboxField log_wq_sz = at(0x11b, 5);
        public static final MailboxField dbr_umem_id = at(0x140, 32);
        public static final MailboxField wq_umem_id = at(0x160, 32);
        public static final MailboxField wq_umem_offset = at(0x180, 64);

        private wq() {}
    }

    public static final class create_rmp_in {
        public static final MailboxField ctx$state = at(0x108, 4);
        public static final MailboxField ctx$wq = at(0x280, 0x600);
        public static final int SIZE = 272;

        private create_rmp_in() {}
    }

    public static final class mkc {
        public static final MailboxField relaxed_ordering_write = at(0xd, 1);
        public static final MailboxField rw = at(0x12, 1);
        public static final MailboxField rr = at(0x13, 1);
        public static final MailboxField lw = at(0x14, 1);
        public static final MailboxField lr = at(0x15, 1);
        public static final MailboxField access_mode_1_0 = at(0x16, 2);
        public static final MailboxField qpn = at(0x20, 24);
        public static final MailboxField pd = at(0x68, 24);
        public static final MailboxField start_addr = at(0x80, 64);
        public static final MailboxField len = at(0xc0, 64);
        public static final MailboxField translations_octword_size = at(0x1a0, 32);
        public static final MailboxField log_page_size = at(0x1db, 5);

        private mkc() {}
    }

    /// The key's translation entries follow this structure.
    public static final class create_mkey_in {
        public static final MailboxField memory_key_mkey_entry = at(0x80, 0x200);
        public static final MailboxField translations_octword_actual_size = at(0x300, 32);
        public static final int SIZE = 272;

        private create_mkey_in() {}
    }

    public static final class klm {
        public static final MailboxField byte_count = at(0x0, 32);
        public static final MailboxField key = at(0x20, 32);
        public static final MailboxField address = at(0x40, 64);
        public static final int SIZE = 16;

        private klm() {}
    }

    public static final class allow_other_vhca_access_in {
        public static final MailboxField object_type_to_be_accessed = at(0x90, 16);
        public static final MailboxField object_id_to_be_accessed = at(0xa0, 32);
        public static final MailboxField access_key = at(0x100, 256);
        public static final int SIZE = 64;

        private allow_other_vhca_access_in() {}
    }

    /// Its reply has the context in the same place.
    public static final class create_alias_obj_in {
        public static final MailboxField hdr$obj_type = at(0x30, 16);
        public static final MailboxField hdr$op_param$create$alias_object = at(0x60, 1);
        public static final MailboxField alias_ctx = at(0x80, 0x200);
        public static final int SIZE = 80;

        private create_alias_obj_in() {}
    }

    public static final class alias_context {
        public static final MailboxField vhca_id_to_be_accessed = at(0x0, 16);
        public static final MailboxField status = at(0x1d, 3);
        public static final MailboxField object_id_to_be_accessed = at(0x20, 32);
        public static final MailboxField access_key = at(0x80, 256);
        public static final MailboxField metadata_1 = at(0x180, 32);

        private alias_context() {}
    }

    public static final class general_obj_out_cmd_hdr {
        public static final MailboxField obj_id = at(0x40, 32);
        public static final int SIZE = 16;

        private general_obj_out_cmd_hdr() {}
    }

    private static MailboxField at(int offset, int width) {
        return new MailboxField(offset, width);
    }

    private Ifc() {}
}
