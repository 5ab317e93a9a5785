package dev.verbena.mlx5.binding;

import dev.verbena.mlx5.MailboxField;

/// The firmware's layouts for steering and pacing, under the names of the kernel's `mlx5_ifc.h`. `SIZE` is in bytes.
public final class FlowIfc {
    public static final int MLX5_CMD_OP_ALLOC_FLOW_COUNTER = 0x939;
    public static final int MLX5_CMD_OP_QUERY_FLOW_COUNTER = 0x93b;
    public static final int MLX5_FLOW_METER_COLOR_GREEN = 2;

    public static final int MLX5_ACTION_TYPE_SET = 1;
    public static final int MLX5_ACTION_TYPE_ADD = 2;
    public static final int MLX5_ACTION_TYPE_COPY = 3;
    public static final int MLX5_ACTION_IN_FIELD_OUT_SMAC_47_16 = 0x1;
    public static final int MLX5_ACTION_IN_FIELD_OUT_SMAC_15_0 = 0x2;
    public static final int MLX5_ACTION_IN_FIELD_OUT_ETHERTYPE = 0x3;
    public static final int MLX5_ACTION_IN_FIELD_OUT_DMAC_47_16 = 0x4;
    public static final int MLX5_ACTION_IN_FIELD_OUT_DMAC_15_0 = 0x5;
    public static final int MLX5_ACTION_IN_FIELD_OUT_IP_DSCP = 0x6;
    public static final int MLX5_ACTION_IN_FIELD_OUT_TCP_FLAGS = 0x7;
    public static final int MLX5_ACTION_IN_FIELD_OUT_TCP_SPORT = 0x8;
    public static final int MLX5_ACTION_IN_FIELD_OUT_TCP_DPORT = 0x9;
    public static final int MLX5_ACTION_IN_FIELD_OUT_IP_TTL = 0xa;
    public static final int MLX5_ACTION_IN_FIELD_OUT_UDP_SPORT = 0xb;
    public static final int MLX5_ACTION_IN_FIELD_OUT_UDP_DPORT = 0xc;
    public static final int MLX5_ACTION_IN_FIELD_OUT_SIPV4 = 0x15;
    public static final int MLX5_ACTION_IN_FIELD_OUT_DIPV4 = 0x16;
    public static final int MLX5_ACTION_IN_FIELD_OUT_FIRST_VID = 0x17;
    public static final int MLX5_ACTION_IN_FIELD_OUT_IPV6_HOPLIMIT = 0x47;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_A = 0x49;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_0 = 0x51;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_1 = 0x52;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_2 = 0x53;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_3 = 0x54;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_4 = 0x55;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_5 = 0x56;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_6 = 0x57;
    public static final int MLX5_ACTION_IN_FIELD_METADATA_REG_C_7 = 0x58;

    public static final class fte_match_param {
        public static final MailboxField outer_headers = at(0x0, 512);
        public static final MailboxField misc_parameters = at(0x200, 512);
        public static final MailboxField inner_headers = at(0x400, 512);
        public static final MailboxField misc_parameters_2 = at(0x600, 512);
        public static final MailboxField misc_parameters_3 = at(0x800, 512);
    }

    public static final class fte_match_set_lyr_2_4 {
        public static final MailboxField smac_47_16 = at(0x0, 32);
        public static final MailboxField smac_15_0 = at(0x20, 16);
        public static final MailboxField ethertype = at(0x30, 16);
        public static final MailboxField dmac_47_16 = at(0x40, 32);
        public static final MailboxField dmac_15_0 = at(0x60, 16);
        public static final MailboxField first_prio = at(0x70, 3);
        public static final MailboxField first_vid = at(0x74, 12);
        public static final MailboxField ip_protocol = at(0x80, 8);
        public static final MailboxField ip_dscp = at(0x88, 6);
        public static final MailboxField ip_ecn = at(0x8e, 2);
        public static final MailboxField cvlan_tag = at(0x90, 1);
        public static final MailboxField svlan_tag = at(0x91, 1);
        public static final MailboxField frag = at(0x92, 1);
        public static final MailboxField ip_version = at(0x93, 4);
        public static final MailboxField tcp_flags = at(0x97, 9);
        public static final MailboxField tcp_sport = at(0xa0, 16);
        public static final MailboxField tcp_dport = at(0xb0, 16);
        public static final MailboxField ttl_hoplimit = at(0xd8, 8);
        public static final MailboxField udp_sport = at(0xe0, 16);
        public static final MailboxField udp_dport = at(0xf0, 16);
        public static final MailboxField src_ipv4_src_ipv6 = at(0x100, 128);
        public static final MailboxField dst_ipv4_dst_ipv6 = at(0x180, 128);
        public static final int SIZE = 64;
    }

    public static final class ipv4_layout {
        public static final MailboxField ipv4 = at(0x60, 32);
    }

    public static final class fte_match_set_misc {
        public static final MailboxField source_port = at(0x30, 16);
        public static final MailboxField gre_protocol = at(0x70, 16);
        public static final MailboxField gre_key = at(0x80, 32);
        public static final MailboxField vxlan_vni = at(0xa0, 24);
        public static final MailboxField geneve_vni = at(0xc0, 24);
    }

    public static final class fte_match_set_misc2 {
        public static final MailboxField metadata_reg_c_7 = at(0x80, 32);
        public static final MailboxField metadata_reg_c_6 = at(0xa0, 32);
        public static final MailboxField metadata_reg_c_5 = at(0xc0, 32);
        public static final MailboxField metadata_reg_c_4 = at(0xe0, 32);
        public static final MailboxField metadata_reg_c_3 = at(0x100, 32);
        public static final MailboxField metadata_reg_c_2 = at(0x120, 32);
        public static final MailboxField metadata_reg_c_1 = at(0x140, 32);
        public static final MailboxField metadata_reg_c_0 = at(0x160, 32);
        public static final MailboxField metadata_reg_a = at(0x180, 32);
    }

    public static final class fte_match_set_misc3 {
        public static final MailboxField icmp_type = at(0x100, 8);
        public static final MailboxField icmp_code = at(0x108, 8);
        public static final MailboxField icmpv6_type = at(0x110, 8);
        public static final MailboxField icmpv6_code = at(0x118, 8);
    }

    /// An addition is laid out alike, with no length.
    public static final class set_action_in {
        public static final MailboxField action_type = at(0x0, 4);
        public static final MailboxField field = at(0x4, 12);
        public static final MailboxField length = at(0x1b, 5);
        public static final MailboxField data = at(0x20, 32);
        public static final int SIZE = 8;
    }

    public static final class copy_action_in {
        public static final MailboxField dst_field = at(0x24, 12);
    }

    public static final class alloc_flow_counter_in {
        public static final int SIZE = 16;
    }

    public static final class alloc_flow_counter_out {
        public static final MailboxField flow_counter_id = at(0x40, 32);
        public static final int SIZE = 16;
    }

    public static final class query_flow_counter_in {
        public static final MailboxField flow_counter_id = at(0xe0, 32);
        public static final int SIZE = 32;
    }

    /// A `traffic_counter` follows it.
    public static final class query_flow_counter_out {
        public static final int SIZE = 16;
    }

    public static final class traffic_counter {
        public static final MailboxField packets = at(0x0, 64);
        public static final MailboxField octets = at(0x40, 64);
        public static final int SIZE = 16;
    }

    public static final class flow_meter_parameters {
        public static final MailboxField valid = at(0x0, 1);
        public static final MailboxField bucket_overflow = at(0x1, 1);
        public static final MailboxField start_color = at(0x2, 2);
        public static final MailboxField cbs_exponent = at(0x43, 5);
        public static final MailboxField cbs_mantissa = at(0x48, 8);
        public static final MailboxField cir_exponent = at(0x53, 5);
        public static final MailboxField cir_mantissa = at(0x58, 8);
        public static final MailboxField ebs_exponent = at(0x83, 5);
        public static final MailboxField ebs_mantissa = at(0x88, 8);
        public static final int SIZE = 32;
    }

    public static final class set_pp_rate_limit_context {
        public static final MailboxField rate_limit = at(0x0, 32);
        public static final MailboxField burst_upper_bound = at(0x20, 32);
        public static final MailboxField typical_packet_size = at(0x50, 16);
        public static final int SIZE = 48;
    }

    private static MailboxField at(int offset, int width) {
        return new MailboxField(offset, width);
    }

    private FlowIfc() {}
}
