/*
 * Faults that no device here can be made to produce. It stands in for librdmacm, with a channel that
 * yields the events in SCRIPTED_EVENTS ("type:status ...") for its one identifier. And it stands in for a
 * libibverbs that is so old that it has only the first functions, and whose list of devices is empty.
 */
#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct rdma_cm_id only_id;
static struct rdma_cm_event event;
static int unacknowledged;

struct rdma_event_channel *rdma_create_event_channel(void)
{
    static struct rdma_event_channel channel;
    channel.fd = eventfd(0, 0);
    return &channel;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel) { close(channel->fd); }

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context, enum rdma_port_space space)
{
    only_id = (struct rdma_cm_id){.channel = channel, .context = context, .ps = space};
    *id = &only_id;
    return 0;
}

/* The identifier's device was removed, so the list no longer has it. */
int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *target, int timeout)
{
	static struct ibv_context removed;
	(void) source, (void) target, (void) timeout;
	id->verbs = &removed;
	return 0;
}

struct ibv_context **rdma_get_devices(int *count)
{
	if (count)
		*count = 0;
	return calloc(1, sizeof(struct ibv_context *));
}

void rdma_free_devices(struct ibv_context **list)
{
	free(list);
}

/* The real one would wait for ever. */
int rdma_destroy_id(struct rdma_cm_id *id)
{
    if (unacknowledged || id != &only_id)
        abort();
    return 0;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **result)
{
    static int position;
    int type, status, length;
    if (channel != only_id.channel || sscanf(getenv("SCRIPTED_EVENTS") + position, "%d:%d%n", &type, &status, &length) != 2) {
        errno = EAGAIN;
        return -1;
    }
    position += length;
    event = (struct rdma_cm_event){.id = &only_id, .event = type, .status = status};
    *result = &event;
    unacknowledged++;
    return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *acknowledged)
{
    unacknowledged -= acknowledged == &event;
    return 0;
}

const char *rdma_event_str(enum rdma_cm_event_type type)
{
    static char name[32];
    snprintf(name, sizeof name, "event %d", type);
    return name;
}

struct ibv_device **(ibv_get_device_list)(int *count)
{
    static struct ibv_device *none[1];
    if (count)
        *count = 0;
    return none;
}

void ibv_free_device_list(struct ibv_device **list) { (void) list; }
