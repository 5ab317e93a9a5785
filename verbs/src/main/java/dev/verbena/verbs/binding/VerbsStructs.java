package dev.verbena.verbs.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CStruct;

/// libibverbs's attribute structs, requests and completions.
public final class VerbsStructs {
    public static final class ibv_device_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CBytes fw_ver = LAYOUT.bytes(64, 1);
        public static final CField sys_image_guid = LAYOUT.skip(1, 8).int64();
        public static final CField max_mr_size = LAYOUT.int64();
        public static final CField vendor_id = LAYOUT.skip(1, 8).int32();
        public static final CField vendor_part_id = LAYOUT.int32();
        public static final CField max_qp = LAYOUT.skip(1, 4).int32();
        public static final CField max_qp_wr = LAYOUT.int32();
        public static final CField max_sge = LAYOUT.skip(1, 4).int32();
        public static final CField max_cqe = LAYOUT.skip(2, 4).int32();
        public static final CField max_qp_rd_atom = LAYOUT.skip(2, 4).int32();
        public static final CField max_qp_init_rd_atom = LAYOUT.skip(2, 4).int32();
        public static final CField atomic_cap = LAYOUT.skip(1, 4).int32();
        public static final CField max_srq = LAYOUT.skip(11, 4).int32();
        public static final CField max_srq_wr = LAYOUT.int32();
        public static final CField phys_port_cnt = LAYOUT.skip(1, 4).skip(3, 1).int8();
        public static final int SIZE = LAYOUT.size();
    }

    /// Only the start of this struct is asked for, but it needs room for more: up to rdma-core 32, libmlx5 writes past
    /// the size that it is given.
    public static final class ibv_device_attr_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField odp_caps$general_caps =
                LAYOUT.skip(ibv_device_attr.SIZE / 8 + 1, 8).int64();
        public static final CField completion_timestamp_mask = LAYOUT.skip(2, 8).int64();
        public static final CField hca_core_clock = LAYOUT.int64();
        public static final int PREFIX = LAYOUT.size();
        public static final int ROOM = 1024;
    }

    public static final class ibv_port_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField state = LAYOUT.int32();
        public static final CField active_mtu = LAYOUT.skip(1, 4).int32();
        public static final CField gid_tbl_len = LAYOUT.int32();
        public static final CField max_msg_sz = LAYOUT.skip(1, 4).int32();
        public static final CField pkey_tbl_len = LAYOUT.skip(2, 4).int16();
        public static final CField lid = LAYOUT.int16();
        public static final CField active_width = LAYOUT.skip(7, 1).int8();
        public static final CField active_speed = LAYOUT.int8();
        public static final CField link_layer = LAYOUT.skip(1, 1).int8();
        public static final CField flags = LAYOUT.int8();
        public static final int ROOM = 256;
    }

    public static final class ibv_gid_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CBytes gid = LAYOUT.bytes(16, 8);
        public static final CField gid_type = LAYOUT.skip(2, 4).int32();
        public static final CField ndev_ifindex = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_async_event {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField element = LAYOUT.int64();
        public static final CField event_type = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_wc {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wr_id = LAYOUT.int64();
        public static final CField status = LAYOUT.int32();
        public static final CField opcode = LAYOUT.int32();
        public static final CField vendor_err = LAYOUT.int32();
        public static final CField byte_len = LAYOUT.int32();
        public static final CField imm_data = LAYOUT.int32();
        public static final CField qp_num = LAYOUT.int32();
        public static final CField src_qp = LAYOUT.int32();
        public static final CField wc_flags = LAYOUT.int32();
        public static final CField slid = LAYOUT.skip(1, 2).int16();
        public static final CField sl = LAYOUT.int8();
        public static final CField dlid_path_bits = LAYOUT.int8();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_grh {
        private static final CStruct LAYOUT = new CStruct();
        public static final int SIZE = LAYOUT.skip(1, 8).skip(32, 1).size();
    }

    public static final class ibv_ah_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CBytes grh$dgid = LAYOUT.bytes(16, 8);
        public static final CField grh$flow_label = LAYOUT.int32();
        public static final CField grh$sgid_index = LAYOUT.int8();
        public static final CField grh$hop_limit = LAYOUT.int8();
        public static final CField grh$traffic_class = LAYOUT.int8();
        public static final CField dlid = LAYOUT.int16();
        public static final CField sl = LAYOUT.int8();
        public static final CField src_path_bits = LAYOUT.int8();
        public static final CField static_rate = LAYOUT.int8();
        public static final CField is_global = LAYOUT.int8();
        public static final CField port_num = LAYOUT.int8();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_srq_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField attr$max_wr = LAYOUT.skip(1, 8).int32();
        public static final CField attr$max_sge = LAYOUT.int32();
        public static final int SIZE = LAYOUT.skip(1, 4).size();
    }

    public static final class ibv_qp_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField send_cq = LAYOUT.skip(1, 8).pointer();
        public static final CField recv_cq = LAYOUT.pointer();
        public static final CField srq = LAYOUT.pointer();
        public static final CField cap$max_send_wr = LAYOUT.int32();
        public static final CField cap$max_recv_wr = LAYOUT.int32();
        public static final CField cap$max_send_sge = LAYOUT.int32();
        public static final CField cap$max_recv_sge = LAYOUT.int32();
        public static final CField cap$max_inline_data = LAYOUT.int32();
        public static final CField qp_type = LAYOUT.int32();
        public static final int SIZE = LAYOUT.skip(1, 4).size();
    }

    /// It begins as `ibv_qp_init_attr` does.
    public static final class ibv_qp_init_attr_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField comp_mask = LAYOUT.skip(15, 4).int32();
        public static final CField pd = LAYOUT.pointer();
        public static final CField send_ops_flags = LAYOUT.skip(7, 8).int64();
        public static final int ROOM = 256;
    }

    public static final class ibv_cq_init_attr_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField cqe = LAYOUT.int32();
        public static final CField channel = LAYOUT.skip(1, 8).pointer();
        public static final CField comp_vector = LAYOUT.int32();
        public static final CField wc_flags = LAYOUT.int64();
        public static final int ROOM = 256;
    }

    public static final class ibv_qp_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField qp_state = LAYOUT.int32();
        public static final CField path_mtu = LAYOUT.skip(1, 4).int32();
        public static final CField qkey = LAYOUT.skip(1, 4).int32();
        public static final CField rq_psn = LAYOUT.int32();
        public static final CField sq_psn = LAYOUT.int32();
        public static final CField dest_qp_num = LAYOUT.int32();
        public static final CField qp_access_flags = LAYOUT.int32();
        public static final CBytes ah_attr = LAYOUT.skip(5, 4).bytes(ibv_ah_attr.SIZE, 8);
        public static final CField pkey_index = LAYOUT.skip(ibv_ah_attr.SIZE, 1).int16();
        public static final CField max_rd_atomic = LAYOUT.skip(4, 1).int8();
        public static final CField max_dest_rd_atomic = LAYOUT.int8();
        public static final CField min_rnr_timer = LAYOUT.int8();
        public static final CField port_num = LAYOUT.int8();
        public static final CField timeout = LAYOUT.int8();
        public static final CField retry_cnt = LAYOUT.int8();
        public static final CField rnr_retry = LAYOUT.int8();
        public static final int ROOM = 256;
    }

    public static final class ibv_ece {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField vendor_id = LAYOUT.int32();
        public static final CField options = LAYOUT.int32();
        public static final int SIZE = LAYOUT.skip(1, 4).size();
    }

    public static final class ibv_sge {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField addr = LAYOUT.int64();
        public static final CField length = LAYOUT.int32();
        public static final CField lkey = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_recv_wr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wr_id = LAYOUT.int64();
        public static final CField next = LAYOUT.pointer();
        public static final CField sg_list = LAYOUT.pointer();
        public static final CField num_sge = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class ibv_send_wr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wr_id = LAYOUT.int64();
        public static final CField next = LAYOUT.pointer();
        public static final CField sg_list = LAYOUT.pointer();
        public static final CField num_sge = LAYOUT.int32();
        public static final CField opcode = LAYOUT.int32();
        public static final CField send_flags = LAYOUT.int32();
        public static final CField imm_data = LAYOUT.int32();
        public static final CField wr$rdma$remote_addr = LAYOUT.int64();
        public static final CField wr$rdma$rkey = LAYOUT.int32();
        public static final CField wr$ud$ah =
                LAYOUT.overlay(wr$rdma$remote_addr).pointer();
        public static final CField wr$ud$remote_qpn = LAYOUT.int32();
        public static final CField wr$ud$remote_qkey = LAYOUT.int32();
        public static final CField wr$atomic$remote_addr =
                LAYOUT.overlay(wr$rdma$remote_addr).int64();
        public static final CField wr$atomic$compare_add = LAYOUT.int64();
        public static final CField wr$atomic$swap = LAYOUT.int64();
        public static final CField wr$atomic$rkey = LAYOUT.int32();
        public static final int SIZE = LAYOUT.skip(7, 8).size();
    }

    private VerbsStructs() {}
}
