/* The exported controls of mlx5sim.h, except those of the engine. */
#include <mlx5sim.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim.h"

struct peer_range {
	struct peer_range *next;
	uint64_t address, length, backing;
};

static struct refusal refusal;
static int calls_to_refusal, wqes_to_failure, wqe_syndrome;
static struct peer_range *peer_ranges;

static void enter(void)
{
	if (state_attach()) {
		complain("cannot map the state file: %m");
		abort();
	}
	state_lock();
}

EXPORT int mlx5sim_objects(void)
{
	pid_t self = getpid();
	int count = 0;

	enter();
	for (struct object *o = NULL; (o = object_next(o));)
		count += o->pid == self && o->kind != UAR;
	state_unlock();
	return count;
}

static uint64_t whole_pages(uint64_t address, uint64_t length)
{
	uint64_t page = getpagesize();

	return (address % page + length + page - 1) / page * page;
}

/* What a firmware command made lies in a umem, which is counted by itself. */
static uint64_t pinned_by(struct object *o)
{
	if (o->kind == UMEM)
		return whole_pages(o->umem.address, o->umem.length);
	if (o->devx)
		return 0;
	switch (o->kind) {
	case MKEY:
		return o->mkey.mode == DIRECT ? whole_pages(o->mkey.address, o->mkey.length) : 0;
	case CQ:
		return whole_pages(0, (uint64_t)o->cq.entries * o->cq.entry_bytes);
	case SRQ:
		return whole_pages(0, (uint64_t)o->srq.entries * o->srq.stride);
	case QP:
		return whole_pages(0, (QPC(o, no_sq) ? 0 : 64ull << QPC(o, log_sq_size)) +
					      (QPC(o, rq_type) == RQ_OWN ? 16ull << (QPC(o, log_rq_size) + QPC(o, log_rq_stride)) : 0));
	default:
		return 0;
	}
}

EXPORT size_t mlx5sim_pinned_bytes(void)
{
	pid_t self = getpid();
	size_t bytes = 0;

	enter();
	for (struct object *o = NULL; (o = object_next(o));)
		if (o->pid == self)
			bytes += pinned_by(o);
	state_unlock();
	return bytes;
}

EXPORT void mlx5sim_refuse(int nth, int status, int syndrome)
{
	enter();
	calls_to_refusal = nth;
	refusal = (struct refusal){ status, syndrome };
	state_unlock();
}

EXPORT int mlx5sim_refusal_pending(void)
{
	return __atomic_load_n(&calls_to_refusal, __ATOMIC_SEQ_CST) > 0;
}

/* Counts one creating or modifying call. */
const struct refusal *injected_refusal(void)
{
	return calls_to_refusal > 0 && !--calls_to_refusal ? &refusal : NULL;
}

EXPORT void mlx5sim_fail_wqe(int nth, int syndrome)
{
	enter();
	wqes_to_failure = nth;
	wqe_syndrome = syndrome & 0xff;
	state_unlock();
}

/* Counts one send WQE. */
int injected_syndrome(void)
{
	return wqes_to_failure > 0 && !--wqes_to_failure ? wqe_syndrome : 0;
}

static void tell_each(enum kind kind, unsigned function, enum event type)
{
	for (struct object *o = NULL; (o = object_next(o));)
		if (o->kind == kind && o->function == function)
			event_raise(o, type);
}

EXPORT void mlx5sim_set_port_of(unsigned device, int active)
{
	enter();
	if (device < MAX_FUNCTIONS && port_active(device) != !!active) {
		++*port_changes(device);
		tell_each(CONTEXT, device, EVENT_PORT_CHANGE);
	}
	state_unlock();
}

EXPORT void mlx5sim_set_port(int active)
{
	for (unsigned device = 0; device < MAX_FUNCTIONS; device++)
		mlx5sim_set_port_of(device, active);
}

EXPORT void mlx5sim_fail_device(unsigned device)
{
	enter();
	tell_each(CONTEXT, device, EVENT_INTERNAL_ERROR);
	state_unlock();
}

EXPORT void mlx5sim_fail_completion_queues(unsigned device)
{
	enter();
	tell_each(CQ, device, EVENT_CQ_ERROR);
	state_unlock();
}

EXPORT void mlx5sim_fail_queue_pairs(unsigned device)
{
	enter();
	tell_each(QP, device, EVENT_WQ_FATAL);
	state_unlock();
}

EXPORT void mlx5sim_set_quirks(const char *names)
{
	enter();
	setenv("MLX5SIM_WITH", names, true);
	config_read();
	state_unlock();
}

EXPORT void mlx5sim_peer_memory(void *device_address, void *backing, size_t length)
{
	struct peer_range **link = &peer_ranges, *range;

	enter();
	while ((range = *link) && range->address != (uintptr_t)device_address)
		link = &range->next;
	if (range) {
		*link = range->next;
		free(range);
	}
	if (backing && (range = malloc(sizeof *range))) {
		*range = (struct peer_range){ peer_ranges, (uintptr_t)device_address, length, (uintptr_t)backing };
		peer_ranges = range;
	}
	state_unlock();
}

/* Where the bytes of a range really are: in place, unless it lies inside peer memory. */
uint64_t backing_of(uint64_t address, uint64_t length)
{
	for (struct peer_range *r = peer_ranges; r; r = r->next)
		if (address - r->address < r->length && length <= r->length - (address - r->address))
			return r->backing + (address - r->address);
	return address;
}
