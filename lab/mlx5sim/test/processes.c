/* Two processes with many idle connections: round trips, events that cross over, and a peer that dies. */
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "harness.h"

#define CONNECTIONS 1000
#define ROUND_TRIPS 2000

static struct device d;
static struct ibv_comp_channel *channel;
static struct ibv_cq *cq;
static struct ibv_qp *qps[CONNECTIONS];

static void connect_all(int peer)
{
	static uint32_t ours[CONNECTIONS], theirs[CONNECTIONS];
	struct ibv_ah_attr address;

	d = open_device(0);
	address = address_of(&d, default_gid_index());
	CHECK((channel = ibv_create_comp_channel(d.context)) && (cq = ibv_create_cq(d.context, 64, NULL, channel, 0)));
	for (int i = 0; i < CONNECTIONS; i++) {
		ours[i] = (qps[i] = create_qp(&d, IBV_QPT_RC, cq, NULL))->qp_num;
		for (int j = 0; j < ROUND_TRIPS / CONNECTIONS; j++)
			post_receive(qps[i], page_of(&d, 0, 8));
	}
	CHECK(write(peer, ours, sizeof ours) == sizeof ours && read(peer, theirs, sizeof theirs) == sizeof theirs);
	for (int i = 0; i < CONNECTIONS; i++)
		CHECK(!connect_qp(qps[i], address, theirs[i]));
	CHECK(write(peer, ours, 1) == 1 && read(peer, theirs, 1) == 1);
}

/* Sleeps on the channel, so a lost event is a failure. */
static void await_message(void)
{
	struct ibv_wc wc = {};
	void *unused;

	while (wc.opcode != IBV_WC_RECV) {
		CHECK(!ibv_req_notify_cq(cq, 0));
		if (ibv_poll_cq(cq, 1, &wc)) {
			CHECK(!wc.status);
			continue;
		}
		CHECK(poll(&(struct pollfd){ .fd = channel->fd, .events = POLLIN }, 1, PATIENCE_MILLIS) == 1);
		CHECK(!ibv_get_cq_event(channel, &cq, &unused));
		ibv_ack_cq_events(cq, 1);
	}
}

static double now_micros(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

static void expect_event(enum ibv_event_type type)
{
	struct ibv_async_event event;

	CHECK(poll(&(struct pollfd){ .fd = d.context->async_fd, .events = POLLIN }, 1, PATIENCE_MILLIS) == 1);
	CHECK(!ibv_get_async_event(d.context, &event) && event.event_type == type);
	ibv_ack_async_event(&event);
}

static void echo(int peer)
{
	connect_all(peer);
	for (int i = 0; i < ROUND_TRIPS; i++) {
		await_message();
		post_send(qps[i % CONNECTIONS], IBV_WR_SEND, page_of(&d, 1, 8), NULL, 0);
	}
	expect_event(IBV_EVENT_QP_ACCESS_ERR);
	CHECK(write(peer, "", 1) == 1);
	expect_event(IBV_EVENT_PORT_ERR);
	expect_event(IBV_EVENT_PORT_ACTIVE);
	_exit(0);
}

int main(void)
{
	int ends[2], status;
	double micros;

	CHECK(getenv("MLX5SIM_STATE") && !socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	if (!fork())
		echo(ends[1]);
	close(ends[1]);
	connect_all(ends[0]);
	micros = now_micros();
	for (int i = 0; i < ROUND_TRIPS; i++) {
		post_send(qps[i % CONNECTIONS], IBV_WR_SEND, page_of(&d, 1, 8), NULL, 0);
		await_message();
	}
	micros = (now_micros() - micros) / ROUND_TRIPS;

	post_send(qps[0], IBV_WR_RDMA_WRITE, page_of(&d, 1, 8), NULL, 0);
	CHECK(next_completion(cq).status == IBV_WC_REM_ACCESS_ERR);
	CHECK(read(ends[0], &status, 1) == 1); /* the events of different objects have no order */
	SIM(set_port)(false);
	SIM(set_port)(true);
	CHECK(wait(&status) > 0 && status == 0);
	post_send(qps[1], IBV_WR_SEND, page_of(&d, 1, 8), NULL, 0);
	CHECK(next_completion(cq).status == IBV_WC_RETRY_EXC_ERR);

	for (int i = 0; i < CONNECTIONS; i++)
		CHECK(!ibv_destroy_qp(qps[i]));
	CHECK(!ibv_destroy_cq(cq) && !ibv_destroy_comp_channel(channel));
	close_device(&d);
	printf("processes ok: %.0f microseconds a round trip among %d connections\n", micros, CONNECTIONS);
}
