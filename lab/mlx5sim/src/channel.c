/*
 * The descriptors that events are read from. Each is one end of a packet socket pair, so read, poll
 * and O_NONBLOCK need no interposition. What does not fit in the socket waits in a backlog.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim.h"

/* Every record starts with eight bytes that name its source. */
struct message {
	struct message *next;
	size_t length;
	uint64_t cookie;
	uint8_t data[];
};

struct channel {
	enum channel_type type;
	int reader, writer;
	uint32_t handle;
	uint64_t serial, queued, written;
	struct message *backlog, **backlog_end;
};

static struct channel *channels[MAX_FD];
static pid_t owners[MAX_FD];
static int highest_fd;
static bool backlogged;

/* Returns the descriptor, or a negative error number. */
int channel_open(struct object *context, enum channel_type type)
{
	struct channel *channel = NULL;
	struct object *o = NULL;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	for (int i = 0; i < 2; i++)
		if (is_channel(ends[i])) /* closed behind the model's back */
			channel_close(ends[i]);
	/* The verbs event channel is part of its context and no object of the user's. */
	if (ends[0] >= MAX_FD || !(channel = malloc(sizeof *channel)) ||
	    (type != VERBS_EVENTS && !(o = object_new(context, CHANNEL)))) {
		free(channel);
		close_own(ends[0]);
		close_own(ends[1]);
		return -ENOMEM;
	}
	*channel = (struct channel){ .type = type, .reader = ends[0], .writer = ends[1], .handle = o ? handle_of(o) : 0,
				     .serial = o ? o->serial : 0, .backlog_end = &channel->backlog };
	channels[ends[0]] = channel;
	owners[ends[0]] = getpid();
	if (ends[0] > highest_fd)
		highest_fd = ends[0];
	return ends[0];
}

bool is_channel(int fd)
{
	return fd >= 0 && fd < MAX_FD && owners[fd] && owners[fd] == getpid();
}

struct channel *channel_at(uint64_t fd, enum channel_type type)
{
	return fd < MAX_FD && channels[fd] && channels[fd]->type == type ? channels[fd] : NULL;
}

static struct message *pop(struct channel *channel)
{
	struct message *m = channel->backlog;

	if (!(channel->backlog = m->next))
		channel->backlog_end = &channel->backlog;
	return m;
}

/* Frees the model's end. The caller closes the program's. */
void channel_close(int fd)
{
	struct channel *channel = channels[fd];
	struct object *o = by_handle(NULL, CHANNEL, channel->handle);

	channels[fd] = NULL;
	owners[fd] = 0;
	if (o && o->serial == channel->serial) /* a channel can outlive its context */
		object_destroy(o);
	events_unsubscribe(channel, NULL);
	while (channel->backlog)
		free(pop(channel));
	close_own(channel->writer);
	free(channel);
}

static void flush(struct channel *channel)
{
	for (struct message *m; (m = channel->backlog); channel->written++) {
		if (send(channel->writer, &m->cookie, sizeof m->cookie + m->length, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
		    errno == EAGAIN) {
			backlogged = true;
			return;
		}
		free(pop(channel));
	}
}

static void enqueue(struct channel *channel, struct message *m)
{
	m->next = NULL;
	*channel->backlog_end = m;
	channel->backlog_end = &m->next;
}

static struct message *message_new(uint64_t cookie, const void *data, size_t length)
{
	struct message *m = malloc(sizeof *m + length);

	if (!m)
		abort();
	*m = (struct message){ .length = length, .cookie = cookie };
	if (length)
		memcpy(m->data, data, length);
	return m;
}

/* Returns a ticket for channel_unread. */
uint64_t channel_send(struct channel *channel, uint64_t cookie, const void *data, size_t length)
{
	enqueue(channel, message_new(cookie, data, length));
	flush(channel);
	if (channel->backlog)
		engine_wake(getpid());
	return ++channel->queued;
}

/* Only for channels whose records are bare cookies. */
bool channel_unread(struct channel *channel, uint64_t ticket)
{
	int bytes = 0;

	ioctl(channel->reader, FIONREAD, &bytes);
	return ticket > channel->written - bytes / sizeof(uint64_t);
}

/* Takes a dying object's unread events out of a verbs channel and returns their count. */
uint32_t channel_withdraw(struct channel *channel, uint64_t cookie)
{
	struct message *later = channel->backlog, *m;
	uint32_t count = 0;
	uint64_t record[2];
	ssize_t length;

	channel->backlog = NULL;
	channel->backlog_end = &channel->backlog;
	while ((length = recv(channel->reader, record, sizeof record, MSG_DONTWAIT)) > 0)
		if (record[0] == cookie)
			count++;
		else
			enqueue(channel, message_new(record[0], &record[1], length - sizeof *record));
	while ((m = later)) {
		later = m->next;
		if (m->cookie == cookie) {
			count++;
			free(m);
		} else {
			enqueue(channel, m);
		}
	}
	flush(channel);
	if (channel->backlog)
		engine_wake(getpid());
	return count;
}

/* Returns whether any backlog remains. */
bool channels_flush(void)
{
	if (!backlogged)
		return false;
	backlogged = false;
	for (int fd = 0; fd <= highest_fd; fd++)
		if (channels[fd] && channels[fd]->backlog && is_channel(fd))
			flush(channels[fd]);
	return backlogged;
}
