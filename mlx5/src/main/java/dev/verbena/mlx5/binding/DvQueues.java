package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.CStruct;

/// libmlx5's own kinds of verbs queue, and its keys, VARs and packet pacing.
public final class DvQueues {
    public static final CFunction mlx5dv_create_cq = Mlx5dv.MLX5.function(
            "struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *, struct ibv_cq_init_attr_ex *, struct mlx5dv_cq_init_attr *)");
    public static final CFunction mlx5dv_create_qp = Mlx5dv.MLX5.function(
            "struct ibv_qp *mlx5dv_create_qp(struct ibv_context *, struct ibv_qp_init_attr_ex *, struct mlx5dv_qp_init_attr *)");
    public static final CFunction mlx5dv_qp_ex_from_ibv_qp_ex =
            Mlx5dv.MLX5.function("struct mlx5dv_qp_ex *mlx5dv_qp_ex_from_ibv_qp_ex(struct ibv_qp_ex *)");
    public static final CFunction mlx5dv_create_wq = Mlx5dv.MLX5.function(
            "struct ibv_wq *mlx5dv_create_wq(struct ibv_context *, struct ibv_wq_init_attr *, struct mlx5dv_wq_init_attr *)");
    public static final CFunction mlx5dv_create_mkey =
            Mlx5dv.MLX5.function("struct mlx5dv_mkey *mlx5dv_create_mkey(struct mlx5dv_mkey_init_attr *)");
    public static final CFunction mlx5dv_destroy_mkey =
            Mlx5dv.MLX5.function("int mlx5dv_destroy_mkey(struct mlx5dv_mkey *)");
    public static final CFunction mlx5dv_alloc_var =
            Mlx5dv.MLX5.function("struct mlx5dv_var *mlx5dv_alloc_var(struct ibv_context *, uint32_t)");
    public static final CFunction mlx5dv_free_var = Mlx5dv.MLX5.function("void mlx5dv_free_var(struct mlx5dv_var *)");
    public static final CFunction mlx5dv_pp_alloc = Mlx5dv.MLX5.function(
            "struct mlx5dv_pp *mlx5dv_pp_alloc(struct ibv_context *, size_t, const void *, uint32_t)");
    public static final CFunction mlx5dv_pp_free = Mlx5dv.MLX5.function("void mlx5dv_pp_free(struct mlx5dv_pp *)");

    public static final int IBV_WC_EX_WITH_FLOW_TAG = 1 << 9;
    public static final int MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE = 1;
    public static final int MLX5DV_CQ_INIT_ATTR_MASK_FLAGS = 1 << 1;
    public static final int MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE = 1 << 2;
    public static final int MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD = 1;
    public static final int MLX5DV_CQE_RES_FORMAT_HASH = 1;
    public static final int MLX5DV_CQE_RES_FORMAT_CSUM = 1 << 1;

    public static final int MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS = 1;
    public static final int MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS = 1 << 2;
    public static final int MLX5DV_QP_CREATE_TUNNEL_OFFLOADS = 1;
    public static final int MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC = 1 << 1;
    public static final int MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_MC = 1 << 2;
    public static final int MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE = 1 << 3;
    public static final int MLX5DV_QP_CREATE_PACKET_BASED_CREDIT_MODE = 1 << 5;
    public static final int MLX5DV_QP_EX_WITH_MR_LIST = 1 << 1;

    public static final int IBV_WQ_ATTR_STATE = 1;
    public static final int IBV_WQS_RESET = 0;
    public static final int IBV_WQS_RDY = 1;
    public static final int IBV_WQS_ERR = 2;
    public static final int MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ = 1;
    public static final int MLX5DV_OBJ_RWQ = 1 << 3;

    public static final int MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT = 1;
    public static final int MLX5DV_PP_ALLOC_FLAGS_DEDICATED_INDEX = 1;
    public static final int MAP_SHARED = 1;

    public static final class mlx5dv_cq_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField cqe_comp_res_format = LAYOUT.int8();
        public static final CField flags = LAYOUT.int32();
        public static final CField cqe_size = LAYOUT.int16();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_qp_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField create_flags = LAYOUT.int32();
        public static final CField send_ops_flags = LAYOUT.skip(2, 8).int64();
        public static final int ROOM = 128;
    }

    /// `mlx5dv_wr_mr_list` and `mlx5dv_wr_set_mkey_access_flags`.
    public static final class mlx5dv_qp_ex {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod wr_mr_list = LAYOUT.skip(3, 8)
                .method("void (struct mlx5dv_qp_ex *, struct mlx5dv_mkey *, uint32_t, uint16_t, struct ibv_sge *)");
        public static final CMethod wr_set_mkey_access_flags =
                LAYOUT.skip(1, 8).method("void (struct mlx5dv_qp_ex *, uint32_t)");
    }

    public static final class ibv_wq_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField max_wr = LAYOUT.skip(1, 8).skip(1, 4).int32();
        public static final CField max_sge = LAYOUT.int32();
        public static final CField pd = LAYOUT.pointer();
        public static final CField cq = LAYOUT.pointer();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_wq_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField striding_rq_attrs$single_stride_log_num_of_bytes = LAYOUT.int32();
        public static final CField striding_rq_attrs$single_wqe_log_num_of_strides = LAYOUT.int32();
        public static final int ROOM = 128;
    }

    /// `ibv_post_wq_recv`.
    public static final class ibv_wq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wq_num = LAYOUT.skip(4, 8).int32();
        public static final CMethod post_recv =
                LAYOUT.skip(3, 4).method("int (struct ibv_wq *, struct ibv_recv_wr *, struct ibv_recv_wr **)");
    }

    public static final class ibv_wq_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField attr_mask = LAYOUT.int32();
        public static final CField wq_state = LAYOUT.int32();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_rwq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField buf = LAYOUT.pointer();
        public static final CField dbrec = LAYOUT.pointer();
        public static final CField wqe_cnt = LAYOUT.int32();
        public static final CField stride = LAYOUT.int32();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_mkey_init_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField pd = LAYOUT.pointer();
        public static final CField create_flags = LAYOUT.int32();
        public static final CField max_entries = LAYOUT.int16();
        public static final int ROOM = 128;
    }

    public static final class mlx5dv_mkey {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField rkey = LAYOUT.skip(1, 4).int32();
    }

    public static final class mlx5dv_var {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField page_id = LAYOUT.int32();
        public static final CField length = LAYOUT.int32();
        public static final CField mmap_off = LAYOUT.int64();
    }

    public static final class mlx5dv_pp {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField index = LAYOUT.int16();
    }

    private DvQueues() {}
}
