/* Receive work queues, and the tables and RSS QPs that spread frames over them. */
#include <infiniband/verbs.h>
#include <rdma/mlx5-abi.h>

#include "call.h"
#include "firmware.h"

static bool strides_fit(const struct mlx5_ib_create_wq *wq)
{
	return wq->single_stride_log_num_of_bytes >= LOG_MIN_STRIDE_BYTES && wq->single_stride_log_num_of_bytes <= LOG_MAX_STRIDE_BYTES &&
	       wq->single_wqe_log_num_of_strides >= LOG_MIN_STRIDES && wq->single_wqe_log_num_of_strides <= LOG_MAX_STRIDES;
}

int verbs_create_wq(struct call *c)
{
	struct object *pd = object_in(c, UVERBS_ATTR_CREATE_WQ_PD_HANDLE, PD), *o;
	struct object *cq = object_in(c, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, CQ);
	struct mlx5_ib_create_wq driver;
	u8 qpc[BYTES(qpc)] = {};

	INPUT(c, UVERBS_ATTR_UHW_IN, driver);
	if (!config.roce || scalar(c, UVERBS_ATTR_CREATE_WQ_FLAGS))
		return EOPNOTSUPP;
	if (!pd || !cq || !driver.rq_wqe_count || driver.rq_wqe_count > 1 << LOG_MAX_QUEUE ||
	    (driver.comp_mask & MLX5_IB_CREATE_WQ_STRIDING_RQ && !strides_fit(&driver)))
		return EINVAL;
	SET(qpc, qpc, st, ST_WORK_QUEUE);
	SET(qpc, qpc, pd, number_of(pd));
	SET(qpc, qpc, cqn_snd, number_of(cq));
	SET(qpc, qpc, cqn_rcv, number_of(cq));
	SET(qpc, qpc, no_sq, 1);
	SET(qpc, qpc, user_index, driver.user_index);
	SET(qpc, qpc, log_rq_size, log2_up(driver.rq_wqe_count));
	SET(qpc, qpc, log_rq_stride, driver.rq_wqe_shift - 4);
	if (qp_create(c->context, qpc, backing_of(driver.buf_addr, 1), backing_of(driver.db_addr, 1), &o) != FW_OK)
		return EINVAL;
	o->qp.striding = driver.comp_mask & MLX5_IB_CREATE_WQ_STRIDING_RQ;
	o->cookie = scalar(c, UVERBS_ATTR_CREATE_WQ_USER_HANDLE);
	OUTPUT(c, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, uint32_t, scalar(c, UVERBS_ATTR_CREATE_WQ_MAX_WR));
	OUTPUT(c, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, uint32_t, scalar(c, UVERBS_ATTR_CREATE_WQ_MAX_SGE));
	OUTPUT(c, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, uint32_t, number_of(o));
	OUTPUT(c, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_create_wq_resp, .response_length = sizeof(struct mlx5_ib_create_wq_resp));
	return output_id(c, UVERBS_ATTR_CREATE_WQ_HANDLE, handle_of(o));
}

int verbs_modify_wq(struct call *c)
{
	struct ib_uverbs_ex_modify_wq m;
	struct object *o;

	INPUT(c, UVERBS_ATTR_CORE_IN, m);
	if (!(o = by_handle(c->context, QP, m.wq_handle)) || QPC(o, st) != ST_WORK_QUEUE || !m.attr_mask)
		return EINVAL;
	if (m.attr_mask & IBV_WQ_ATTR_FLAGS && m.flags_mask)
		return EOPNOTSUPP;
	if (!(m.attr_mask & IBV_WQ_ATTR_STATE))
		return 0;
	if (m.wq_state == IBV_WQS_RDY && QPC(o, state) != MLX5_QPC_STATE_ERR)
		SET_QPC(o, state, MLX5_QPC_STATE_RTR);
	else if (m.wq_state == IBV_WQS_RESET || m.wq_state == IBV_WQS_ERR)
		qp_transition(o, m.wq_state == IBV_WQS_ERR ? MLX5_CMD_OP_2ERR_QP : MLX5_CMD_OP_2RST_QP, 0, NULL);
	else
		return EINVAL;
	return 0;
}

/* A table holds more objects than the use counts have room for. */
static bool in_a_table(struct object *wq)
{
	for (struct object *o = NULL; (o = object_next(o));)
		for (uint32_t i = 0; o->kind == WQ_TABLE && i < o->table.count; i++)
			if (o->table.handles[i] == handle_of(wq))
				return true;
	return false;
}

int verbs_destroy_wq(struct call *c)
{
	struct object *o = object_in(c, UVERBS_ATTR_DESTROY_WQ_HANDLE, QP);

	if (o && in_a_table(o))
		return EBUSY;
	if (o)
		OUTPUT(c, UVERBS_ATTR_DESTROY_WQ_RESP, uint32_t, events_withdraw(o));
	return object_destroy(o);
}

int verbs_create_wq_table(struct call *c)
{
	struct { uint32_t comp_mask, log_size, handles[MAX_TABLE_WQS]; } r;
	struct object *o;

	INPUT(c, UVERBS_ATTR_CORE_IN, r);
	if (r.log_size > log2_up(MAX_TABLE_WQS))
		return EINVAL;
	for (uint32_t i = 0; i < 1u << r.log_size; i++) {
		if (!(o = by_handle(c->context, QP, r.handles[i])) || QPC(o, st) != ST_WORK_QUEUE)
			return EINVAL;
		if (o->qp.striding) /* the model cannot place frames in strides */
			return EOPNOTSUPP;
	}
	if (!(o = object_new(c->context, WQ_TABLE)))
		return ENOMEM;
	o->table.count = 1u << r.log_size;
	memcpy(o->table.handles, r.handles, sizeof r.handles);
	return OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_ex_create_rwq_ind_table_resp,
		      .response_length = sizeof(struct ib_uverbs_ex_create_rwq_ind_table_resp),
		      .ind_tbl_handle = handle_of(o), .ind_tbl_num = number_of(o));
}

int verbs_create_rss_qp(struct call *c)
{
	struct object *table = object_in(c, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE, WQ_TABLE), *o;
	struct object *pd = object_in(c, UVERBS_ATTR_CREATE_QP_PD_HANDLE, PD);
	struct mlx5_ib_create_qp_rss driver;

	INPUT(c, UVERBS_ATTR_UHW_IN, driver);
	if (driver.rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ || driver.rx_hash_fields_mask & ~HASHED_FIELDS)
		return EOPNOTSUPP;
	if (!table || !pd || driver.rx_key_len != HASH_KEY_BYTES)
		return EINVAL;
	if (!(o = object_new(c->context, QP)))
		return ENOMEM;
	SET_QPC(o, st, ST_RSS);
	SET_QPC(o, no_sq, 1);
	SET_QPC(o, rq_type, RQ_NONE);
	o->qp.rss.table = handle_of(table);
	o->qp.rss.fields = driver.rx_hash_fields_mask;
	memcpy(o->qp.rss.key, driver.rx_hash_key, HASH_KEY_BYTES);
	object_use(o, pd);
	object_use(o, table);
	OUTPUT(c, UVERBS_ATTR_CREATE_QP_RESP_CAP, struct ib_uverbs_qp_cap, 0);
	OUTPUT(c, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, uint32_t, number_of(o));
	return output_id(c, UVERBS_ATTR_CREATE_QP_HANDLE, handle_of(o));
}
