/* Events. Any process may raise one, but only the object's owner has the descriptors to deliver it. */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "sim.h"

/* Byte offsets in an event queue entry. */
enum { EQE_TYPE = 1, EQE_SUBTYPE = 3, EQE_ERROR_CQN = 32, EQE_PORT = 40, EQE_CQ_SYNDROME = 43, EQE_NUMBER = 56, EQE_BYTES = 64 };
enum { PORT_DOWN = 1, PORT_ACTIVE = 4, CQ_OVERRUN = 1 };

struct subscription {
	struct subscription *next;
	struct channel *channel;
	struct object *source; /* the context, for an unaffiliated event */
	unsigned type;
	bool with_data;
	int event_fd;
	uint64_t cookie, ticket;
};

static struct subscription *subscriptions;

int event_subscribe(struct channel *channel, bool with_data, struct object *o, unsigned type, uint64_t cookie, int event_fd)
{
	struct subscription *s = malloc(sizeof *s);

	if (!s)
		return ENOMEM;
	if (event_fd >= 0 && (event_fd = fcntl(event_fd, F_DUPFD_CLOEXEC, 0)) < 0) { /* the kernel keeps a reference too */
		free(s);
		return errno;
	}
	*s = (struct subscription){ subscriptions, channel, o, type, with_data, event_fd, cookie, 0 };
	subscriptions = s;
	return 0;
}

/* Ends the subscriptions of a channel, or those to an object. */
void events_unsubscribe(struct channel *channel, struct object *o)
{
	for (struct subscription **link = &subscriptions, *s; (s = *link);) {
		if (s->channel != channel && s->source != o) {
			link = &s->next;
			continue;
		}
		*link = s->next;
		if (s->event_fd >= 0)
			close_own(s->event_fd);
		free(s);
	}
}

static void tell_subscribers(struct object *o, const u8 *eqe)
{
	for (struct subscription *s = subscriptions; s; s = s->next) {
		if (s->source != o || s->type != eqe[EQE_TYPE])
			continue;
		if (s->event_fd >= 0)
			eventfd_write(s->event_fd, 1);
		else if (s->with_data)
			channel_send(s->channel, s->cookie, eqe, EQE_BYTES);
		else if (!channel_unread(s->channel, s->ticket)) /* without data, repeats merge until they are read */
			s->ticket = channel_send(s->channel, s->cookie, NULL, 0);
	}
}

static struct channel *async_channel(struct object *o)
{
	return channel_at(by_handle(NULL, CONTEXT, o->context)->ctx.async_fd, VERBS_EVENTS);
}

static void tell_verbs(struct object *o, uint64_t element, enum ibv_event_type type)
{
	struct channel *channel = async_channel(o);

	if (channel) {
		channel_send(channel, element, (uint32_t[]){ type, 0 }, 2 * sizeof(uint32_t));
		o->async_events++;
	}
}

static void deliver_port_changes(struct object *context)
{
	while (context->ctx.port_changes != *port_changes(context->function)) {
		bool active = ++context->ctx.port_changes % 2 == 0;

		tell_verbs(context, 1, active ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
		tell_subscribers(context, (u8[EQE_BYTES]){ [EQE_TYPE] = EVENT_PORT_CHANGE, [EQE_PORT] = 1 << 4,
							   [EQE_SUBTYPE] = active ? PORT_ACTIVE : PORT_DOWN });
	}
}

static void deliver(struct object *o, enum event type)
{
	static const enum ibv_event_type verbs_types[] = {
		[EVENT_CQ_ERROR] = IBV_EVENT_CQ_ERR, [EVENT_WQ_FATAL] = IBV_EVENT_QP_FATAL,
		[EVENT_INVALID_REQUEST] = IBV_EVENT_QP_REQ_ERR, [EVENT_ACCESS_ERROR] = IBV_EVENT_QP_ACCESS_ERR,
		[EVENT_LAST_WQE] = IBV_EVENT_QP_LAST_WQE_REACHED,
	};
	u8 eqe[EQE_BYTES] = { [EQE_TYPE] = type, [EQE_CQ_SYNDROME] = type == EVENT_CQ_ERROR ? CQ_OVERRUN : 0 };

	trace("event %#x for %#x", type, number_of(o));
	if (type == EVENT_PORT_CHANGE) {
		deliver_port_changes(o);
	} else if (type == EVENT_INTERNAL_ERROR) {
		tell_verbs(o, 0, IBV_EVENT_DEVICE_FATAL);
	} else if (o->devx) {
		bits_set(eqe, 8 * (type == EVENT_CQ_ERROR ? EQE_ERROR_CQN : EQE_NUMBER), 32, number_of(o));
		tell_subscribers(o, eqe);
	} else if (type != EVENT_COMPLETION) {
		tell_verbs(o, o->cookie, o->kind == QP && QPC(o, st) == ST_WORK_QUEUE ? IBV_EVENT_WQ_FATAL : verbs_types[type]);
	} else if (channel_at(o->cq.channel, COMPLETIONS)) {
		channel_send(channel_at(o->cq.channel, COMPLETIONS), o->cookie, NULL, 0);
	}
}

bool events_deliver(struct object *o)
{
	bool any = o->raised;

	for (; o->raised; o->raised &= o->raised - 1)
		deliver(o, __builtin_ctz(o->raised));
	return any;
}

void event_raise(struct object *o, enum event type)
{
	o->raised |= 1u << type;
	if (o->pid == getpid())
		events_deliver(o);
	else
		engine_wake(o->pid);
}

/* Drops a dying verbs object's unread asynchronous events and returns how many the program did read. */
uint32_t events_withdraw(struct object *o)
{
	events_deliver(o);
	return o->async_events && async_channel(o) ? o->async_events - channel_withdraw(async_channel(o), o->cookie) : 0;
}
