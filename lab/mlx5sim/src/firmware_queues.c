/* Firmware commands for completion queues and shared receive queues. */
#include "firmware.h"

#define CQ_STATUS_OVERFLOW 9

enum fw_status fw_create_cq(struct command *c)
{
	const u8 *cqc = AT(create_cq_in, c->in, cq_context);
	struct span ring, record;
	uint32_t entries, entry_bytes;
	struct object *o;

	REQUIRE(GET(cqc, cqc, log_cq_size) <= LOG_MAX_CQ && GET(cqc, cqc, cqe_sz) <= 1, FW_BAD_PARAM);
	REQUIRE(!GET(cqc, cqc, log_page_size) && !GET(cqc, cqc, page_offset), FW_BAD_PARAM);
	REQUIRE(!GET(cqc, cqc, cqe_comp_en) && !GET(cqc, cqc, status), FW_BAD_PARAM);
	REQUIRE(!GET(cqc, cqc, cc) || !GET(cqc, cqc, log_cq_size), FW_BAD_PARAM);
	REQUIRE(!GET(cqc, cqc, reserved_at_e0) && !GET(cqc, cqc, reserved_at_180), FW_BAD_PARAM);
	REQUIRE(GET(cqc, cqc, c_eqn_or_apu_element) == DEVICE_EQN, FW_BAD_RESOURCE);
	REQUIRE(by_number(c->context, UAR, GET(cqc, cqc, uar_page)), FW_BAD_RESOURCE);
	entries = 1u << GET(cqc, cqc, log_cq_size);
	entry_bytes = 64 << GET(cqc, cqc, cqe_sz);
	ring = umem_span(c->context, bits_get(c->in, X_CREATE_CQ_UMEM_ID), bits_get(c->in, X_CREATE_CQ_UMEM_OFFSET),
			 (uint64_t)entries * entry_bytes);
	record = umem_span(c->context, bits_get(cqc, X_CQC_DBR_UMEM_ID), GET(cqc, cqc, dbr_addr), 8);
	REQUIRE(ring.address && record.address, FW_BAD_PARAM);
	REQUIRE(ring.address % entry_bytes == 0 && record.address % 8 == 0, FW_BAD_PARAM);
	REQUIRE(ring.umem->umem.writable, FW_BAD_PARAM);
	REQUIRE(c->object = o = object_new(c->context, CQ), FW_NO_RESOURCES);
	o->cq = (struct cq){ .ring = ring.address, .record = record.address, .entries = entries, .entry_bytes = entry_bytes,
			     .uar = GET(cqc, cqc, uar_page), .ignore_overrun = GET(cqc, cqc, oi), .channel = -1 };
	object_use(o, ring.umem);
	object_use(o, record.umem);
	cq_start(o);
	return FW_OK;
}

/* Reports a record as it was given: by its offset in a umem. */
static uint64_t record_offset(struct object *o, uint64_t record)
{
	for (int i = MAX_USES; i--;) {
		struct object *umem = by_handle(NULL, UMEM, o->uses[i]);

		if (umem)
			return record - umem->umem.address;
	}
	return 0;
}

static uint32_t record_value(struct object *o, uint64_t record)
{
	uint32_t value = 0;

	peek(o->pid, record, &value, sizeof value);
	return be32toh(value);
}

enum fw_status fw_query_cq(struct command *c)
{
	u8 *cqc = AT(query_cq_out, c->out, cq_context);
	struct cq *cq = &c->object->cq;

	REQUIRE(c->out_bytes >= BYTES(query_cq_out), FW_BAD_OUTPUT_LENGTH);
	SET(cqc, cqc, status, cq->overrun ? CQ_STATUS_OVERFLOW : 0);
	SET(cqc, cqc, cqe_sz, cq->entry_bytes == 128);
	SET(cqc, cqc, oi, cq->ignore_overrun);
	SET(cqc, cqc, log_cq_size, __builtin_ctz(cq->entries));
	SET(cqc, cqc, uar_page, cq->uar);
	SET(cqc, cqc, c_eqn_or_apu_element, DEVICE_EQN);
	SET(cqc, cqc, consumer_counter, record_value(c->object, cq->record));
	SET(cqc, cqc, producer_counter, cq->produced);
	SET(cqc, cqc, dbr_addr, record_offset(c->object, cq->record));
	return FW_OK;
}

enum fw_status fw_create_rmp(struct command *c)
{
	const u8 *wq = AT(create_rmp_in, c->in, ctx.wq);
	struct object *pd, *o;
	struct span ring, record;
	uint32_t entries, stride;

	REQUIRE(GET(create_rmp_in, c->in, ctx.state) == MLX5_RMPC_STATE_RDY, FW_BAD_PARAM);
	REQUIRE(!GET(create_rmp_in, c->in, ctx.basic_cyclic_rcv_wqe), FW_BAD_PARAM);
	REQUIRE(GET(wq, wq, wq_type) <= MLX5_WQ_TYPE_CYCLIC, FW_BAD_PARAM);
	REQUIRE(!GET(wq, wq, log_wq_pg_sz) && !GET(wq, wq, page_offset), FW_BAD_PARAM);
	REQUIRE(pd = by_number(c->context, PD, GET(wq, wq, pd)), FW_BAD_RESOURCE);
	entries = 1u << GET(wq, wq, log_wq_sz);
	stride = 1u << GET(wq, wq, log_wq_stride);
	REQUIRE(entries <= 1 << LOG_MAX_QUEUE && stride >= 32 && stride <= MAX_RECV_WQE_BYTES, FW_BAD_PARAM);
	ring = umem_span(c->context, bits_get(wq, X_WQ_UMEM_ID), bits_get(wq, X_WQ_UMEM_OFFSET), entries * stride);
	record = umem_span(c->context, bits_get(wq, X_WQ_DBR_UMEM_ID), GET(wq, wq, dbr_addr), 4);
	REQUIRE(ring.address && record.address, FW_BAD_PARAM);
	REQUIRE(ring.address % RING_ALIGNMENT == 0 && record.address % 4 == 0, FW_BAD_PARAM);
	REQUIRE(c->object = o = object_new(c->context, SRQ), FW_NO_RESOURCES);
	o->srq = (struct srq){ .ring = ring.address, .record = record.address, .entries = entries, .stride = stride,
			       .pdn = number_of(pd), .linked = GET(wq, wq, wq_type) == MLX5_WQ_TYPE_LINKED_LIST };
	object_use(o, pd);
	object_use(o, ring.umem);
	object_use(o, record.umem);
	return FW_OK;
}

enum fw_status fw_query_rmp(struct command *c)
{
	u8 *wq = AT(query_rmp_out, c->out, rmp_context.wq);
	struct srq *srq = &c->object->srq;

	REQUIRE(c->out_bytes >= BYTES(query_rmp_out), FW_BAD_OUTPUT_LENGTH);
	SET(query_rmp_out, c->out, rmp_context.state, MLX5_RMPC_STATE_RDY);
	SET(wq, wq, wq_type, srq->linked ? MLX5_WQ_TYPE_LINKED_LIST : MLX5_WQ_TYPE_CYCLIC);
	SET(wq, wq, pd, srq->pdn);
	SET(wq, wq, log_wq_sz, __builtin_ctz(srq->entries));
	SET(wq, wq, log_wq_stride, __builtin_ctz(srq->stride));
	SET(wq, wq, hw_counter, srq->done);
	SET(wq, wq, sw_counter, record_value(c->object, srq->record));
	SET(wq, wq, dbr_addr, record_offset(c->object, srq->record));
	return FW_OK;
}
