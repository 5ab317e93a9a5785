package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;

/// libmlx5's flow matchers, flows and direct rules.
public final class Steering {
    public static final CFunction mlx5dv_create_flow_matcher = Mlx5dv.MLX5.function(
            "struct mlx5dv_flow_matcher *mlx5dv_create_flow_matcher(struct ibv_context *, struct mlx5dv_flow_matcher_attr *)");
    public static final CFunction mlx5dv_destroy_flow_matcher =
            Mlx5dv.MLX5.function("int mlx5dv_destroy_flow_matcher(struct mlx5dv_flow_matcher *)");
    public static final CFunction mlx5dv_create_flow = Mlx5dv.MLX5.function(
            "struct ibv_flow *mlx5dv_create_flow(struct mlx5dv_flow_matcher *, struct mlx5dv_flow_match_parameters *, size_t, struct mlx5dv_flow_action_attr *)");

    public static final CFunction mlx5dv_dr_domain_create = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_domain *mlx5dv_dr_domain_create(struct ibv_context *, enum mlx5dv_dr_domain_type)");
    public static final CFunction mlx5dv_dr_domain_destroy =
            Mlx5dv.MLX5.function("int mlx5dv_dr_domain_destroy(struct mlx5dv_dr_domain *)");
    public static final CFunction mlx5dv_dr_domain_sync =
            Mlx5dv.MLX5.function("int mlx5dv_dr_domain_sync(struct mlx5dv_dr_domain *, uint32_t)");
    public static final CFunction mlx5dv_dr_domain_set_reclaim_device_memory =
            Mlx5dv.MLX5.function("void mlx5dv_dr_domain_set_reclaim_device_memory(struct mlx5dv_dr_domain *, bool)");
    public static final CFunction mlx5dv_dump_dr_domain =
            Mlx5dv.MLX5.function("int mlx5dv_dump_dr_domain(FILE *, struct mlx5dv_dr_domain *)");
    public static final CFunction mlx5dv_dr_table_create =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_table *mlx5dv_dr_table_create(struct mlx5dv_dr_domain *, uint32_t)");
    public static final CFunction mlx5dv_dr_table_destroy =
            Mlx5dv.MLX5.function("int mlx5dv_dr_table_destroy(struct mlx5dv_dr_table *)");
    public static final CFunction mlx5dv_dr_matcher_create = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_matcher *mlx5dv_dr_matcher_create(struct mlx5dv_dr_table *, uint16_t, uint8_t, struct mlx5dv_flow_match_parameters *)");
    public static final CFunction mlx5dv_dr_matcher_destroy =
            Mlx5dv.MLX5.function("int mlx5dv_dr_matcher_destroy(struct mlx5dv_dr_matcher *)");
    public static final CFunction mlx5dv_dr_rule_create = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_rule *mlx5dv_dr_rule_create(struct mlx5dv_dr_matcher *, struct mlx5dv_flow_match_parameters *, size_t, struct mlx5dv_dr_action **)");
    public static final CFunction mlx5dv_dr_rule_destroy =
            Mlx5dv.MLX5.function("int mlx5dv_dr_rule_destroy(struct mlx5dv_dr_rule *)");

    public static final CFunction mlx5dv_dr_action_create_drop =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_action *mlx5dv_dr_action_create_drop(void)");
    public static final CFunction mlx5dv_dr_action_create_default_miss =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_action *mlx5dv_dr_action_create_default_miss(void)");
    public static final CFunction mlx5dv_dr_action_create_tag =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_action *mlx5dv_dr_action_create_tag(uint32_t)");
    public static final CFunction mlx5dv_dr_action_create_flow_counter = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_flow_counter(struct mlx5dv_devx_obj *, uint32_t)");
    public static final CFunction mlx5dv_dr_action_create_dest_ibv_qp =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_ibv_qp(struct ibv_qp *)");
    public static final CFunction mlx5dv_dr_action_create_dest_devx_tir = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_devx_tir(struct mlx5dv_devx_obj *)");
    public static final CFunction mlx5dv_dr_action_create_dest_table = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_table(struct mlx5dv_dr_table *)");
    public static final CFunction mlx5dv_dr_action_create_dest_vport = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_vport(struct mlx5dv_dr_domain *, uint32_t)");
    public static final CFunction mlx5dv_dr_action_create_dest_ib_port = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_ib_port(struct mlx5dv_dr_domain *, uint32_t)");
    public static final CFunction mlx5dv_dr_action_create_dest_array = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_dest_array(struct mlx5dv_dr_domain *, size_t, struct mlx5dv_dr_action_dest_attr **)");
    public static final CFunction mlx5dv_dr_action_create_modify_header = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_modify_header(struct mlx5dv_dr_domain *, uint32_t, size_t, __be64 *)");
    public static final CFunction mlx5dv_dr_action_create_packet_reformat = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_packet_reformat(struct mlx5dv_dr_domain *, uint32_t, enum mlx5dv_flow_action_packet_reformat_type, size_t, void *)");
    public static final CFunction mlx5dv_dr_action_create_pop_vlan =
            Mlx5dv.MLX5.function("struct mlx5dv_dr_action *mlx5dv_dr_action_create_pop_vlan(void)");
    public static final CFunction mlx5dv_dr_action_create_push_vlan = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_push_vlan(struct mlx5dv_dr_domain *, __be32)");
    public static final CFunction mlx5dv_dr_action_create_flow_meter = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_flow_meter(struct mlx5dv_dr_flow_meter_attr *)");
    public static final CFunction mlx5dv_dr_action_modify_flow_meter = Mlx5dv.MLX5.function(
            "int mlx5dv_dr_action_modify_flow_meter(struct mlx5dv_dr_action *, struct mlx5dv_dr_flow_meter_attr *, __be64)");
    public static final CFunction mlx5dv_dr_action_create_flow_sampler = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_flow_sampler(struct mlx5dv_dr_flow_sampler_attr *)");
    public static final CFunction mlx5dv_dr_action_create_aso = Mlx5dv.MLX5.function(
            "struct mlx5dv_dr_action *mlx5dv_dr_action_create_aso(struct mlx5dv_dr_domain *, struct mlx5dv_devx_obj *, uint32_t, uint32_t, uint8_t)");
    public static final CFunction mlx5dv_dr_action_destroy =
            Mlx5dv.MLX5.function("int mlx5dv_dr_action_destroy(struct mlx5dv_dr_action *)");

    public static final int MLX5DV_FLOW_MATCHER_MASK_FT_TYPE = 1;
    public static final int MLX5DV_FLOW_TABLE_TYPE_NIC_RX = 0;
    public static final int MLX5DV_FLOW_TABLE_TYPE_NIC_TX = 1;
    public static final int MLX5DV_FLOW_TABLE_TYPE_FDB = 2;
    public static final int MLX5DV_FLOW_ACTION_DEST_IBV_QP = 0;
    public static final int MLX5DV_FLOW_ACTION_DROP = 1;
    public static final int MLX5DV_FLOW_ACTION_TAG = 4;
    public static final int MLX5DV_FLOW_ACTION_DEST_DEVX = 5;
    public static final int MLX5DV_FLOW_ACTION_COUNTERS_DEVX = 6;
    public static final int MLX5DV_FLOW_ACTION_DEFAULT_MISS = 7;
    public static final int MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2 = 0;
    public static final int MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL = 1;
    public static final int MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2 = 2;
    public static final int MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL = 3;

    public static final int MLX5DV_DR_DOMAIN_TYPE_NIC_RX = 0;
    public static final int MLX5DV_DR_DOMAIN_TYPE_NIC_TX = 1;
    public static final int MLX5DV_DR_DOMAIN_TYPE_FDB = 2;
    public static final int MLX5DV_DR_DOMAIN_SYNC_FLAGS_SW = 1;
    public static final int MLX5DV_DR_DOMAIN_SYNC_FLAGS_HW = 1 << 1;
    public static final int MLX5DV_DR_DOMAIN_SYNC_FLAGS_MEM = 1 << 2;
    public static final int MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL = 1;
    public static final int MLX5DV_DR_ACTION_DEST = 0;
    public static final int MLX5DV_DR_ACTION_DEST_REFORMAT = 1;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_FIRST_HIT_SET = 1;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_RED = 1;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_YELLOW = 1 << 1;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_GREEN = 1 << 2;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_FLOW_METER_UNDEFINED = 1 << 3;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_INITIATOR = 1;
    public static final int MLX5DV_DR_ACTION_FLAGS_ASO_CT_DIRECTION_RESPONDER = 1 << 1;

    public static final class mlx5dv_flow_match_parameters {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField match_sz = LAYOUT.int64();
        public static final CBytes match_buf = LAYOUT.bytes(0, 8);
    }

    public static final class mlx5dv_flow_matcher_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField priority = LAYOUT.skip(2, 4).int16();
        public static final CField match_criteria_enable = LAYOUT.int8();
        public static final CField match_mask = LAYOUT.pointer();
        public static final CField comp_mask = LAYOUT.int64();
        public static final CField ft_type = LAYOUT.int32();
        public static final int ROOM = 128;
    }

    /// The union begins at `obj`.
    public static final class mlx5dv_flow_action_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField type = LAYOUT.int32();
        public static final CField obj = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    /// `dest_reformat` shares the place of `dest`.
    public static final class mlx5dv_dr_action_dest_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField type = LAYOUT.int32();
        public static final CField dest = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class mlx5dv_dr_action_dest_reformat {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField reformat = LAYOUT.pointer();
        public static final CField dest = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class mlx5dv_dr_flow_meter_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField next_table = LAYOUT.pointer();
        public static final CField active = LAYOUT.int8();
        public static final CField reg_c_index = LAYOUT.int8();
        public static final CField flow_meter_parameter_sz = LAYOUT.int64();
        public static final CField flow_meter_parameter = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class mlx5dv_dr_flow_sampler_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField sample_ratio = LAYOUT.int32();
        public static final CField default_next_table = LAYOUT.pointer();
        public static final CField num_sample_actions = LAYOUT.int32();
        public static final CField sample_actions = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.skip(1, 8).size();
    }

    private Steering() {}
}
