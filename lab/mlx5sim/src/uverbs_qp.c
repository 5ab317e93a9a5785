/* QPs made through ordinary verbs, translated into the firmware's terms. */
#include <rdma/mlx5-abi.h>

#include "call.h"
#include "fabric.h"
#include "firmware.h"

#define RATE_OFFSET 5 /* between the verbs and the firmware codes of a static rate */
#define ROUTE_HOP_LIMIT 64

/* Returns -1 for a type that the model lacks. */
static int service_type(unsigned verbs_type)
{
	switch (verbs_type) {
	case IBV_QPT_RC:
		return MLX5_QPC_ST_RC;
	case IBV_QPT_UC:
		return MLX5_QPC_ST_UC;
	case IBV_QPT_UD:
		return MLX5_QPC_ST_UD;
	case IBV_QPT_RAW_PACKET:
		return config.roce ? ST_RAW_PACKET : -1;
	}
	return -1;
}

int verbs_create_qp(struct call *c)
{
	struct object *pd = object_in(c, UVERBS_ATTR_CREATE_QP_PD_HANDLE, PD);
	struct object *send_cq = object_in(c, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, CQ);
	struct object *recv_cq = object_in(c, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, CQ);
	struct object *srq = object_in(c, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, SRQ), *o;
	int st = service_type(scalar(c, UVERBS_ATTR_CREATE_QP_TYPE));
	struct mlx5_ib_create_qp driver;
	u8 qpc[BYTES(qpc)] = {};

	if (st == ST_RAW_PACKET && attr(c, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE))
		return verbs_create_rss_qp(c);
	INPUT(c, UVERBS_ATTR_UHW_IN, driver);
	if (st < 0)
		return EOPNOTSUPP;
	if (scalar(c, UVERBS_ATTR_CREATE_QP_FLAGS) & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL)
		return EOPNOTSUPP;
	if (!pd || !send_cq || !recv_cq || (srq && st == ST_RAW_PACKET))
		return EINVAL;
	SET(qpc, qpc, st, st);
	SET(qpc, qpc, pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	SET(qpc, qpc, pd, number_of(pd));
	SET(qpc, qpc, cqn_snd, number_of(send_cq));
	SET(qpc, qpc, cqn_rcv, number_of(recv_cq));
	SET(qpc, qpc, uar_page, driver.bfreg_index);
	SET(qpc, qpc, user_index, driver.uidx);
	SET(qpc, qpc, no_sq, !driver.sq_wqe_count);
	SET(qpc, qpc, log_sq_size, log2_up(driver.sq_wqe_count));
	SET(qpc, qpc, cs_res, driver.flags & MLX5_QP_FLAG_SCATTER_CQE && st <= MLX5_QPC_ST_UC);
	if (srq) {
		SET(qpc, qpc, rq_type, RQ_SHARED);
		SET(qpc, qpc, srqn_rmpn_xrqn, number_of(srq));
	} else if (driver.rq_wqe_count) {
		SET(qpc, qpc, log_rq_size, log2_up(driver.rq_wqe_count));
		SET(qpc, qpc, log_rq_stride, driver.rq_wqe_shift - 4);
	} else {
		SET(qpc, qpc, rq_type, RQ_NONE);
	}
	if (qp_create(c->context, qpc, backing_of(driver.buf_addr, 1), backing_of(driver.db_addr, 1), &o) != FW_OK)
		return EINVAL;
	if (st == ST_RAW_PACKET)
		o->qp.sq = backing_of(driver.sq_buf_addr, 1);
	o->cookie = scalar(c, UVERBS_ATTR_CREATE_QP_USER_HANDLE);
	o->qp.verbs_flags = scalar(c, UVERBS_ATTR_CREATE_QP_FLAGS);
	INPUT(c, UVERBS_ATTR_CREATE_QP_CAP, o->qp.verbs_cap);
	output(c, UVERBS_ATTR_CREATE_QP_RESP_CAP, o->qp.verbs_cap, sizeof o->qp.verbs_cap);
	OUTPUT(c, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, uint32_t, number_of(o));
	OUTPUT(c, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_qp_resp, .bfreg_index = driver.bfreg_index,
	       .ece_options = qp_negotiate_ece(o, driver.ece_options));
	return output_id(c, UVERBS_ATTR_CREATE_QP_HANDLE, handle_of(o));
}

/* RESET, INIT, RTR, RTS and ERR have the same values in verbs and in the QP context. */
static unsigned transition_opcode(unsigned from, unsigned to)
{
	switch (to) {
	case IBV_QPS_RESET:
		return MLX5_CMD_OP_2RST_QP;
	case IBV_QPS_INIT:
		return from == IBV_QPS_INIT ? MLX5_CMD_OP_INIT2INIT_QP : MLX5_CMD_OP_RST2INIT_QP;
	case IBV_QPS_RTR:
		return MLX5_CMD_OP_INIT2RTR_QP;
	case IBV_QPS_RTS:
		return from == IBV_QPS_RTS ? MLX5_CMD_OP_RTS2RTS_QP : MLX5_CMD_OP_RTR2RTS_QP;
	case IBV_QPS_ERR:
		return MLX5_CMD_OP_2ERR_QP;
	}
	return 0;
}

/* The attributes that ibv_modify_qp(3) lists as required. */
static unsigned required_attributes(unsigned opcode, unsigned st)
{
	bool rc = st == MLX5_QPC_ST_RC, ud = st == MLX5_QPC_ST_UD;

	if (st == ST_RAW_PACKET)
		return opcode == MLX5_CMD_OP_RST2INIT_QP ? IBV_QP_PORT : 0;
	switch (opcode) {
	case MLX5_CMD_OP_RST2INIT_QP:
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case MLX5_CMD_OP_INIT2RTR_QP:
		return (ud ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
		       (rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	case MLX5_CMD_OP_RTR2RTS_QP:
		return IBV_QP_SQ_PSN | (rc ? IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT : 0);
	}
	return 0;
}

static uint32_t optional_fields(uint32_t attributes)
{
	return (attributes & IBV_QP_ACCESS_FLAGS ? OPT_RRE | OPT_RWE | OPT_RAE : 0) | (attributes & IBV_QP_QKEY ? OPT_Q_KEY : 0) |
	       (attributes & IBV_QP_MIN_RNR_TIMER ? OPT_RNR_TIMEOUT : 0) | (attributes & IBV_QP_PORT ? OPT_PORT : 0) |
	       (attributes & IBV_QP_PKEY_INDEX ? OPT_PKEY_INDEX : 0);
}

/* Like the kernel, this refuses an attribute that the transition has no use for. */
static bool attributes_fit(uint32_t given, unsigned opcode, unsigned st)
{
	uint32_t required = required_attributes(opcode, st);
	uint32_t extra = given & ~(required | IBV_QP_STATE | IBV_QP_CUR_STATE);

	for (; extra; extra &= extra - 1)
		if (!(optional_fields(extra & -extra) & qp_optional_fields(opcode, st)))
			return false;
	return !(required & ~given);
}

static unsigned udp_source_port(uint32_t flow_label, uint64_t local_qpn, uint64_t remote_qpn)
{
	uint64_t mixed = local_qpn * remote_qpn;

	mixed ^= mixed >> 20;
	mixed ^= mixed >> 40;
	flow_label = flow_label ?: mixed & 0xfffff;
	return MIN_UDP_PORT | ((flow_label & 0x3fff) ^ flow_label >> 14);
}

static int set_path(struct object *qp, const struct ib_uverbs_modify_qp *m, u8 *path)
{
	const struct ib_uverbs_qp_dest *d = &m->dest;

	SET(ads, path, vhca_port_num, d->port_num);
	SET(ads, path, stat_rate, d->static_rate ? d->static_rate + RATE_OFFSET : 0);
	if (d->is_global) {
		memcpy(AT(ads, path, rgid_rip), d->dgid, sizeof d->dgid);
		SET(ads, path, src_addr_index, d->sgid_index);
		SET(ads, path, hop_limit, d->hop_limit ?: config.roce ? ROUTE_HOP_LIMIT : 0);
		SET(ads, path, tclass, d->traffic_class);
		SET(ads, path, flow_label, d->flow_label);
	}
	if (!config.roce) {
		SET(ads, path, grh, !!d->is_global);
		SET(ads, path, rlid, d->dlid);
		SET(ads, path, mlid, d->src_path_bits);
		SET(ads, path, sl, d->sl);
		return 0;
	}
	SET(ads, path, eth_prio, d->sl);
	if (is_roce_v2(d->sgid_index)) {
		SET(ads, path, dscp, d->traffic_class >> 2);
		SET(ads, path, udp_sport, udp_source_port(d->flow_label, number_of(qp), m->dest_qp_num));
	}
	return d->is_global ? resolve_mac(d->sgid_index, d->dgid, AT(ads, path, rmac_47_32)) : EINVAL;
}

int verbs_modify_qp(struct call *c)
{
	struct mlx5_ib_modify_qp driver;
	struct ib_uverbs_modify_qp m;
	struct object *o;
	u8 qpc[BYTES(qpc)] = {};
	unsigned opcode;
	int error;
	bool ud;

	INPUT(c, UVERBS_ATTR_CORE_IN, m);
	INPUT(c, UVERBS_ATTR_UHW_IN, driver);
	if (!(o = by_handle(c->context, QP, m.qp_handle)))
		return EINVAL;
	opcode = transition_opcode(QPC(o, state), m.attr_mask & IBV_QP_STATE ? m.qp_state : QPC(o, state));
	if (!attributes_fit(m.attr_mask, opcode, QPC(o, st)))
		return EINVAL;
	ud = QPC(o, st) == MLX5_QPC_ST_UD;
	SET(qpc, qpc, primary_address_path.vhca_port_num, m.port_num);
	SET(qpc, qpc, primary_address_path.pkey_index, m.attr_mask & IBV_QP_PKEY_INDEX ? m.pkey_index : 0);
	if (m.attr_mask & IBV_QP_AV && (error = set_path(o, &m, AT(qpc, qpc, primary_address_path))))
		return error;
	SET(qpc, qpc, pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	SET(qpc, qpc, atomic_mode, ATOMIC_MODE_IB);
	SET(qpc, qpc, primary_address_path.ack_timeout, m.timeout);
	SET(qpc, qpc, mtu, ud ? IBV_MTU_4096 : m.path_mtu);
	SET(qpc, qpc, log_msg_max, ud ? LOG_MAX_DATAGRAM : LOG_MAX_MESSAGE);
	SET(qpc, qpc, q_key, m.qkey);
	SET(qpc, qpc, remote_qpn, m.dest_qp_num);
	SET(qpc, qpc, next_rcv_psn, m.rq_psn);
	SET(qpc, qpc, next_send_psn, m.sq_psn);
	SET(qpc, qpc, log_rra_max, m.attr_mask & IBV_QP_MAX_DEST_RD_ATOMIC ? log2_up(m.max_dest_rd_atomic) : 0);
	SET(qpc, qpc, log_sra_max, m.attr_mask & IBV_QP_MAX_QP_RD_ATOMIC ? log2_up(m.max_rd_atomic) : 0);
	SET(qpc, qpc, min_rnr_nak, m.min_rnr_timer);
	SET(qpc, qpc, retry_count, m.retry_cnt);
	SET(qpc, qpc, rnr_retry, m.rnr_retry);
	SET(qpc, qpc, rre, !!(m.qp_access_flags & IBV_ACCESS_REMOTE_READ));
	SET(qpc, qpc, rwe, !!(m.qp_access_flags & IBV_ACCESS_REMOTE_WRITE));
	SET(qpc, qpc, rae, !!(m.qp_access_flags & IBV_ACCESS_REMOTE_ATOMIC));
	if (qp_transition(o, opcode, optional_fields(m.attr_mask) & qp_optional_fields(opcode, QPC(o, st)), qpc) != FW_OK)
		return EINVAL;
	OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_ex_modify_qp_resp,
	       .response_length = sizeof(struct ib_uverbs_ex_modify_qp_resp));
	return OUTPUT(c, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_modify_qp_resp, .ece_options = qp_negotiate_ece(o, driver.ece_options),
		      .response_length = sizeof(struct mlx5_ib_modify_qp_resp));
}

static struct ib_uverbs_qp_dest destination_of(struct object *qp)
{
	struct address a = address_of_path(qp->qp.qpc);
	unsigned rate = QPC(qp, primary_address_path.stat_rate);
	struct ib_uverbs_qp_dest d = {
		.flow_label = a.flow_label, .dlid = a.lid, .sgid_index = a.source_index, .hop_limit = a.hop_limit,
		.traffic_class = a.traffic_class, .sl = a.sl, .src_path_bits = QPC(qp, primary_address_path.mlid),
		.static_rate = rate ? rate - RATE_OFFSET : 0, .is_global = a.grh || config.roce, .port_num = 1,
	};

	memcpy(d.dgid, &a.gid, sizeof d.dgid);
	return d;
}

int verbs_query_qp(struct call *c)
{
	struct ib_uverbs_query_qp q;
	struct object *o;

	INPUT(c, UVERBS_ATTR_CORE_IN, q);
	if (!(o = by_handle(c->context, QP, q.qp_handle)))
		return EINVAL;
	return OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_query_qp_resp,
		      .dest = destination_of(o),
		      .max_send_wr = o->qp.verbs_cap[0], .max_recv_wr = QPC(o, rq_type) == RQ_OWN ? 1 << QPC(o, log_rq_size) : 0,
		      .max_send_sge = o->qp.verbs_cap[2], .max_recv_sge = o->qp.verbs_cap[3],
		      .max_inline_data = o->qp.verbs_cap[4], .sq_sig_all = !!o->qp.verbs_flags,
		      .qkey = QPC(o, q_key), .rq_psn = QPC(o, next_rcv_psn), .sq_psn = QPC(o, next_send_psn),
		      .dest_qp_num = QPC(o, remote_qpn), .qp_state = QPC(o, state), .cur_qp_state = QPC(o, state),
		      .qp_access_flags = QPC(o, rre) * IBV_ACCESS_REMOTE_READ | QPC(o, rwe) * IBV_ACCESS_REMOTE_WRITE |
					 QPC(o, rae) * IBV_ACCESS_REMOTE_ATOMIC,
		      .path_mtu = QPC(o, mtu), .max_rd_atomic = 1 << QPC(o, log_sra_max),
		      .max_dest_rd_atomic = 1 << QPC(o, log_rra_max), .min_rnr_timer = QPC(o, min_rnr_nak),
		      .pkey_index = QPC(o, primary_address_path.pkey_index),
		      .port_num = 1, .timeout = QPC(o, primary_address_path.ack_timeout),
		      .retry_cnt = QPC(o, retry_count), .rnr_retry = QPC(o, rnr_retry));
}

int verbs_destroy_qp(struct call *c)
{
	struct object *o = object_in(c, UVERBS_ATTR_DESTROY_QP_HANDLE, QP);

	if (o && !o->users)
		OUTPUT(c, UVERBS_ATTR_DESTROY_QP_RESP, struct ib_uverbs_destroy_qp_resp, .events_reported = events_withdraw(o));
	return object_destroy(o);
}
