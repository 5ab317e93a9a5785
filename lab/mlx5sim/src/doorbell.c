/*
 * This process's UAR pages and the queues behind them. A register is plain memory here, so one store
 * can hide another. A valid doorbell therefore makes the model read the record of every queue on its page.
 */
#include <infiniband/mlx5dv.h>
#include <pthread.h>

#include "sim.h"

#define BLUEFLAME_START 0x800
#define BLUEFLAME_HALF (BF_REGISTER_BYTES / 2)
#define MAX_WQE_BLOCKS (MAX_WQE_BYTES / MLX5_SEND_WQE_BB)

struct watch_list watched_queues; /* and contexts, which also have events */
static struct watch_list uars;
static pthread_mutex_t uars_lock = PTHREAD_MUTEX_INITIALIZER; /* lets an idle engine poll without the state lock */

static struct watch_list *list_of(struct object *o)
{
	return o->kind == UAR ? &uars : &watched_queues;
}

void watch(struct object *o)
{
	struct watch_list *list = list_of(o);

	pthread_mutex_lock(&uars_lock);
	list->objects[list->count++] = o;
	pthread_mutex_unlock(&uars_lock);
}

void unwatch(struct object *o)
{
	struct watch_list *list = list_of(o);

	pthread_mutex_lock(&uars_lock);
	for (unsigned i = 0; i < list->count; i++)
		if (list->objects[i] == o)
			list->objects[i] = list->objects[--list->count];
	pthread_mutex_unlock(&uars_lock);
}

/* For the child of a fork, which owns none of these. */
void unwatch_all(void)
{
	uars.count = watched_queues.count = 0;
	pthread_mutex_init(&uars_lock, NULL);
}

static uint64_t *register_at(struct object *uar, unsigned offset)
{
	return (uint64_t *)((uint8_t *)uar->mapping.start + offset);
}

static bool stored(struct object *uar, unsigned offset)
{
	return __atomic_load_n(register_at(uar, offset), __ATOMIC_RELAXED);
}

static uint64_t take(struct object *uar, unsigned offset)
{
	return stored(uar, offset) ? be64toh(__atomic_exchange_n(register_at(uar, offset), 0, __ATOMIC_SEQ_CST)) : 0;
}

bool doorbells_rung(void)
{
	bool rung = false;

	pthread_mutex_lock(&uars_lock);
	for (unsigned i = 0; i < uars.count && !rung; i++) {
		rung = stored(uars.objects[i], MLX5_CQ_DOORBELL);
		for (unsigned at = BLUEFLAME_START; at < UAR_BYTES; at += BLUEFLAME_HALF)
			rung |= stored(uars.objects[i], at);
	}
	pthread_mutex_unlock(&uars_lock);
	return rung;
}

/* A send doorbell is the first eight bytes of a WQE that the record already covers. */
static const char *send_doorbell_fault(struct object *uar, uint64_t value)
{
	struct object *qp = by_number(NULL, QP, (uint32_t)value >> 8);
	uint16_t index = value >> 40, posted;
	uint64_t in_ring;

	if (!qp || QPC(qp, no_sq) || QPC(qp, uar_page) != number_of(uar))
		return "names no send queue of this UAR";
	if (QPC(qp, state) == MLX5_QPC_STATE_RST)
		return NULL;
	posted = own_record(qp->qp.record + 4);
	if ((uint16_t)(index - posted) < MAX_WQE_BLOCKS)
		return "is ahead of the doorbell record";
	if ((uint16_t)(index - qp->qp.sq_done) >= (uint16_t)(posted - qp->qp.sq_done))
		return NULL; /* already executed, so the slot may hold something else by now */
	if (peek(qp->pid, qp->qp.sq + (index & ((1 << QPC(qp, log_sq_size)) - 1)) * MLX5_SEND_WQE_BB, &in_ring, sizeof in_ring) &&
	    be64toh(in_ring) != value)
		return "differs from the WQE in the ring";
	return NULL;
}

static const char *arm_doorbell_fault(struct object *uar, uint64_t value)
{
	struct object *cq = by_number(NULL, CQ, (uint32_t)value);

	return cq && cq->cq.uar == number_of(uar) ? NULL : "names no CQ of this UAR";
}

static bool ring(struct object *uar, unsigned offset, const char *fault_of(struct object *, uint64_t))
{
	uint64_t value = take(uar, offset);
	const char *fault = value ? fault_of(uar, value) : NULL;

	if (fault)
		complain("ignored doorbell %016lx at %#x of UAR %#x: it %s", value, offset, number_of(uar), fault);
	return value && !fault;
}

static void read_record(struct object *o)
{
	struct object *uar;

	if (o->kind == CQ && (uar = by_number(NULL, UAR, o->cq.uar)) && uar->uar.arm_rung)
		cq_read_arm_word(o);
	if (o->kind == QP && (uar = by_number(NULL, UAR, QPC(o, uar_page))) && uar->uar.send_rung && !QPC(o, no_sq) &&
	    QPC(o, state) != MLX5_QPC_STATE_RST)
		o->qp.sq_rung = own_record(o->qp.record + 4);
}

bool doorbells_collect(void)
{
	bool rung = false;

	for (unsigned i = 0; i < uars.count; i++) {
		struct object *o = uars.objects[i];

		o->uar.arm_rung = ring(o, MLX5_CQ_DOORBELL, arm_doorbell_fault);
		o->uar.send_rung = false;
		for (unsigned at = BLUEFLAME_START; at < UAR_BYTES; at += BLUEFLAME_HALF)
			o->uar.send_rung |= ring(o, at, send_doorbell_fault);
		rung |= o->uar.arm_rung || o->uar.send_rung;
	}
	if (!rung)
		return false;
	for (unsigned i = 0; i < watched_queues.count; i++)
		read_record(watched_queues.objects[i]);
	engine_recheck();
	return true;
}
