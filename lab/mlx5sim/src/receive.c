/* The responder's side of a message: receive WQEs and their completions. */
#include <stdlib.h>

#include "transport.h"

enum { PACKET_GRH, PACKET_IPV6, PACKET_IPV4 };

struct receive {
	uint8_t wqe[MAX_RECV_WQE_BYTES], *first, *end;
	uint32_t pdn;
	uint16_t index;
};

uint64_t capacity(const uint8_t *first, const uint8_t *end)
{
	uint64_t total = 0;

	for (const struct mlx5_wqe_data_seg *s = (void *)first; (uint8_t *)s < end && be32toh(s->lkey) != MLX5_INVALID_LKEY; s++)
		total += segment_length(s);
	return total;
}

int scatter(uint32_t pdn, const uint8_t *first, const uint8_t *end, uint8_t *data, uint64_t length)
{
	if (length > capacity(first, end))
		return SYNDROME(LOCAL_LENGTH_ERR);
	for (const struct mlx5_wqe_data_seg *s = (void *)first; length; s++) {
		uint64_t part = length < segment_length(s) ? length : segment_length(s);

		if (!dma(pdn, be32toh(s->lkey), be64toh(s->addr), data, part, LOCAL_WRITE))
			return SYNDROME(LOCAL_PROT_ERR);
		data += part;
		length -= part;
	}
	return DONE;
}

static bool posted(pid_t pid, uint64_t record, uint16_t done)
{
	uint32_t counter;

	return peek(pid, record, &counter, sizeof counter) && (uint16_t)be32toh(counter) != done;
}

static bool take_receive(struct object *qp, struct receive *w)
{
	if (QPC(qp, rq_type) == RQ_SHARED) {
		struct srq *s = &by_number(NULL, SRQ, QPC(qp, srqn_rmpn_xrqn))->srq;

		if (!posted(qp->pid, s->record, s->done) ||
		    !peek(qp->pid, s->ring + (s->head & (s->entries - 1)) * s->stride, w->wqe, s->stride))
			return false;
		w->first = w->wqe + sizeof(struct mlx5_wqe_srq_next_seg);
		w->end = w->wqe + s->stride;
		w->pdn = s->pdn;
		w->index = s->head;
		s->head = s->linked ? bits_get(w->wqe, 8 * offsetof(struct mlx5_wqe_srq_next_seg, next_wqe_index), 16) : s->head + 1u;
		s->done++;
	} else {
		unsigned stride = SEGMENT << QPC(qp, log_rq_stride), slot = qp->qp.rq_done & ((1 << QPC(qp, log_rq_size)) - 1);

		if (QPC(qp, rq_type) != RQ_OWN || !posted(qp->pid, qp->qp.record, qp->qp.rq_done) ||
		    !peek(qp->pid, qp->qp.rq + slot * stride, w->wqe, stride))
			return false;
		w->first = w->wqe;
		w->end = w->wqe + stride;
		w->pdn = QPC(qp, pd);
		w->index = qp->qp.rq_done++;
	}
	return true;
}

/* Puts the 40 bytes that every UD receive starts with in front of the payload. */
static bool prepend_grh(struct request *r, bool global)
{
	uint8_t *message = calloc(1, GRH_BYTES + r->length);

	if (!message)
		return false;
	if (global)
		write_grh(message, r->qp->function, &r->to, r->length);
	if (r->length)
		memcpy(message + GRH_BYTES, r->payload, r->length);
	free(r->payload);
	r->payload = message;
	r->length += GRH_BYTES;
	return true;
}

/* On RoCE, the CQE's service level field says what kind of packet came. */
static unsigned level_or_packet_type(const struct address *a)
{
	if (!config.roce)
		return a->sl;
	return !is_roce_v2(a->source_index) ? PACKET_GRH : is_ipv4(&a->gid) ? PACKET_IPV4 : PACKET_IPV6;
}

/* Consumes a receive WQE for a SEND or for a WRITE with immediate data. */
int deliver(struct request *r, struct object *peer)
{
	unsigned kind = r->opcode == MLX5_OPCODE_SEND ? MLX5_CQE_RESP_SEND :
			r->opcode == MLX5_OPCODE_SEND_IMM ? MLX5_CQE_RESP_SEND_IMM :
			r->opcode == MLX5_OPCODE_SEND_INVAL ? MLX5_CQE_RESP_SEND_INV : MLX5_CQE_RESP_WR_IMM;
	bool datagram = QPC(peer, st) == MLX5_QPC_ST_UD, global = datagram && (config.roce || r->to.grh);
	struct mlx5_cqe64 cqe = {};
	struct receive w;
	int syndrome = DONE;

	if (!take_receive(peer, &w))
		return NOT_READY;
	if (datagram && !prepend_grh(r, global))
		return SYNDROME(LOCAL_QP_OP_ERR);
	cqe.slid = htobe16(config.roce ? r->to.udp_port : lid_of(r->qp->function));
	cqe.flags_rqpn = htobe32(global << 28 | level_or_packet_type(&r->to) << 24 | number_of(r->qp));
	cqe.byte_cnt = htobe32(r->length);
	cqe.imm_inval_pkey = kind == MLX5_CQE_RESP_SEND ? 0 : r->ctrl->imm;
	cqe.op_own = r->ctrl->fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
	if (kind != MLX5_CQE_RESP_WR_IMM) {
		if (QPC(peer, cs_res) && r->length && r->length <= 32 && r->length <= capacity(w.first, w.end)) {
			memcpy(&cqe, r->payload, r->length); /* scatter to CQE: the buffer stays untouched */
			cqe.op_own |= MLX5_INLINE_SCATTER_32;
		} else {
			syndrome = scatter(w.pdn, w.first, w.end, r->payload, r->length);
		}
	}
	if (!syndrome && kind == MLX5_CQE_RESP_SEND_INV && !invalidate_key(QPC(peer, pd), be32toh(r->ctrl->imm)))
		syndrome = SYNDROME(LOCAL_PROT_ERR);
	complete(peer, &cqe, kind, 0, w.index, syndrome);
	return !syndrome ? DONE : syndrome == SYNDROME(LOCAL_LENGTH_ERR) ? SYNDROME(REMOTE_INVAL_REQ_ERR) : SYNDROME(REMOTE_OP_ERR);
}

/* A frame that finds no receive WQE is lost. */
void deliver_frame(struct object *qp, uint8_t *frame, size_t length, uint32_t tag)
{
	struct mlx5_cqe64 cqe = { .byte_cnt = htobe32(length), .sop_drop_qpn = htobe32(tag) };
	struct receive w;

	if ((QPC(qp, state) != MLX5_QPC_STATE_RTR && QPC(qp, state) != MLX5_QPC_STATE_RTS) || !take_receive(qp, &w))
		return;
	complete(qp, &cqe, MLX5_CQE_RESP_SEND, 0, w.index, scatter(w.pdn, w.first, w.end, frame, length));
	engine_nudge(qp->pid);
}

unsigned flush_receives(struct object *qp)
{
	unsigned count = 0;
	struct receive w;

	if (QPC(qp, rq_type) != RQ_OWN || (uint16_t)own_record(qp->qp.record) == qp->qp.rq_done)
		return 0;
	for (; take_receive(qp, &w); count++)
		complete(qp, &(struct mlx5_cqe64){}, MLX5_CQE_RESP_SEND, 0, w.index, SYNDROME(WR_FLUSH_ERR));
	return count;
}
