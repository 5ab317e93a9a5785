/* Firmware commands about the device as a whole: capabilities, addresses, domains and flow counters. */
#include "fabric.h"
#include "firmware.h"

#define ROCE_V2_PORT 4791
enum { ROCE_VERSIONS_1_AND_2 = 5, L3_IPV4_AND_IPV6 = 6, QP_TS_REAL_TIME_ONLY = 1, ROCE_LAG = 1 };

static void general_caps(u8 *cap, unsigned function)
{
#define CAP(f, v) SET(cmd_hca_cap, cap, f, v)
	CAP(hca_cap_2, 1);
	CAP(vhca_id, vhca_id_of(function));
	CAP(num_ports, 1);
	CAP(rc, 1);
	CAP(uc, 1);
	CAP(ud, 1);
	CAP(atomic, 1);
	CAP(cq_oi, 1);
	CAP(cqe_version, 1);
	CAP(compact_address_vector, 1);
	CAP(fixed_buffer_size, 1);
	CAP(sctr_data_cqe, 1);
	CAP(log_max_qp, LOG_MAX_OBJECTS);
	CAP(log_max_cq, LOG_MAX_OBJECTS);
	CAP(log_max_pd, LOG_MAX_OBJECTS);
	CAP(log_max_rmp, LOG_MAX_OBJECTS);
	CAP(log_max_mkey, LOG_MAX_OBJECTS);
	CAP(log_max_qp_sz, LOG_MAX_QUEUE);
	CAP(log_max_srq_sz, LOG_MAX_QUEUE);
	CAP(log_max_cq_sz, LOG_MAX_CQ);
	CAP(log_max_msg, LOG_MAX_MESSAGE);
	CAP(log_max_ra_req_qp, LOG_MAX_READS);
	CAP(log_max_ra_res_qp, LOG_MAX_READS);
	CAP(max_wqe_sz_sq, MAX_WQE_BYTES);
	CAP(max_wqe_sz_rq, MAX_RECV_WQE_BYTES);
	CAP(bf, 1);
	CAP(log_bf_reg_size, __builtin_ctz(BF_REGISTER_BYTES));
	CAP(log_pg_sz, 12);
	CAP(port_type, config.roce);
	CAP(roce, config.roce);
	CAP(nic_flow_table, config.roce);
	CAP(striding_rq, config.roce);
	CAP(max_flow_counter_15_0, MAX_OBJECTS);
	CAP(ece_support, has(ECE));
	bits_set(cap, X_CAP_RTS2RTS_UDP_SPORT, config.roce);
	CAP(sq_ts_format, with(REAL_TIME) ? QP_TS_REAL_TIME_ONLY : 0);
	CAP(init2_lag_tx_port_affinity, with(BOND));
	CAP(num_lag_ports, with(BOND) ? BONDED_PORTS : 0);
	bits_set(cap, X_CAP_RELAXED_ONLY, with(RELAXED_ONLY));
	bits_set(cap, X_CAP_QPC_EXTENSION, 1);
	bits_set(cap, X_CAP_DMA_MMO_QP, has(MMO));
	bits_set(cap, X_CAP_LOG_DMA_MMO_MAX_SIZE, has(MMO) ? config.log_mmo_max : 0);
#undef CAP
}

static void roce_caps(u8 *cap)
{
	SET(roce_cap, cap, sw_r_roce_src_udp_port, 1);
	SET(roce_cap, cap, qp_ts_format, QP_TS_REAL_TIME_ONLY);
	SET(roce_cap, cap, l3_type, L3_IPV4_AND_IPV6);
	SET(roce_cap, cap, roce_version, ROCE_VERSIONS_1_AND_2);
	SET(roce_cap, cap, r_roce_dest_udp_port, ROCE_V2_PORT);
	SET(roce_cap, cap, r_roce_min_src_udp_port, MIN_UDP_PORT);
	SET(roce_cap, cap, r_roce_max_src_udp_port, UINT16_MAX);
	SET(roce_cap, cap, roce_address_table_size, gid_count());
}

/* No table is owned by software, so direct rules offer only the root table. */
static void flow_table_caps(u8 *cap)
{
	u8 *tables[] = { AT(flow_table_nic_cap, cap, flow_table_properties_nic_receive),
			 AT(flow_table_nic_cap, cap, flow_table_properties_nic_transmit) };

	SET(flow_table_nic_cap, cap, encap_general_header, 1);
	SET(flow_table_nic_cap, cap, log_max_packet_reformat_context, LOG_MAX_OBJECTS);
	SET(flow_table_nic_cap, cap, max_encap_header_size, MAX_ACTION_BYTES);
	for (int i = 0; i < 2; i++) {
		SET(flow_table_prop_layout, tables[i], ft_support, 1);
		SET(flow_table_prop_layout, tables[i], flow_counter, 1);
		SET(flow_table_prop_layout, tables[i], reformat, 1);
		SET(flow_table_prop_layout, tables[i], max_modify_header_actions, MAX_ACTION_BYTES / BYTES(set_action_in));
	}
}

enum fw_status fw_query_caps(struct command *c)
{
	u8 reply[BYTES(query_hca_cap_out)] = {}, *cap = AT(query_hca_cap_out, reply, capability);

	switch (GET(query_hca_cap_in, c->in, op_mod) >> 1) {
	case CAP_GENERAL:
		general_caps(cap, c->context->function);
		break;
	case CAP_ATOMIC:
		SET(atomic_caps, cap, atomic_req_8B_endianness_mode, 1); /* host order */
		SET(atomic_caps, cap, supported_atomic_req_8B_endianness_mode_1, 1);
		SET(atomic_caps, cap, atomic_operations, 3); /* compare-swap and fetch-add */
		SET(atomic_caps, cap, atomic_size_qp, 8);
		break;
	case CAP_ROCE:
		if (config.roce)
			roce_caps(cap);
		break;
	case CAP_FLOW_TABLE:
		if (config.roce)
			flow_table_caps(cap);
		break;
	case CAP_GENERAL_2:
		bits_set(cap, X_CAP2_CROSS_VHCA_OBJECTS, has(ALIAS_KEYS) ? CROSS_VHCA_MKEY_TO_MKEY : 0);
		bits_set(cap, X_CAP2_OTHER_VHCA_ACCESS, has(ALIAS_KEYS) ? OTHER_VHCA_ACCESS_MKEY : 0);
		break;
	default:
		return fw_refuse(FW_BAD_PARAM, __func__, "no such capability block");
	}
	memcpy(c->out, reply, c->out_bytes < sizeof reply ? c->out_bytes : sizeof reply); /* short mailboxes are legal */
	return FW_OK;
}

enum fw_status fw_query_vport(struct command *c)
{
	REQUIRE(c->out_bytes >= offsetof(struct mlx5_ifc_query_hca_vport_context_out_bits, hca_vport_context.lid) / 8 + 2,
		FW_BAD_OUTPUT_LENGTH);
	SET(query_hca_vport_context_out, c->out, hca_vport_context.lid, lid_of(c->context->function));
	return FW_OK;
}

enum fw_status fw_query_roce_address(struct command *c)
{
	unsigned index = GET(query_roce_address_in, c->in, roce_address_index);
	u8 *address = AT(query_roce_address_out, c->out, roce_address);
	union ibv_gid gid = gid_of(c->context->function, index);

	REQUIRE(config.roce && index < gid_count(), FW_BAD_PARAM);
	REQUIRE(c->out_bytes >= BYTES(query_roce_address_out), FW_BAD_OUTPUT_LENGTH);
	memcpy(AT(roce_addr_layout, address, source_l3_address), &gid, sizeof gid);
	mac_of(c->context->function, AT(roce_addr_layout, address, source_mac_47_32));
	SET(roce_addr_layout, address, roce_l3_type, !is_ipv4(&gid));
	SET(roce_addr_layout, address, roce_version, is_roce_v2(index) ? 2 : 0);
	return FW_OK;
}

enum fw_status fw_query_lag(struct command *c)
{
	SET(query_lag_out, c->out, ctx.lag_state, with(BOND) ? ROCE_LAG : 0);
	return FW_OK;
}

enum fw_status fw_alloc_pd(struct command *c)
{
	REQUIRE(c->object = object_new(c->context, PD), FW_NO_RESOURCES);
	return FW_OK;
}

enum fw_status fw_alloc_counter(struct command *c)
{
	REQUIRE(!GET(alloc_flow_counter_in, c->in, flow_counter_bulk), FW_BAD_PARAM);
	REQUIRE(c->object = object_new(c->context, COUNTER), FW_NO_RESOURCES);
	return FW_OK;
}

enum fw_status fw_query_counter(struct command *c)
{
	u8 *reply = AT(query_flow_counter_out, c->out, flow_statistics);

	REQUIRE(GET(query_flow_counter_in, c->in, num_of_counters) <= 1, FW_BAD_PARAM);
	REQUIRE(c->out_bytes >= BYTES(query_flow_counter_out) + BYTES(traffic_counter), FW_BAD_OUTPUT_LENGTH);
	SET(traffic_counter, reply, packets, c->object->counter.packets);
	SET(traffic_counter, reply, octets, c->object->counter.bytes);
	if (GET(query_flow_counter_in, c->in, clear))
		c->object->counter.packets = c->object->counter.bytes = 0;
	return FW_OK;
}
