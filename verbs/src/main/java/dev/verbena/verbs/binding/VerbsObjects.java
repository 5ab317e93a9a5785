package dev.verbena.verbs.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.CStruct;

/// libibverbs's objects, and the function pointers behind its inline calls.
public final class VerbsObjects {
    /// In units of 8 bytes. These structs embed glibc's types.
    private static final int MUTEX = System.getProperty("os.arch", "").equals("aarch64") ? 6 : 5;

    private static final int CONDITION = 6;

    public static final class ibv_device {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField node_type = LAYOUT.skip(2, 8).int32();
        public static final CField transport_type = LAYOUT.int32();
    }

    /// `ibv_poll_cq`, `ibv_req_notify_cq`, `ibv_post_srq_recv`, `ibv_post_send` and `ibv_post_recv`.
    public static final class ibv_context_ops {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod poll_cq = LAYOUT.skip(11, 8).method("int (struct ibv_cq *, int, struct ibv_wc *)");
        public static final CMethod req_notify_cq = LAYOUT.method("int (struct ibv_cq *, int)");
        public static final CMethod post_srq_recv =
                LAYOUT.skip(7, 8).method("int (struct ibv_srq *, struct ibv_recv_wr *, struct ibv_recv_wr **)");
        public static final CMethod post_send =
                LAYOUT.skip(4, 8).method("int (struct ibv_qp *, struct ibv_send_wr *, struct ibv_send_wr **)");
        public static final CMethod post_recv =
                LAYOUT.method("int (struct ibv_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **)");
        public static final int SIZE = LAYOUT.skip(5, 8).size();
    }

    public static final class ibv_context {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField device = LAYOUT.pointer();
        public static final CBytes ops = LAYOUT.bytes(ibv_context_ops.SIZE, 8);
        public static final CField cmd_fd = LAYOUT.int32();
        public static final CField async_fd = LAYOUT.int32();
        public static final CField num_comp_vectors = LAYOUT.int32();
        public static final CField abi_compat = LAYOUT.skip(MUTEX, 8).pointer();
        public static final int SIZE = LAYOUT.size();
    }

    /// The extended calls, such as `ibv_create_cq_ex`. It grows at its front.
    public static final class verbs_context {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod destroy_wq = LAYOUT.method("int (struct ibv_wq *)");
        public static final CMethod modify_wq = LAYOUT.method("int (struct ibv_wq *, struct ibv_wq_attr *)");
        public static final CMethod create_cq_ex =
                LAYOUT.skip(2, 8).method("struct ibv_cq_ex *(struct ibv_context *, struct ibv_cq_init_attr_ex *)");
        public static final CMethod query_device_ex = LAYOUT.skip(1, 8)
                .method(
                        "int (struct ibv_context *, const struct ibv_query_device_ex_input *, struct ibv_device_attr_ex *, size_t)");
        public static final CMethod ibv_destroy_flow = LAYOUT.method("int (struct ibv_flow *)");
        public static final CMethod create_qp_ex =
                LAYOUT.skip(4, 8).method("struct ibv_qp *(struct ibv_context *, struct ibv_qp_init_attr_ex *)");
        public static final CField sz = LAYOUT.skip(5, 8).int64();
        public static final CBytes context = LAYOUT.bytes(ibv_context.SIZE, 8);
        public static final CBytes ANCHOR = context;
    }

    public static final class ibv_mr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField lkey = LAYOUT.skip(4, 8).skip(1, 4).int32();
        public static final CField rkey = LAYOUT.int32();
    }

    public static final class ibv_comp_channel {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.skip(1, 8).int32();
    }

    public static final class ibv_cq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField cqe = LAYOUT.skip(3, 8).skip(1, 4).int32();
    }

    public static final class ibv_qp {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField qp_num = LAYOUT.skip(6, 8).skip(1, 4).int32();
        public static final CField state = LAYOUT.int32();
    }

    /// `ibv_start_poll`, `ibv_end_poll` and the `ibv_wc_read_` calls.
    public static final class ibv_cq_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField status =
                LAYOUT.skip(5 + MUTEX + CONDITION, 8).skip(1, 4).int32();
        public static final CField wr_id = LAYOUT.int64();
        public static final CMethod start_poll = LAYOUT.method("int (struct ibv_cq_ex *, struct ibv_poll_cq_attr *)");
        public static final CMethod end_poll = LAYOUT.skip(1, 8).method("void (struct ibv_cq_ex *)");
        public static final CMethod read_opcode = LAYOUT.method("enum ibv_wc_opcode (struct ibv_cq_ex *)");
        public static final CMethod read_vendor_err = LAYOUT.method("uint32_t (struct ibv_cq_ex *)");
        public static final CMethod read_byte_len = LAYOUT.method("uint32_t (struct ibv_cq_ex *)");
        public static final CMethod read_imm_data = LAYOUT.method("__be32 (struct ibv_cq_ex *)");
        public static final CMethod read_qp_num = LAYOUT.method("uint32_t (struct ibv_cq_ex *)");
        public static final CMethod read_src_qp = LAYOUT.method("uint32_t (struct ibv_cq_ex *)");
        public static final CMethod read_wc_flags = LAYOUT.method("unsigned int (struct ibv_cq_ex *)");
        public static final CMethod read_slid = LAYOUT.method("uint32_t (struct ibv_cq_ex *)");
        public static final CMethod read_sl = LAYOUT.method("uint8_t (struct ibv_cq_ex *)");
        public static final CMethod read_dlid_path_bits = LAYOUT.method("uint8_t (struct ibv_cq_ex *)");
        public static final CMethod read_completion_ts = LAYOUT.method("uint64_t (struct ibv_cq_ex *)");
        public static final CMethod read_flow_tag = LAYOUT.skip(1, 8).method("uint32_t (struct ibv_cq_ex *)");
    }

    /// The `ibv_wr_` calls.
    public static final class ibv_qp_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wr_id =
                LAYOUT.skip(10 + MUTEX + CONDITION, 8).int64();
        public static final CField wr_flags = LAYOUT.int32();
        public static final CMethod wr_atomic_cmp_swp =
                LAYOUT.method("void (struct ibv_qp_ex *, uint32_t, uint64_t, uint64_t, uint64_t)");
        public static final CMethod wr_atomic_fetch_add =
                LAYOUT.method("void (struct ibv_qp_ex *, uint32_t, uint64_t, uint64_t)");
        public static final CMethod wr_rdma_read =
                LAYOUT.skip(2, 8).method("void (struct ibv_qp_ex *, uint32_t, uint64_t)");
        public static final CMethod wr_rdma_write = LAYOUT.method("void (struct ibv_qp_ex *, uint32_t, uint64_t)");
        public static final CMethod wr_rdma_write_imm =
                LAYOUT.method("void (struct ibv_qp_ex *, uint32_t, uint64_t, __be32)");
        public static final CMethod wr_send = LAYOUT.method("void (struct ibv_qp_ex *)");
        public static final CMethod wr_send_imm = LAYOUT.method("void (struct ibv_qp_ex *, __be32)");
        public static final CMethod wr_set_ud_addr =
                LAYOUT.skip(2, 8).method("void (struct ibv_qp_ex *, struct ibv_ah *, uint32_t, uint32_t)");
        public static final CMethod wr_set_inline_data =
                LAYOUT.skip(1, 8).method("void (struct ibv_qp_ex *, void *, size_t)");
        public static final CMethod wr_set_sge_list =
                LAYOUT.skip(2, 8).method("void (struct ibv_qp_ex *, size_t, const struct ibv_sge *)");
        public static final CMethod wr_start = LAYOUT.method("void (struct ibv_qp_ex *)");
        public static final CMethod wr_complete = LAYOUT.method("int (struct ibv_qp_ex *)");
    }

    private VerbsObjects() {}
}
