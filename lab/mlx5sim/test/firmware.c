/* Each check of the firmware refuses a command that is valid but for one field. */
#include "direct.h"

static struct device d;
static struct direct q;

#define NO_CREATE(what, status, spoil) \
	do { \
		prepare_##what(&q); \
		spoil; \
		CHECK(!create(&d) && refused_with(errno, FW_##status)); \
	} while (0)
#define NO_MODIFY(what, spoil) \
	do { \
		prepare_##what(&q); \
		spoil; \
		CHECK(refused_with(modify(&q), FW_BAD_PARAM)); \
	} while (0)
#define SET_CQC(f, v) SET(create_cq_in, in, cq_context.f, v)
#define SET_RMP(f, v) SET(create_rmp_in, in, ctx.f, v)
#define OPTIONAL(mask) SET(rst2init_qp_in, in, opt_param_mask, mask)

static void checks_cqs(void)
{
	struct mlx5dv_devx_umem *read_only = mlx5dv_devx_umem_reg(d.context, q.rings, sizeof *q.rings, 0);

	NO_CREATE(cq, BAD_PARAM, SET_CQC(log_cq_size, 23));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(log_cq_size, LOG_ENTRIES + 2));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(cqe_sz, 2));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(log_page_size, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(page_offset, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(cqe_comp_en, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(cc, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(status, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(reserved_at_180, 1));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(dbr_addr, 4));
	NO_CREATE(cq, BAD_PARAM, SET_CQC(dbr_addr, (uintptr_t)q.rings->cq_record));
	NO_CREATE(cq, BAD_PARAM, bits_set(in, X_CREATE_CQ_UMEM_OFFSET, 32));
	NO_CREATE(cq, BAD_PARAM, bits_set(in, X_CREATE_CQ_UMEM_ID, read_only->umem_id));
	NO_CREATE(cq, BAD_RESOURCE, SET_CQC(c_eqn_or_apu_element, 0));
	NO_CREATE(cq, BAD_RESOURCE, SET_CQC(uar_page, q.cqn));
	NO_CREATE(cq, BAD_OP, SET(create_cq_in, in, op_mod, 1));
	CHECK(!mlx5dv_devx_umem_dereg(read_only) && mlx5dv_devx_umem_dereg(q.umem) == EBUSY);
}

static void checks_rmps(void)
{
	NO_CREATE(rmp, BAD_PARAM, SET_RMP(state, 0));
	NO_CREATE(rmp, BAD_PARAM, SET_RMP(wq.wq_type, 2));
	NO_CREATE(rmp, BAD_PARAM, SET_RMP(wq.log_wq_stride, 1));
	NO_CREATE(rmp, BAD_PARAM, SET_RMP(wq.log_wq_pg_sz, 1));
	NO_CREATE(rmp, BAD_PARAM, SET_RMP(wq.dbr_addr, 2));
	NO_CREATE(rmp, BAD_PARAM, bits_set(AT(create_rmp_in, in, ctx.wq), X_WQ_UMEM_OFFSET, 16));
	NO_CREATE(rmp, BAD_RESOURCE, SET_RMP(wq.pd, d.pd->handle));
}

static void checks_new_qps(void)
{
	NO_CREATE(qp, BAD_PARAM, SET_QPC(st, 3));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(pm_state, 0));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(ts_format, roce() ? TS_FREE_RUNNING : TS_REAL_TIME));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(log_page_size, 1));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(page_offset, 1));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(log_rq_size, 1));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(rq_type, 2));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(rq_type, RQ_OWN)); /* of 16 bytes, which misaligns the send queue */
	NO_CREATE(qp, BAD_PARAM, SET_QPC(log_rq_stride, 6));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(log_sq_size, LOG_ENTRIES + 2));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(reserved_at_420, 1));
	NO_CREATE(qp, BAD_PARAM, SET_QPC(dbr_addr, 4));
	NO_CREATE(qp, BAD_PARAM, bits_set(in, X_CREATE_QP_UMEM_OFFSET, 16));
	NO_CREATE(qp, BAD_RESOURCE, SET_QPC(cqn_rcv, 0));
	NO_CREATE(qp, BAD_RESOURCE, SET_QPC(rq_type, RQ_SHARED));
	prepare_qp(&q);
	CHECK(!mlx5dv_devx_obj_create(d.context, in, 64, out, 16) && refused_with(errno, FW_BAD_INPUT_LENGTH));
}

static void checks_paths(void)
{
	NO_MODIFY(rtr, SET_PATH(vhca_port_num, 0));
	NO_MODIFY(rtr, SET_PATH(src_addr_index, 4));
	if (!roce()) {
		NO_MODIFY(rtr, SET_PATH(udp_sport, 0xc000));
		return;
	}
	NO_MODIFY(rtr, SET_PATH(grh, 1));
	NO_MODIFY(rtr, SET_PATH(rlid, 1));
	NO_MODIFY(rtr, SET_PATH(hop_limit, 0));
	NO_MODIFY(rtr, SET_PATH(udp_sport, 0xbfff));
	NO_MODIFY(rtr, SET_PATH(src_addr_index, 2)); /* version 1 has no UDP port */
	NO_MODIFY(rtr, SET_PATH(src_addr_index, 1)); /* another family */
	NO_MODIFY(rtr, SET_PATH(rmac_47_32, 0); SET_PATH(rmac_31_0, 0));
	NO_MODIFY(rtr, SET_PATH(src_addr_index, 1); memset(AT(rst2init_qp_in, in, qpc.primary_address_path.rgid_rip), 0, 16));
}

static void checks_transitions(void)
{
	NO_MODIFY(init, SET_PATH(vhca_port_num, 2));
	NO_MODIFY(init, SET_PATH(pkey_index, 3));
	NO_MODIFY(init, SET_QPC(pm_state, 1));
	NO_MODIFY(init, SET_QPC(rae, 1));
	NO_MODIFY(init, OPTIONAL(OPT_RWE));
	to_init(&q);
	prepare_rts(&q);
	CHECK(refused_with(modify(&q), FW_BAD_QP_STATE));
	NO_MODIFY(rtr, SET_QPC(mtu, 0));
	NO_MODIFY(rtr, SET_QPC(log_msg_max, 0));
	NO_MODIFY(rtr, SET_QPC(log_msg_max, 31));
	NO_MODIFY(rtr, SET_QPC(log_rra_max, 5));
	NO_MODIFY(rtr, SET_QPC(reserved_at_3c0, 1));
	NO_MODIFY(rtr, OPTIONAL(OPT_RAE); SET_QPC(rae, 1));
	NO_MODIFY(rtr, OPTIONAL(OPT_RNR_TIMEOUT));
	NO_MODIFY(rtr, OPTIONAL(OPT_Q_KEY));
	checks_paths();
	prepare_rtr(&q);
	CHECK(!modify(&q));
	NO_MODIFY(rts, SET_QPC(log_sra_max, 5));
	NO_MODIFY(rts, OPTIONAL(OPT_PKEY_INDEX));
	prepare_rts(&q);
	CHECK(!modify(&q));
	NO_MODIFY(rts, prepare(MLX5_CMD_OP_RTS2RTS_QP, q.qpn); bits_set(in, X_MODIFY_QP_OPT_UDP_SPORT, 1));
}

static void checks_by_type(void)
{
	prepare_qp(&q);
	SET_QPC(st, MLX5_QPC_ST_UC);
	recreate_qp(&q);
	to_init(&q);
	NO_MODIFY(rtr, OPTIONAL(OPT_RRE));
	prepare_qp(&q);
	SET_QPC(st, MLX5_QPC_ST_UD);
	recreate_qp(&q);
	to_init(&q);
	NO_MODIFY(rtr, (void)0); /* a connected QP's message size */
	NO_MODIFY(rtr, SET_QPC(log_msg_max, 12); SET_QPC(mtu, IBV_MTU_1024));
	NO_MODIFY(rtr, SET_QPC(log_msg_max, 12); OPTIONAL(OPT_RWE));
	OPTIONAL(OPT_Q_KEY);
	CHECK(!modify(&q));
}

static void checks_entry_points(void)
{
	prepare_cq(&q);
	CHECK(general(&d) == EINVAL);
	SET(general_obj_in_cmd_hdr, in, vhca_tunnel_id, 1);
	CHECK(!create(&d) && errno == EINVAL);
	prepare(MLX5_CMD_OP_QUERY_HCA_CAP, 0);
	CHECK(!create(&d) && errno == EINVAL);
	prepare(MLX5_CMD_OP_QUERY_QP, q.qpn);
	CHECK(modify(&q) == EINVAL);
	prepare(MLX5_CMD_OP_2ERR_QP, q.qpn);
	CHECK(mlx5dv_devx_obj_query(q.qp, in, sizeof in, out, sizeof out) == EINVAL);
	prepare(MLX5_CMD_OP_2ERR_QP, q.cqn);
	CHECK(modify(&q) == EINVAL);
	prepare(MLX5_CMD_OP_DESTROY_QP, q.qpn);
	CHECK(general(&d) == EINVAL);
	prepare(MLX5_CMD_OP_CREATE_DCT, 0);
	CHECK(!create(&d) && refused_with(errno, FW_BAD_OP));
}

int main(void)
{
	d = open_device(0);
	q = open_direct(&d);
	checks_cqs();
	checks_rmps();
	checks_new_qps();
	checks_transitions();
	checks_by_type();
	checks_entry_points();
	close_direct(&q);
	close_device(&d);
	puts("firmware ok");
}
