/* What each send WQE does. The sender's engine also acts for the responder, a whole message at a time. */
#include <net/ethernet.h>
#include <stdlib.h>

#include "frame.h"
#include "transport.h"

#define MMO_DMA 1

static void *take(struct request *r, size_t bytes)
{
	if (r->next + bytes > r->end)
		return NULL;
	r->next += bytes;
	return r->next - bytes;
}

static int gather(struct request *r)
{
	while (r->next < r->end) {
		struct mlx5_wqe_data_seg *s = (void *)r->next;
		bool is_inline = be32toh(s->byte_count) & MLX5_INLINE_SEG;
		uint64_t length = is_inline ? be32toh(s->byte_count) & 0x3ff : segment_length(s);
		uint8_t *grown;

		if (!take(r, is_inline ? (length + 4 + SEGMENT - 1) & -SEGMENT : SEGMENT))
			return SYNDROME(LOCAL_QP_OP_ERR);
		if (r->length + length > 1ull << QPC(r->qp, log_msg_max))
			return SYNDROME(LOCAL_LENGTH_ERR);
		if (!(grown = realloc(r->payload, r->length + length + 1)))
			return SYNDROME(LOCAL_QP_OP_ERR);
		r->payload = grown;
		if (is_inline)
			memcpy(grown + r->length, (uint8_t *)s + 4, length);
		else if (!dma(QPC(r->qp, pd), be32toh(s->lkey), be64toh(s->addr), grown + r->length, length, LOCAL_READ))
			return SYNDROME(LOCAL_PROT_ERR);
		r->length += length;
	}
	return DONE;
}

/* Two limited members of a partition cannot talk to each other. */
static bool partners(struct object *a, struct object *b)
{
	unsigned ours = pkey_of(a->function, QPC(a, primary_address_path.pkey_index));
	unsigned theirs = pkey_of(b->function, QPC(b, primary_address_path.pkey_index));

	return ours & ~FULL_MEMBER && !((ours ^ theirs) & ~FULL_MEMBER) && (ours | theirs) & FULL_MEMBER;
}

static bool receiving(struct object *peer, struct request *r)
{
	if (!peer || QPC(peer, st) != QPC(r->qp, st) || !reaches(&r->to, peer->function) || !partners(r->qp, peer) ||
	    (QPC(peer, state) != MLX5_QPC_STATE_RTR && QPC(peer, state) != MLX5_QPC_STATE_RTS))
		return false;
	engine_nudge(peer->pid);
	return true;
}

/* Whether a reliable responder expects this request, and its answer finds the way back. */
static bool acknowledges(struct object *peer, struct request *r)
{
	struct address back = address_of_path(peer->qp.qpc);
	uint8_t probe;

	return QPC(peer, remote_qpn) == number_of(r->qp) && QPC(peer, next_rcv_psn) == QPC(r->qp, next_send_psn) &&
	       reaches(&back, r->qp->function) && (!config.roce || back.source_index == r->to.source_index) &&
	       (peer->pid == r->qp->pid || peek(peer->pid, peer->qp.record, &probe, 1));
}

static int send_datagram(struct request *r)
{
	struct mlx5_wqe_av *av;
	struct object *peer;
	uint32_t qkey;
	int result;

	if (r->opcode != MLX5_OPCODE_SEND && r->opcode != MLX5_OPCODE_SEND_IMM)
		return SYNDROME(LOCAL_QP_OP_ERR);
	if (!(av = take(r, SEGMENT)) ||
	    (be32toh(av->dqp_dct) & MLX5_EXTENDED_UD_AV && !take(r, sizeof *av - SEGMENT)))
		return SYNDROME(LOCAL_QP_OP_ERR);
	r->to = address_of_vector(av);
	if (address_fault(&r->to)) {
		trace("bad address vector: %s", address_fault(&r->to));
		return SYNDROME(LOCAL_QP_OP_ERR);
	}
	if ((result = gather(r)))
		return result;
	peer = by_number(NULL, QP, be32toh(av->dqp_dct) & 0xffffff);
	qkey = be32toh(av->key.qkey.qkey);
	if (receiving(peer, r) && QPC(peer, q_key) == (qkey >> 31 ? QPC(r->qp, q_key) : qkey))
		deliver(r, peer);
	return DONE;
}

/* An Ethernet segment, which may hold the first bytes of the frame, then the rest. */
static int send_frame(struct request *r)
{
	const size_t fixed = offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start);
	struct mlx5_wqe_eth_seg *eth = take(r, SEGMENT);
	int result;

	if (r->opcode != MLX5_OPCODE_SEND || !eth)
		return SYNDROME(LOCAL_QP_OP_ERR);
	r->length = be16toh(eth->inline_hdr_sz);
	if (!take(r, (fixed + r->length - 1) & -SEGMENT) || !(r->payload = malloc(r->length + 1)))
		return SYNDROME(LOCAL_QP_OP_ERR);
	memcpy(r->payload, (uint8_t *)eth + fixed, r->length);
	if ((result = gather(r)))
		return result;
	if (r->length < ETH_HLEN)
		return SYNDROME(LOCAL_LENGTH_ERR);
	steer(r->qp->function, r->payload, r->length);
	return DONE;
}

static bool remote(struct object *peer, struct mlx5_wqe_raddr_seg *at, void *data, uint64_t length, enum right right)
{
	return dma(QPC(peer, pd), be32toh(at->rkey), be64toh(at->raddr), data, length, right);
}

static void land_write(struct object *qp)
{
	if (qp->qp.late.held)
		dma(QPC(qp, pd), qp->qp.late.key, qp->qp.late.iova, &qp->qp.late.byte, 1, REMOTE_WRITE);
	qp->qp.late.held = false;
}

/* An acknowledgement says only that the adapter has the bytes. The last one stays there until more work comes. */
static void hold_last_byte(struct request *r, struct object *peer, struct mlx5_wqe_raddr_seg *at)
{
	uint8_t *last = r->payload + r->length - 1;

	peer->qp.late.byte = *last;
	peer->qp.late.key = be32toh(at->rkey);
	peer->qp.late.iova = be64toh(at->raddr) + r->length - 1;
	peer->qp.late.held = dma(QPC(peer, pd), peer->qp.late.key, peer->qp.late.iova, last, 1, LOCAL_READ);
}

static int write_remote(struct request *r, struct object *peer, struct mlx5_wqe_raddr_seg *at)
{
	if (with(LATE_WRITES) && r->opcode == MLX5_OPCODE_RDMA_WRITE && r->length)
		hold_last_byte(r, peer, at);
	if (!QPC(peer, rwe))
		return SYNDROME(REMOTE_INVAL_REQ_ERR);
	if (!remote(peer, at, r->payload, r->length, REMOTE_WRITE))
		return SYNDROME(REMOTE_ACCESS_ERR);
	return r->opcode == MLX5_OPCODE_RDMA_WRITE_IMM ? deliver(r, peer) : DONE;
}

static int read_remote(struct request *r, struct object *peer, struct mlx5_wqe_raddr_seg *at)
{
	r->length = capacity(r->next, r->end);
	if (r->length > 1ull << QPC(r->qp, log_msg_max) || !(r->payload = malloc(r->length + 1)))
		return SYNDROME(LOCAL_LENGTH_ERR);
	if (!QPC(peer, rre))
		return SYNDROME(REMOTE_INVAL_REQ_ERR);
	if (!remote(peer, at, r->payload, r->length, REMOTE_READ))
		return SYNDROME(REMOTE_ACCESS_ERR);
	return scatter(QPC(r->qp, pd), r->next, r->end, r->payload, r->length);
}

/* Atomic against other requests, since the state lock is held; not against the CPU. */
static int atomic_remote(struct request *r, struct object *peer, struct mlx5_wqe_raddr_seg *at)
{
	struct mlx5_wqe_atomic_seg *operands = take(r, SEGMENT);
	uint64_t before, after;

	if (!operands)
		return SYNDROME(LOCAL_QP_OP_ERR);
	if (!QPC(peer, rae) || be64toh(at->raddr) % 8)
		return SYNDROME(REMOTE_INVAL_REQ_ERR);
	if (!remote(peer, at, &before, 8, REMOTE_ATOMIC))
		return SYNDROME(REMOTE_ACCESS_ERR);
	after = r->opcode == MLX5_OPCODE_ATOMIC_FA ? before + be64toh(operands->swap_add) :
		before == be64toh(operands->compare) ? be64toh(operands->swap_add) : before;
	if (after != before && !remote(peer, at, &after, 8, REMOTE_ATOMIC | LOCAL_WRITE))
		return SYNDROME(REMOTE_ACCESS_ERR);
	r->length = 8;
	return scatter(QPC(r->qp, pd), r->next, r->end, (uint8_t *)&before, 8);
}

static int send_connected(struct request *r)
{
	struct object *qp = r->qp, *peer = by_number(NULL, QP, QPC(qp, remote_qpn));
	bool reliable = QPC(qp, st) == MLX5_QPC_ST_RC;
	bool sends = r->opcode == MLX5_OPCODE_SEND || r->opcode == MLX5_OPCODE_SEND_IMM ||
		     (reliable && r->opcode == MLX5_OPCODE_SEND_INVAL);
	bool writes = r->opcode == MLX5_OPCODE_RDMA_WRITE || r->opcode == MLX5_OPCODE_RDMA_WRITE_IMM;
	bool reads = r->opcode == MLX5_OPCODE_RDMA_READ;
	bool atomic = r->opcode == MLX5_OPCODE_ATOMIC_CS || r->opcode == MLX5_OPCODE_ATOMIC_FA;
	struct mlx5_wqe_raddr_seg *at = NULL;
	uint64_t mtu = 128 << QPC(qp, mtu), psn, carried;
	int result;

	if (!(sends || writes || (reliable && (reads || atomic))) || (!sends && !(at = take(r, SEGMENT))))
		return SYNDROME(LOCAL_QP_OP_ERR);
	if ((sends || writes) && (result = gather(r)))
		return result;
	r->to = address_of_path(qp->qp.qpc);
	if (!receiving(peer, r))
		return reliable ? NO_ANSWER : DONE;
	if (reliable && !acknowledges(peer, r))
		return NO_ANSWER;
	carried = reads ? capacity(r->next, r->end) : r->length;
	if (with(SMALL_SWITCH) && mtu > SMALL_SWITCH_MTU && carried > SMALL_SWITCH_MTU)
		return reliable ? NO_ANSWER : DONE;
	if (carried || !reads) /* an empty read never crosses the bus */
		land_write(peer);
	result = sends ? deliver(r, peer) : writes ? write_remote(r, peer, at) :
		 reads ? read_remote(r, peer, at) : atomic_remote(r, peer, at);
	if (!reliable)
		return DONE;
	if (result == DONE) {
		psn = QPC(qp, next_send_psn) + ((r->length + mtu - 1) / mtu ?: 1);
		SET_QPC(qp, next_send_psn, psn);
		SET_QPC(peer, next_rcv_psn, psn);
	} else if (QPC(peer, state) != MLX5_QPC_STATE_ERR && /* else a receive CQE has told the responder */
		   (result == SYNDROME(REMOTE_ACCESS_ERR) || result == SYNDROME(REMOTE_INVAL_REQ_ERR))) {
		event_raise(peer, result == SYNDROME(REMOTE_ACCESS_ERR) ? EVENT_ACCESS_ERROR : EVENT_INVALID_REQUEST);
		qp_fail(peer);
	}
	return result;
}

/* MMO DMA: a metadata segment that names a writable scratch buffer, then source, then destination. */
static int copy_memory(struct request *r)
{
	struct mlx5_wqe_data_seg *s = take(r, 3 * SEGMENT);
	uint32_t pdn = QPC(r->qp, pd);
	uint8_t scratch[64] = {};

	if (!s || r->next != r->end || !r->qp->qp.mmo || be32toh(r->ctrl->opmod_idx_opcode) >> 24 != MMO_DMA)
		return SYNDROME(LOCAL_QP_OP_ERR);
	r->length = segment_length(&s[1]);
	if (r->length != segment_length(&s[2]) || (config.log_mmo_max && r->length > 1ull << config.log_mmo_max))
		return SYNDROME(LOCAL_LENGTH_ERR);
	if (!(r->payload = malloc(r->length)))
		return SYNDROME(LOCAL_QP_OP_ERR);
	if (!dma(pdn, be32toh(s[0].lkey), be64toh(s[0].addr), scratch, sizeof scratch, LOCAL_WRITE) ||
	    !dma(pdn, be32toh(s[1].lkey), be64toh(s[1].addr), r->payload, r->length, LOCAL_READ))
		return SYNDROME(LOCAL_PROT_ERR);
	return scatter(pdn, (uint8_t *)&s[2], (uint8_t *)&s[3], r->payload, r->length);
}

int execute(struct request *r)
{
	struct object *qp = r->qp;

	if (QPC(qp, state) == MLX5_QPC_STATE_ERR)
		return SYNDROME(WR_FLUSH_ERR);
	if (r->next > r->end || be32toh(r->ctrl->qpn_ds) >> 8 != number_of(qp) ||
	    (uint16_t)(be32toh(r->ctrl->opmod_idx_opcode) >> 8) != qp->qp.sq_done)
		return SYNDROME(LOCAL_QP_OP_ERR);
	if (r->opcode == MLX5_OPCODE_NOP)
		return DONE;
	if (QPC(qp, st) == ST_RAW_PACKET)
		return send_frame(r);
	if (r->opcode == MLX5_OPCODE_UMR)
		return update_key(QPC(qp, pd), be32toh(r->ctrl->imm), r->next, r->end) ? DONE : SYNDROME(MW_BIND_ERR);
	if (r->opcode == MLX5_OPCODE_MMO)
		return copy_memory(r);
	return QPC(qp, st) == MLX5_QPC_ST_UD ? send_datagram(r) : send_connected(r);
}
