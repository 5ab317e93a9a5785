/* Firmware commands for queue pairs. */
#include "fabric.h"
#include "firmware.h"
#include "frame.h"

#define OPT_ACCESS (OPT_RRE | OPT_RWE | OPT_RAE)
#define PATH(f) GET(qpc, qpc, primary_address_path.f)
#define TAKE(f) SET_QPC(qp, f, GET(qpc, qpc, f))

static uint64_t rq_bytes(const u8 *qpc)
{
	if (GET(qpc, qpc, rq_type) != RQ_OWN)
		return 0;
	return 16ull << (GET(qpc, qpc, log_rq_size) + GET(qpc, qpc, log_rq_stride));
}

static bool reserved_clear(const u8 *qpc)
{
	return !GET(qpc, qpc, reserved_at_3c0) && !GET(qpc, qpc, reserved_at_420) && !GET(qpc, qpc, reserved_at_4e0) &&
	       !GET(qpc, qpc, reserved_at_600);
}

/* The receive queue starts the buffer and the send queue follows it. */
enum fw_status qp_create(struct object *context, const u8 *qpc, uint64_t ring, uint64_t record, struct object **made)
{
	struct object *pd, *send_cq, *recv_cq, *srq = NULL, *o;
	unsigned rq_type = GET(qpc, qpc, rq_type);

	REQUIRE(rq_type == RQ_OWN || rq_type == RQ_SHARED || rq_type == RQ_NONE, FW_BAD_PARAM);
	REQUIRE(16 << GET(qpc, qpc, log_rq_stride) <= MAX_RECV_WQE_BYTES, FW_BAD_PARAM);
	REQUIRE(pd = by_number(context, PD, GET(qpc, qpc, pd)), FW_BAD_RESOURCE);
	REQUIRE(send_cq = by_number(context, CQ, GET(qpc, qpc, cqn_snd)), FW_BAD_RESOURCE);
	REQUIRE(recv_cq = by_number(context, CQ, GET(qpc, qpc, cqn_rcv)), FW_BAD_RESOURCE);
	REQUIRE(GET(qpc, qpc, no_sq) || by_number(context, UAR, GET(qpc, qpc, uar_page)), FW_BAD_RESOURCE);
	if (rq_type == RQ_SHARED)
		REQUIRE(srq = by_number(context, SRQ, GET(qpc, qpc, srqn_rmpn_xrqn)), FW_BAD_RESOURCE);
	REQUIRE(*made = o = object_new(context, QP), FW_NO_RESOURCES);
	memcpy(o->qp.qpc, qpc, sizeof o->qp.qpc);
	SET_QPC(o, state, MLX5_QPC_STATE_RST);
	o->qp.rq = ring;
	o->qp.sq = ring + rq_bytes(qpc);
	o->qp.record = record;
	object_use(o, pd);
	object_use(o, send_cq);
	object_use(o, recv_cq);
	object_use(o, srq);
	watch(o);
	return FW_OK;
}

/* A request of 0 leaves the options as they are. */
uint32_t qp_negotiate_ece(struct object *qp, uint32_t requested)
{
	if (requested && has(ECE))
		qp->qp.ece = requested & ECE_OPTIONS;
	return qp->qp.ece;
}

enum fw_status fw_create_qp(struct command *c)
{
	const u8 *qpc = AT(create_qp_in, c->in, qpc);
	uint64_t sq_bytes = GET(qpc, qpc, no_sq) ? 0 : 64ull << GET(qpc, qpc, log_sq_size), bytes = rq_bytes(qpc) + sq_bytes;
	struct span ring, record;
	enum fw_status status;

	REQUIRE(GET(qpc, qpc, st) <= MLX5_QPC_ST_UD, FW_BAD_PARAM);
	REQUIRE(GET(qpc, qpc, pm_state) == MLX5_QPC_PM_STATE_MIGRATED, FW_BAD_PARAM);
	/* The RoCE port has only a real-time clock, and the InfiniBand port only a free-running one, unless told. */
	REQUIRE(GET(qpc, qpc, ts_format) == TS_DEFAULT ||
		GET(qpc, qpc, ts_format) == (config.roce || with(REAL_TIME) ? TS_REAL_TIME : TS_FREE_RUNNING), FW_BAD_PARAM);
	REQUIRE(!GET(qpc, qpc, log_page_size) && !GET(qpc, qpc, page_offset), FW_BAD_PARAM);
	REQUIRE(GET(qpc, qpc, rq_type) == RQ_OWN || !GET(qpc, qpc, log_rq_size), FW_BAD_PARAM);
	REQUIRE(!sq_bytes || rq_bytes(qpc) % RING_ALIGNMENT == 0, FW_BAD_PARAM);
	REQUIRE(reserved_clear(qpc), FW_BAD_PARAM);
	REQUIRE(has(ECE) || !GET(create_qp_in, c->in, ece), FW_BAD_PARAM);
	ring = umem_span(c->context, bits_get(c->in, X_CREATE_QP_UMEM_ID), bits_get(c->in, X_CREATE_QP_UMEM_OFFSET), bytes);
	record = umem_span(c->context, bits_get(qpc, X_QPC_DBR_UMEM_ID), GET(qpc, qpc, dbr_addr), 8);
	REQUIRE((ring.address || !bytes) && record.address, FW_BAD_PARAM);
	REQUIRE(ring.address % RING_ALIGNMENT == 0 && record.address % 8 == 0, FW_BAD_PARAM);
	if ((status = qp_create(c->context, qpc, ring.address, record.address, &c->object)) != FW_OK)
		return status;
	object_use(c->object, ring.umem);
	object_use(c->object, record.umem);
	SET(create_qp_out, c->out, ece, qp_negotiate_ece(c->object, GET(create_qp_in, c->in, ece)));
	return FW_OK;
}

/* The bits of opt_param_mask that a transition allows. */
uint32_t qp_optional_fields(unsigned opcode, unsigned st)
{
	uint32_t always = st == MLX5_QPC_ST_RC ? OPT_ACCESS : st == MLX5_QPC_ST_UC ? OPT_RWE :
			  st == MLX5_QPC_ST_UD ? OPT_Q_KEY : 0;

	switch (opcode) {
	case MLX5_CMD_OP_INIT2INIT_QP:
		return always | OPT_PKEY_INDEX | OPT_PORT;
	case MLX5_CMD_OP_INIT2RTR_QP:
		return always | OPT_PKEY_INDEX | (with(BOND) ? OPT_LAG_TX_AFFINITY : 0);
	case MLX5_CMD_OP_RTR2RTS_QP:
	case MLX5_CMD_OP_RTS2RTS_QP:
		return always | (st == MLX5_QPC_ST_RC ? OPT_RNR_TIMEOUT : 0);
	}
	return 0;
}

static enum fw_status check_optional(struct object *qp, uint32_t fields, const u8 *qpc)
{
	unsigned atomic_mode = GET(qpc, qpc, atomic_mode);

	REQUIRE(!(fields & OPT_PORT) || PATH(vhca_port_num) == 1, FW_BAD_PARAM);
	REQUIRE(!(fields & OPT_PKEY_INDEX) || PATH(pkey_index) < PKEYS, FW_BAD_PARAM);
	REQUIRE(!(fields & OPT_LAG_TX_AFFINITY) || GET(qpc, qpc, lag_tx_port_affinity) <= BONDED_PORTS, FW_BAD_PARAM);
	if (fields & OPT_RAE && GET(qpc, qpc, rae) && QPC(qp, st) == MLX5_QPC_ST_RC)
		REQUIRE(atomic_mode >= ATOMIC_MODE_IB && atomic_mode <= ATOMIC_MODE_UP_TO_8_BYTES, FW_BAD_PARAM);
	return FW_OK;
}

static void take_optional(struct object *qp, uint32_t fields, const u8 *qpc)
{
	if (fields & OPT_PORT)
		TAKE(primary_address_path.vhca_port_num);
	if (fields & OPT_PKEY_INDEX)
		TAKE(primary_address_path.pkey_index);
	if (fields & OPT_LAG_TX_AFFINITY)
		TAKE(lag_tx_port_affinity);
	if (fields & OPT_RRE)
		TAKE(rre);
	if (fields & OPT_RWE)
		TAKE(rwe);
	if (fields & OPT_RAE) {
		TAKE(rae);
		TAKE(atomic_mode);
	}
	if (fields & OPT_Q_KEY)
		TAKE(q_key);
	if (fields & OPT_RNR_TIMEOUT)
		TAKE(min_rnr_nak);
}

static enum fw_status to_init(struct object *qp, const u8 *qpc)
{
	/* UCX and libmlx5 repeat pm_state here, and rdma-core's DEVX test leaves it 0. */
	REQUIRE(GET(qpc, qpc, pm_state) == MLX5_QPC_PM_STATE_MIGRATED || !GET(qpc, qpc, pm_state), FW_BAD_PARAM);
	TAKE(counter_set_id);
	return FW_OK;
}

static enum fw_status connect_path(struct object *qp, const u8 *qpc)
{
	struct address address = address_of_path(qpc);
	unsigned pkey_index = QPC(qp, primary_address_path.pkey_index);

	REQUIRE(GET(qpc, qpc, mtu) >= IBV_MTU_256 && GET(qpc, qpc, mtu) <= IBV_MTU_4096, FW_BAD_PARAM);
	REQUIRE(GET(qpc, qpc, log_msg_max) && GET(qpc, qpc, log_msg_max) <= LOG_MAX_MESSAGE, FW_BAD_PARAM);
	REQUIRE(GET(qpc, qpc, log_rra_max) <= LOG_MAX_READS, FW_BAD_PARAM);
	REQUIRE(PATH(vhca_port_num) == 1, FW_BAD_PARAM);
	REQUIRE(is_roce_v2(address.source_index) || !address.udp_port, FW_BAD_PARAM);
	REQUIRE(config.roce || address.grh || !needs_grh(qp->function), FW_BAD_PARAM);
	if (address_fault(&address))
		return fw_refuse(FW_BAD_PARAM, __func__, address_fault(&address));
	memcpy(AT(qpc, qp->qp.qpc, primary_address_path), AT(qpc, qpc, primary_address_path), BYTES(ads));
	SET_QPC(qp, primary_address_path.pkey_index, pkey_index); /* these two belong to other transitions */
	SET_QPC(qp, primary_address_path.ack_timeout, 0);
	TAKE(remote_qpn);
	TAKE(next_rcv_psn);
	TAKE(log_rra_max);
	TAKE(min_rnr_nak);
	return FW_OK;
}

static enum fw_status to_rtr(struct object *qp, const u8 *qpc)
{
	enum fw_status status;

	if (QPC(qp, st) == ST_RAW_PACKET) {
		SET_QPC(qp, log_msg_max, LOG_MAX_FRAME);
		return FW_OK;
	}
	if (QPC(qp, st) == MLX5_QPC_ST_UD)
		REQUIRE(GET(qpc, qpc, mtu) == IBV_MTU_4096 && GET(qpc, qpc, log_msg_max) == LOG_MAX_DATAGRAM, FW_BAD_PARAM);
	else if ((status = connect_path(qp, qpc)) != FW_OK)
		return status;
	TAKE(mtu);
	TAKE(log_msg_max);
	return FW_OK;
}

static enum fw_status to_rts(struct object *qp, const u8 *qpc)
{
	REQUIRE(GET(qpc, qpc, log_sra_max) <= LOG_MAX_READS, FW_BAD_PARAM);
	TAKE(next_send_psn);
	TAKE(log_sra_max);
	TAKE(log_ack_req_freq);
	TAKE(retry_count);
	TAKE(rnr_retry);
	TAKE(primary_address_path.ack_timeout);
	return FW_OK;
}

static void reset(struct object *qp)
{
	doorbells_collect(); /* while the ring still matches them */
	SET_QPC(qp, state, MLX5_QPC_STATE_RST);
	qp->qp.sq_done = qp->qp.sq_rung = qp->qp.rq_done = 0;
	qp->qp.retry_since = qp->qp.retry_at = 0;
	qp->qp.mmo = false;
}

/* Each transition takes only its own fields, so a field given at the wrong step has no effect. */
enum fw_status qp_transition(struct object *qp, unsigned opcode, uint32_t optional, const u8 *qpc)
{
#define STEP(opcode, from, to, take) { MLX5_CMD_OP_##opcode##_QP, MLX5_QPC_STATE_##from, MLX5_QPC_STATE_##to, take }
	static const struct step {
		unsigned opcode, from, to;
		enum fw_status (*take_required)(struct object *qp, const u8 *qpc);
	} steps[] = {
		STEP(RST2INIT, RST, INIT, to_init), STEP(INIT2INIT, INIT, INIT, NULL), STEP(INIT2RTR, INIT, RTR, to_rtr),
		STEP(RTR2RTS, RTR, RTS, to_rts), STEP(RTS2RTS, RTS, RTS, NULL), {},
	};
#undef STEP
	const struct step *step = steps;
	enum fw_status status;

	if (opcode == MLX5_CMD_OP_2ERR_QP || opcode == MLX5_CMD_OP_2RST_QP) {
		(opcode == MLX5_CMD_OP_2ERR_QP ? qp_fail : reset)(qp);
		return FW_OK;
	}
	while (step->opcode && step->opcode != opcode)
		step++;
	REQUIRE(step->opcode, FW_BAD_OP);
	REQUIRE(QPC(qp, state) == step->from, FW_BAD_QP_STATE);
	REQUIRE(!(optional & ~qp_optional_fields(opcode, QPC(qp, st))), FW_BAD_PARAM);
	REQUIRE(reserved_clear(qpc), FW_BAD_PARAM);
	if (opcode == MLX5_CMD_OP_RST2INIT_QP) /* it requires what INIT2INIT may change */
		optional = qp_optional_fields(MLX5_CMD_OP_INIT2INIT_QP, QPC(qp, st));
	if ((status = check_optional(qp, optional, qpc)) != FW_OK ||
	    (step->take_required && (status = step->take_required(qp, qpc)) != FW_OK))
		return status;
	take_optional(qp, optional, qpc);
	SET_QPC(qp, state, step->to);
	if (opcode == MLX5_CMD_OP_RTR2RTS_QP)
		log_ready(qp);
	return FW_OK;
}

enum fw_status fw_modify_qp(struct command *c)
{
	unsigned opcode = OPCODE(c->in);
	struct object *qp = c->object;
	enum fw_status status;
	bool sets_mmo = false, sets_udp_port;
	unsigned udp_port;

	if (opcode == MLX5_CMD_OP_2ERR_QP || opcode == MLX5_CMD_OP_2RST_QP)
		return qp_transition(qp, opcode, 0, NULL);
	if (opcode == MLX5_CMD_OP_INIT2INIT_QP && bits_get(c->in, X_MODIFY_QP_HAS_EXT)) {
		REQUIRE(c->in_bytes >= X_MODIFY_QP_EXT_BYTES, FW_BAD_INPUT_LENGTH);
		sets_mmo = bits_get(c->in, X_MODIFY_QP_OPT_MMO);
		REQUIRE(!sets_mmo || has(MMO), FW_BAD_PARAM);
	}
	/* All these transitions share the layout of INIT2RTR. */
	sets_udp_port = opcode == MLX5_CMD_OP_RTS2RTS_QP && bits_get(c->in, X_MODIFY_QP_OPT_UDP_SPORT);
	udp_port = GET(init2rtr_qp_in, c->in, qpc.primary_address_path.udp_sport);
	REQUIRE(!sets_udp_port || (is_roce_v2(QPC(qp, primary_address_path.src_addr_index)) && udp_port >= MIN_UDP_PORT),
		FW_BAD_PARAM);
	REQUIRE(has(ECE) || !GET(init2rtr_qp_in, c->in, ece), FW_BAD_PARAM);
	status = qp_transition(qp, opcode, GET(init2rtr_qp_in, c->in, opt_param_mask), AT(init2rtr_qp_in, c->in, qpc));
	if (status != FW_OK)
		return status;
	if (sets_udp_port)
		SET_QPC(qp, primary_address_path.udp_sport, udp_port);
	if (sets_mmo)
		qp->qp.mmo = bits_get(c->in, X_MODIFY_QP_EXT_MMO);
	SET(init2rtr_qp_out, c->out, ece, qp_negotiate_ece(qp, GET(init2rtr_qp_in, c->in, ece)));
	return FW_OK;
}

enum fw_status fw_query_qp(struct command *c)
{
	struct object *qp = c->object;

	/* Newer headers append an extension to the reply, which UCX and libmlx5 leave no room for. */
	REQUIRE(c->out_bytes >= BYTES(rst2init_qp_in), FW_BAD_OUTPUT_LENGTH);
	SET_QPC(qp, hw_sq_wqebb_counter, qp->qp.sq_done);
	SET_QPC(qp, sw_sq_wqebb_counter, qp->qp.sq_rung);
	SET_QPC(qp, hw_rq_counter, qp->qp.rq_done);
	SET(query_qp_out, c->out, ece, qp->qp.ece);
	memcpy(AT(query_qp_out, c->out, qpc), qp->qp.qpc, sizeof qp->qp.qpc);
	return FW_OK;
}
