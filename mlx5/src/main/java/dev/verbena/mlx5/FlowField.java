package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_A;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_0;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_1;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_2;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_3;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_4;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_5;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_6;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_METADATA_REG_C_7;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_DIPV4;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_DMAC_47_16;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_ETHERTYPE;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_FIRST_VID;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_IPV6_HOPLIMIT;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_IP_DSCP;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_IP_TTL;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_SIPV4;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_SMAC_47_16;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_TCP_DPORT;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_TCP_FLAGS;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_TCP_SPORT;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_UDP_DPORT;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_ACTION_IN_FIELD_OUT_UDP_SPORT;

import dev.verbena.mlx5.binding.FlowIfc.fte_match_param;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_set_lyr_2_4;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_set_misc;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_set_misc2;
import dev.verbena.mlx5.binding.FlowIfc.fte_match_set_misc3;
import dev.verbena.mlx5.binding.FlowIfc.ipv4_layout;

/// A field of a frame's headers, or of what the adapter knows about the frame. Later releases may add more.
@SuppressWarnings("ImmutableEnumChecker") // A MailboxField is two numbers.
public enum FlowField {
    /// As a number: `02:00:00:00:00:01` is `0x0200_0000_0001L`.
    SOURCE_MAC(
            mac(fte_match_set_lyr_2_4.smac_47_16, fte_match_set_lyr_2_4.smac_15_0),
            MLX5_ACTION_IN_FIELD_OUT_SMAC_47_16),
    DESTINATION_MAC(
            mac(fte_match_set_lyr_2_4.dmac_47_16, fte_match_set_lyr_2_4.dmac_15_0),
            MLX5_ACTION_IN_FIELD_OUT_DMAC_47_16),
    /// The one after any VLAN tags.
    ETHER_TYPE(outer(fte_match_set_lyr_2_4.ethertype), MLX5_ACTION_IN_FIELD_OUT_ETHERTYPE),
    /// 1 if the first tag is an 802.1Q one.
    HAS_VLAN(outer(fte_match_set_lyr_2_4.cvlan_tag), 0),
    /// 1 if the first tag is an 802.1ad one.
    HAS_SERVICE_VLAN(outer(fte_match_set_lyr_2_4.svlan_tag), 0),
    VLAN_ID(outer(fte_match_set_lyr_2_4.first_vid), MLX5_ACTION_IN_FIELD_OUT_FIRST_VID),
    VLAN_PRIORITY(outer(fte_match_set_lyr_2_4.first_prio), 0),
    IP_VERSION(outer(fte_match_set_lyr_2_4.ip_version), 0),
    IP_PROTOCOL(outer(fte_match_set_lyr_2_4.ip_protocol), 0),
    IP_DSCP(outer(fte_match_set_lyr_2_4.ip_dscp), MLX5_ACTION_IN_FIELD_OUT_IP_DSCP),
    IP_ECN(outer(fte_match_set_lyr_2_4.ip_ecn), 0),
    /// 1 for any fragment.
    IP_FRAGMENT(outer(fte_match_set_lyr_2_4.frag), 0),
    IPV4_TTL(outer(fte_match_set_lyr_2_4.ttl_hoplimit), MLX5_ACTION_IN_FIELD_OUT_IP_TTL),
    /// As a number. [FlowMatch#withSource] takes an address of either version.
    IPV4_SOURCE(outer(ipv4_layout.ipv4.in(fte_match_set_lyr_2_4.src_ipv4_src_ipv6)), MLX5_ACTION_IN_FIELD_OUT_SIPV4),
    IPV4_DESTINATION(
            outer(ipv4_layout.ipv4.in(fte_match_set_lyr_2_4.dst_ipv4_dst_ipv6)), MLX5_ACTION_IN_FIELD_OUT_DIPV4),
    IPV6_HOP_LIMIT(outer(fte_match_set_lyr_2_4.ttl_hoplimit), MLX5_ACTION_IN_FIELD_OUT_IPV6_HOPLIMIT),
    TCP_SOURCE_PORT(outer(fte_match_set_lyr_2_4.tcp_sport), MLX5_ACTION_IN_FIELD_OUT_TCP_SPORT),
    TCP_DESTINATION_PORT(outer(fte_match_set_lyr_2_4.tcp_dport), MLX5_ACTION_IN_FIELD_OUT_TCP_DPORT),
    TCP_FLAGS(outer(fte_match_set_lyr_2_4.tcp_flags), MLX5_ACTION_IN_FIELD_OUT_TCP_FLAGS),
    UDP_SOURCE_PORT(outer(fte_match_set_lyr_2_4.udp_sport), MLX5_ACTION_IN_FIELD_OUT_UDP_SPORT),
    UDP_DESTINATION_PORT(outer(fte_match_set_lyr_2_4.udp_dport), MLX5_ACTION_IN_FIELD_OUT_UDP_DPORT),
    ICMP_TYPE(fte_match_set_misc3.icmp_type.in(fte_match_param.misc_parameters_3), 0),
    ICMP_CODE(fte_match_set_misc3.icmp_code.in(fte_match_param.misc_parameters_3), 0),
    ICMPV6_TYPE(fte_match_set_misc3.icmpv6_type.in(fte_match_param.misc_parameters_3), 0),
    ICMPV6_CODE(fte_match_set_misc3.icmpv6_code.in(fte_match_param.misc_parameters_3), 0),
    GRE_PROTOCOL(fte_match_set_misc.gre_protocol.in(fte_match_param.misc_parameters), 0),
    GRE_KEY(fte_match_set_misc.gre_key.in(fte_match_param.misc_parameters), 0),
    VXLAN_ID(fte_match_set_misc.vxlan_vni.in(fte_match_param.misc_parameters), 0),
    GENEVE_ID(fte_match_set_misc.geneve_vni.in(fte_match_param.misc_parameters), 0),
    /// The port of the switch that a frame came in by.
    SOURCE_VPORT(fte_match_set_misc.source_port.in(fte_match_param.misc_parameters), 0),
    /// What a sender's work entry attached to the frame.
    METADATA(register(fte_match_set_misc2.metadata_reg_a), MLX5_ACTION_IN_FIELD_METADATA_REG_A),
    /// The first of eight words that travel with a frame from table to table. The kernel may use some.
    REGISTER_0(register(fte_match_set_misc2.metadata_reg_c_0), MLX5_ACTION_IN_FIELD_METADATA_REG_C_0),
    REGISTER_1(register(fte_match_set_misc2.metadata_reg_c_1), MLX5_ACTION_IN_FIELD_METADATA_REG_C_1),
    REGISTER_2(register(fte_match_set_misc2.metadata_reg_c_2), MLX5_ACTION_IN_FIELD_METADATA_REG_C_2),
    REGISTER_3(register(fte_match_set_misc2.metadata_reg_c_3), MLX5_ACTION_IN_FIELD_METADATA_REG_C_3),
    REGISTER_4(register(fte_match_set_misc2.metadata_reg_c_4), MLX5_ACTION_IN_FIELD_METADATA_REG_C_4),
    REGISTER_5(register(fte_match_set_misc2.metadata_reg_c_5), MLX5_ACTION_IN_FIELD_METADATA_REG_C_5),
    REGISTER_6(register(fte_match_set_misc2.metadata_reg_c_6), MLX5_ACTION_IN_FIELD_METADATA_REG_C_6),
    REGISTER_7(register(fte_match_set_misc2.metadata_reg_c_7), MLX5_ACTION_IN_FIELD_METADATA_REG_C_7);

    /// Where it lies in an `fte_match_param`.
    final MailboxField place;

    /// What an edit calls it, or 0 if it cannot be edited. For a MAC address, that is its first 32 bits.
    final int editId;

    FlowField(MailboxField place, int editId) {
        this.place = place;
        this.editId = editId;
    }

    long allBits() {
        return -1L >>> -place.width();
    }

    /// Refuses a value that is too wide. A field of 32 bits takes a negative `int` too.
    long fit(long value) {
        if ((value & ~allBits()) != 0 && !(place.width() == Integer.SIZE && value == (int) value)) {
            throw new IllegalArgumentException(this + " must be from 0 to " + allBits() + ", not " + value);
        }
        return value & allBits();
    }

    int registerIndex() {
        return switch (this) {
            case REGISTER_0, REGISTER_1, REGISTER_2, REGISTER_3, REGISTER_4, REGISTER_5, REGISTER_6, REGISTER_7 ->
                editId - MLX5_ACTION_IN_FIELD_METADATA_REG_C_0;
            default -> throw new IllegalArgumentException(this + " is not one of REGISTER_0 to REGISTER_7");
        };
    }

    private static MailboxField outer(MailboxField field) {
        return field.in(fte_match_param.outer_headers);
    }

    private static MailboxField mac(MailboxField high, MailboxField low) {
        return outer(new MailboxField(high.offset(), low.offset() + low.width() - high.offset()));
    }

    private static MailboxField register(MailboxField field) {
        return field.in(fte_match_param.misc_parameters_2);
    }
}
