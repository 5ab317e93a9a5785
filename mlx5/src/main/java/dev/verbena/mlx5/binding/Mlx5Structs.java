package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CStruct;

/// libmlx5's structs. Those whose names begin with `mlx5_` are the device's, and big-endian.
public final class Mlx5Structs {
    public static final class mlx5dv_context_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField flags = LAYOUT.int32();
        public static final int SIZE = LAYOUT.skip(1, 8).size();
    }

    public static final class mlx5dv_context {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField flags = LAYOUT.skip(1, 8).int64();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField cqe_comp_caps$max_num = LAYOUT.int32();
        public static final CField striding_rq_caps$min_single_stride_log_num_of_bytes =
                LAYOUT.skip(3, 4).int32();
        public static final CField striding_rq_caps$max_single_stride_log_num_of_bytes = LAYOUT.int32();
        public static final CField max_dynamic_bfregs = LAYOUT.skip(4, 4).int32();
        public static final CField num_lag_ports = LAYOUT.skip(3, 8).int8();
        public static final CField max_wr_memcpy_length = LAYOUT.skip(3, 8).int64();
        public static final int ROOM = 1024;
    }

    public static final class mlx5dv_port {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField flags = LAYOUT.int64();
        public static final CField vport = LAYOUT.int16();
        public static final CField vport_vhca_id = LAYOUT.int16();
        public static final CField esw_owner_vhca_id = LAYOUT.int16();
        public static final CField vport_steering_icm_rx = LAYOUT.int64();
        public static final CField vport_steering_icm_tx = LAYOUT.int64();
        public static final CField reg_c0$value = LAYOUT.int32();
        public static final CField reg_c0$mask = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_ctx_allocators {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField alloc = LAYOUT.pointer();
        public static final CField free = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.skip(1, 8).size();
    }

    /// Each `in` is followed by its `out`.
    public static final class mlx5dv_obj {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField qp$in = LAYOUT.pointer();
        public static final CField cq$in = LAYOUT.skip(1, 8).pointer();
        public static final CField rwq$in = LAYOUT.skip(3, 8).pointer();
        public static final CField ah$in = LAYOUT.skip(3, 8).pointer();
        public static final CField pd$in = LAYOUT.skip(1, 8).pointer();
        public static final CField pd$out = LAYOUT.pointer();
        public static final int ROOM = 256;
    }

    public static final class mlx5dv_qp {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField dbrec = LAYOUT.pointer();
        public static final CField sq$buf = LAYOUT.pointer();
        public static final CField sq$wqe_cnt = LAYOUT.int32();
        public static final CField rq$buf = LAYOUT.skip(1, 4).pointer();
        public static final CField rq$wqe_cnt = LAYOUT.int32();
        public static final CField rq$stride = LAYOUT.int32();
        public static final CField bf$reg = LAYOUT.pointer();
        public static final int ROOM = 256;
    }

    public static final class mlx5dv_cq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField buf = LAYOUT.pointer();
        public static final CField dbrec = LAYOUT.pointer();
        public static final CField cqe_cnt = LAYOUT.int32();
        public static final CField cqe_size = LAYOUT.int32();
        public static final CField cq_uar = LAYOUT.pointer();
        public static final CField cqn = LAYOUT.int32();
        public static final int ROOM = 256;
    }

    public static final class mlx5dv_ah {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField av = LAYOUT.pointer();
        public static final int ROOM = 256;
    }

    public static final class mlx5dv_pd {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField pdn = LAYOUT.int32();
        public static final int ROOM = 256;
    }

    public static final class mlx5dv_devx_uar {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField reg_addr = LAYOUT.pointer();
        public static final CField page_id = LAYOUT.skip(1, 8).int32();
    }

    public static final class mlx5dv_devx_umem {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField umem_id = LAYOUT.int32();
    }

    public static final class mlx5dv_devx_umem_in {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField addr = LAYOUT.pointer();
        public static final CField size = LAYOUT.int64();
        public static final CField access = LAYOUT.int32();
        public static final CField pgsz_bitmap = LAYOUT.int64();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField dmabuf_fd = LAYOUT.int32();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_devx_cmd_comp {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.int32();
    }

    public static final class mlx5dv_devx_event_channel {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.int32();
    }

    public static final class mlx5dv_devx_async_cmd_hdr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wr_id = LAYOUT.int64();
        public static final CBytes out_data = LAYOUT.bytes(0, 1);
    }

    public static final class mlx5dv_devx_async_event_hdr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField cookie = LAYOUT.int64();
        public static final CBytes out_data = LAYOUT.bytes(0, 1);
    }

    public static final class mlx5_cqe64 {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ml_path = LAYOUT.skip(17, 1).int8();
        public static final CField slid = LAYOUT.skip(4, 1).int16();
        public static final CField flags_rqpn = LAYOUT.int32();
        public static final CField imm_inval_pkey = LAYOUT.skip(2, 4).int32();
        public static final CField byte_cnt = LAYOUT.skip(1, 4).int32();
        public static final CField timestamp = LAYOUT.int64();
        public static final CField sop_drop_qpn = LAYOUT.int32();
        public static final CField wqe_counter = LAYOUT.int16();
        public static final CField op_own = LAYOUT.skip(1, 1).int8();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class mlx5_err_cqe {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField vendor_err_synd = LAYOUT.skip(54, 1).int8();
        public static final CField syndrome = LAYOUT.int8();
    }

    public static final class mlx5_wqe_av {
        private static final CStruct LAYOUT = new CStruct();
        public static final CBytes rmac =
                LAYOUT.skip(1, 8).skip(2, 4).skip(1, 4).bytes(6, 1);
        public static final CField hop_limit = LAYOUT.skip(1, 1).int8();
        public static final CBytes rgid = LAYOUT.skip(1, 4).bytes(16, 1);
        public static final int SIZE = LAYOUT.size();
    }

    private Mlx5Structs() {}
}
