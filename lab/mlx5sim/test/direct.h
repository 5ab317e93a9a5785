/* A CQ and a QP made by firmware commands, with hand-written WQEs and directly polled CQEs. */
#ifndef DIRECT_H
#define DIRECT_H

#include "harness.h"
#include "ifc.h"

#define LOG_ENTRIES 4
#define ENTRIES (1 << LOG_ENTRIES)
#define SYNDROME(name) MLX5_CQE_SYNDROME_##name
#define SET_QPC(f, v) SET(rst2init_qp_in, in, qpc.f, v)
#define SET_PATH(f, v) SET_QPC(primary_address_path.f, v)

struct rings {
	struct mlx5_cqe64 cqes[ENTRIES];
	struct wqe { struct mlx5_wqe_ctrl_seg ctrl; struct mlx5_wqe_data_seg segments[3]; } wqes[ENTRIES];
	_Alignas(64) struct mlx5_wqe_srq_next_seg shared[2 * ENTRIES];
	_Alignas(64) uint32_t cq_record[2];
	_Alignas(64) uint32_t qp_record[2];
	_Alignas(64) uint32_t rmp_record[2];
};

struct direct {
	struct device *device;
	struct rings *rings;
	struct mlx5dv_devx_umem *umem;
	struct mlx5dv_devx_uar *uar;
	struct mlx5dv_devx_obj *cq, *qp;
	uint32_t cqn, qpn, posted, polled;
};

/* Each prepare_ function leaves a valid command here, which a test may then spoil. */
static u8 in[512], out[8192];

static inline void prepare(unsigned opcode, uint32_t number)
{
	memset(in, 0, sizeof in);
	SET(rst2init_qp_in, in, opcode, opcode);
	SET(rst2init_qp_in, in, qpn, number);
}

static inline struct mlx5dv_devx_obj *create(struct device *d)
{
	return mlx5dv_devx_obj_create(d->context, in, sizeof in, out, sizeof out);
}

static inline int general(struct device *d)
{
	return mlx5dv_devx_general_cmd(d->context, in, sizeof in, out, sizeof out);
}

static inline int modify(struct direct *q)
{
	return mlx5dv_devx_obj_modify(q->qp, in, sizeof in, out, BYTES(rst2init_qp_out));
}

static inline uint32_t created_number(void)
{
	return GET(create_qp_out, out, qpn);
}

static inline bool refused_with(int error, enum fw_status status)
{
	return error == EREMOTEIO && GET(create_qp_out, out, status) == status && GET(create_qp_out, out, syndrome);
}

static inline void prepare_cq(struct direct *q)
{
	u8 *cqc = AT(create_cq_in, in, cq_context);
	uint32_t eqn;

	CHECK(!mlx5dv_devx_query_eqn(q->device->context, 0, &eqn));
	prepare(MLX5_CMD_OP_CREATE_CQ, 0);
	SET(cqc, cqc, log_cq_size, LOG_ENTRIES);
	SET(cqc, cqc, uar_page, q->uar->page_id);
	SET(cqc, cqc, c_eqn_or_apu_element, eqn);
	SET(cqc, cqc, dbr_addr, offsetof(struct rings, cq_record));
	bits_set(cqc, X_CQC_DBR_UMEM_ID, q->umem->umem_id);
	bits_set(in, X_CREATE_CQ_UMEM_ID, q->umem->umem_id);
}

static inline void prepare_qp(struct direct *q)
{
	prepare(MLX5_CMD_OP_CREATE_QP, 0);
	SET_QPC(st, MLX5_QPC_ST_RC);
	SET_QPC(pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	SET_QPC(ts_format, TS_DEFAULT);
	SET_QPC(pd, q->device->pdn);
	SET_QPC(uar_page, q->uar->page_id);
	SET_QPC(cqn_snd, q->cqn);
	SET_QPC(cqn_rcv, q->cqn);
	SET_QPC(log_sq_size, LOG_ENTRIES);
	SET_QPC(rq_type, RQ_NONE);
	SET_QPC(dbr_addr, offsetof(struct rings, qp_record));
	bits_set(AT(create_qp_in, in, qpc), X_QPC_DBR_UMEM_ID, q->umem->umem_id);
	bits_set(in, X_CREATE_QP_UMEM_ID, q->umem->umem_id);
	bits_set(in, X_CREATE_QP_UMEM_OFFSET, offsetof(struct rings, wqes));
}

static inline void prepare_rmp(struct direct *q)
{
	u8 *wq = AT(create_rmp_in, in, ctx.wq);

	prepare(MLX5_CMD_OP_CREATE_RMP, 0);
	SET(create_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	SET(wq, wq, pd, q->device->pdn);
	SET(wq, wq, log_wq_sz, LOG_ENTRIES);
	SET(wq, wq, log_wq_stride, 5);
	SET(wq, wq, dbr_addr, offsetof(struct rings, rmp_record));
	bits_set(wq, X_WQ_DBR_UMEM_ID, q->umem->umem_id);
	bits_set(wq, X_WQ_UMEM_ID, q->umem->umem_id);
	bits_set(wq, X_WQ_UMEM_OFFSET, offsetof(struct rings, shared));
}

static inline void prepare_init(struct direct *q)
{
	prepare(MLX5_CMD_OP_RST2INIT_QP, q->qpn);
	SET_QPC(pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	SET_PATH(vhca_port_num, 1);
	SET_QPC(rwe, 1);
}

static inline void prepare_mmo(struct direct *q)
{
	prepare(MLX5_CMD_OP_INIT2INIT_QP, q->qpn);
	bits_set(in, X_MODIFY_QP_HAS_EXT, 1);
	bits_set(in, X_MODIFY_QP_OPT_MMO, 1);
	bits_set(in, X_MODIFY_QP_EXT_MMO, 1);
}

/* Connects the QP to itself, with the address that an AH resolves. */
static inline void prepare_rtr(struct direct *q)
{
	struct ibv_ah_attr address = address_of(q->device, default_gid_index());
	struct ibv_ah *ah = ibv_create_ah(q->device->pd, &address);
	struct mlx5dv_ah dv = {};

	CHECK(ah && !mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { ah, &dv } }, MLX5DV_OBJ_AH));
	prepare(MLX5_CMD_OP_INIT2RTR_QP, q->qpn);
	SET_QPC(mtu, IBV_MTU_4096);
	SET_QPC(log_msg_max, 30);
	SET_QPC(remote_qpn, q->qpn);
	SET_PATH(vhca_port_num, 1);
	SET_PATH(grh, !roce());
	SET_PATH(rlid, address.dlid);
	SET_PATH(src_addr_index, address.grh.sgid_index);
	SET_PATH(hop_limit, dv.av->hop_limit);
	SET_PATH(udp_sport, roce() ? be16toh(dv.av->rlid) : 0);
	memcpy(AT(rst2init_qp_in, in, qpc.primary_address_path.rgid_rip), dv.av->rgid, sizeof dv.av->rgid);
	memcpy(AT(rst2init_qp_in, in, qpc.primary_address_path.rmac_47_32), dv.av->rmac, sizeof dv.av->rmac);
	CHECK(!ibv_destroy_ah(ah));
}

static inline void prepare_rts(struct direct *q)
{
	prepare(MLX5_CMD_OP_RTR2RTS_QP, q->qpn);
	SET_PATH(ack_timeout, 1);
}

static inline void to_init(struct direct *q)
{
	prepare(MLX5_CMD_OP_2RST_QP, q->qpn);
	CHECK(!modify(q));
	q->posted = q->rings->qp_record[MLX5_SND_DBR] = 0;
	prepare_init(q);
	CHECK(!modify(q));
}

static inline void bring_up(struct direct *q, bool mmo)
{
	to_init(q);
	prepare_mmo(q);
	CHECK(!mmo || !modify(q));
	prepare_rtr(q);
	CHECK(!modify(q));
	prepare_rts(q);
	CHECK(!modify(q));
}

/* Replaces the QP with the one that the prepared command makes. */
static inline void recreate_qp(struct direct *q)
{
	CHECK(!q->qp || !mlx5dv_devx_obj_destroy(q->qp));
	CHECK(q->qp = create(q->device));
	q->qpn = created_number();
}

/* The umem covers the same bytes as rings, possibly under another name. */
static inline struct direct open_direct_in(struct device *d, struct rings *rings, struct mlx5dv_devx_umem *umem)
{
	struct direct q = { .device = d, .rings = rings, .umem = umem };

	CHECK(umem && (q.uar = mlx5dv_devx_alloc_uar(d->context, MLX5DV_UAR_ALLOC_TYPE_NC)));
	memset(rings->cqes, 0xff, sizeof rings->cqes);
	prepare_cq(&q);
	CHECK(q.cq = create(d));
	q.cqn = created_number();
	prepare_qp(&q);
	recreate_qp(&q);
	return q;
}

static inline struct direct open_direct(struct device *d)
{
	struct rings *rings = pages(sizeof *rings);

	return open_direct_in(d, rings, mlx5dv_devx_umem_reg(d->context, rings, sizeof *rings, IBV_ACCESS_LOCAL_WRITE));
}

static inline void close_direct(struct direct *q)
{
	CHECK(!mlx5dv_devx_obj_destroy(q->qp) && !mlx5dv_devx_obj_destroy(q->cq) && !mlx5dv_devx_umem_dereg(q->umem));
	mlx5dv_devx_free_uar(q->uar);
}

/* Returns the doorbell value. */
static inline uint64_t post(struct direct *q, unsigned opcode, unsigned opmod, const void *segments, unsigned count)
{
	struct wqe *wqe = &q->rings->wqes[q->posted % ENTRIES];

	mlx5dv_set_ctrl_seg(&wqe->ctrl, q->posted, opcode, opmod, q->qpn, MLX5_WQE_CTRL_CQ_UPDATE, 1 + count, 0, 0);
	if (count)
		memcpy(wqe->segments, segments, 16 * count);
	__atomic_store_n(&q->rings->qp_record[MLX5_SND_DBR], htobe32(++q->posted), __ATOMIC_RELEASE);
	return *(uint64_t *)wqe;
}

static inline void ring(struct direct *q, uint64_t value)
{
	__atomic_store_n((uint64_t *)q->uar->reg_addr, value, __ATOMIC_SEQ_CST);
}

static inline uint64_t post_write(struct direct *q, uint32_t rkey)
{
	struct { struct mlx5_wqe_raddr_seg to; struct mlx5_wqe_data_seg from; } write = {
		.to = { htobe64((uintptr_t)q->device->memory[1]), htobe32(rkey), 0 } };

	mlx5dv_set_data_seg(&write.from, 64, q->device->mr->lkey, (uintptr_t)q->device->memory[0]);
	return post(q, MLX5_OPCODE_RDMA_WRITE, 0, &write, 2);
}

/* The syndrome of the next CQE, if it is there already. */
static inline int poll_cqe(struct direct *q)
{
	struct mlx5_cqe64 *cqe = &q->rings->cqes[q->polled % ENTRIES];
	u8 op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	if (op_own >> 4 == MLX5_CQE_INVALID || (op_own & 1) != !!(q->polled & ENTRIES))
		return NO_COMPLETION;
	q->rings->cq_record[0] = htobe32(++q->polled);
	return op_own >> 4 == MLX5_CQE_REQ ? 0 : ((struct mlx5_err_cqe *)cqe)->syndrome;
}

static inline int await_cqe(struct direct *q)
{
	int syndrome;

	for (int tries = 0; (syndrome = poll_cqe(q)) == NO_COMPLETION; usleep(100))
		CHECK(++tries < 10 * PATIENCE_MILLIS);
	return syndrome;
}

static inline int write_once(struct direct *q)
{
	ring(q, post_write(q, q->device->mr->rkey));
	return await_cqe(q);
}

static inline int copy_once(struct direct *q, struct ibv_sge from, struct ibv_sge to)
{
	struct mlx5_wqe_data_seg segments[3];

	mlx5dv_set_data_seg(&segments[0], 0, q->device->mr->lkey, (uintptr_t)q->device->memory[3]);
	mlx5dv_set_data_seg(&segments[1], from.length, from.lkey, from.addr);
	mlx5dv_set_data_seg(&segments[2], to.length, to.lkey, to.addr);
	ring(q, post(q, MLX5_OPCODE_MMO, 1, segments, 3));
	return await_cqe(q);
}

#endif
