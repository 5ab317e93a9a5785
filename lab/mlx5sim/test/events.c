/* DEVX event channels and the asynchronous events of verbs. */
#include <dirent.h>
#include <sys/eventfd.h>

#include "direct.h"

#define OMIT_DATA MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA
#define MANY 1000

static struct device d;
static struct mlx5dv_devx_event_channel *channel;
static struct { uint64_t cookie; u8 eqe[64]; } event;

static void open_channel(int flags)
{
	CHECK((channel = mlx5dv_devx_create_event_channel(d.context, flags)) && !fcntl(channel->fd, F_SETFL, O_NONBLOCK));
}

/* The cookie is the event's type. */
static int subscribe(struct mlx5dv_devx_obj *o, uint16_t type)
{
	return mlx5dv_devx_subscribe_devx_event(channel, o, sizeof type, &type, type);
}

static ssize_t next_event(void)
{
	SIM(step)();
	return mlx5dv_devx_get_event(channel, (void *)&event, sizeof event);
}

static bool got(enum event type)
{
	return next_event() == sizeof event && event.cookie == type && event.eqe[1] == type;
}

static bool quiet(void)
{
	return !readable(channel->fd) && next_event() == -1 && errno == EAGAIN;
}

static void arm_as(struct direct *q, uint32_t cqn, uint32_t sequence, uint32_t command)
{
	uint32_t word = (sequence & 3) << 28 | command | q->polled;

	q->rings->cq_record[1] = htobe32(word);
	__atomic_store_n((uint64_t *)((u8 *)q->uar->base_addr + MLX5_CQ_DOORBELL), htobe64((uint64_t)word << 32 | cqn),
			 __ATOMIC_SEQ_CST);
}

static void completions(void)
{
	struct direct q = open_direct(&d);

	open_channel(0);
	bring_up(&q, false);
	CHECK(subscribe(NULL, EVENT_COMPLETION) == EINVAL && subscribe(q.cq, EVENT_PORT_CHANGE) == EINVAL);
	CHECK(!subscribe(q.cq, EVENT_COMPLETION) && !write_once(&q) && quiet());
	capture_stderr();
	arm_as(&q, q.qpn, 0, 0);
	SIM(step)();
	CHECK(stderr_had("names no CQ") && !write_once(&q) && quiet());
	for (uint32_t sequence = 0; sequence < 6; sequence++) {
		arm_as(&q, q.cqn, sequence - 1, 0);
		CHECK(!write_once(&q) && quiet());
		arm_as(&q, q.cqn, sequence, MLX5_CQ_DB_REQ_NOT_SOL);
		CHECK(!write_once(&q) && quiet());
		arm_as(&q, q.cqn, sequence, 0);
		CHECK(quiet() && !write_once(&q) && got(EVENT_COMPLETION) && bits_get(event.eqe, 56 * 8, 32) == q.cqn);
		CHECK(!write_once(&q) && quiet());
	}
	mlx5dv_devx_destroy_event_channel(channel);
	close_direct(&q);
}

static void cookies_and_event_fds(void)
{
	struct direct q = open_direct(&d);
	int fd = eventfd(0, 0);
	eventfd_t count;

	open_channel(OMIT_DATA);
	bring_up(&q, false);
	CHECK(!subscribe(q.cq, EVENT_COMPLETION) && !mlx5dv_devx_subscribe_devx_event_fd(channel, fd, q.cq, EVENT_COMPLETION));
	for (uint32_t sequence = 0; sequence < 6; sequence++) {
		arm_as(&q, q.cqn, sequence, 0);
		CHECK(!write_once(&q) && readable(fd));
		if (sequence % 3 == 2)
			CHECK(next_event() == sizeof event.cookie && quiet() && !eventfd_read(fd, &count) && count == 3);
	}
	close(fd);
	close_direct(&q);
	mlx5dv_devx_destroy_event_channel(channel);
}

static void errors(void)
{
	struct direct q = open_direct(&d);
	struct mlx5dv_devx_obj *rmp;
	uint32_t rmpn;

	open_channel(0);
	prepare_rmp(&q);
	CHECK(rmp = create(&d));
	rmpn = created_number();
	prepare_qp(&q);
	SET_QPC(rq_type, RQ_SHARED);
	SET_QPC(srqn_rmpn_xrqn, rmpn);
	recreate_qp(&q);
	CHECK(!subscribe(q.qp, EVENT_ACCESS_ERROR) && !subscribe(q.qp, EVENT_INVALID_REQUEST) && !subscribe(q.qp, EVENT_LAST_WQE));
	CHECK(!subscribe(q.qp, EVENT_WQ_FATAL) && !subscribe(q.cq, EVENT_CQ_ERROR) && !subscribe(NULL, EVENT_PORT_CHANGE));

	bring_up(&q, false);
	ring(&q, post_write(&q, 0));
	CHECK(await_cqe(&q) == SYNDROME(REMOTE_ACCESS_ERR) && got(EVENT_ACCESS_ERROR) && got(EVENT_LAST_WQE) && quiet());

	bring_up(&q, false);
	prepare(MLX5_CMD_OP_RTS2RTS_QP, q.qpn);
	SET(rts2rts_qp_in, in, opt_param_mask, OPT_RWE);
	CHECK(!modify(&q) && write_once(&q) == SYNDROME(REMOTE_INVAL_REQ_ERR));
	CHECK(got(EVENT_INVALID_REQUEST) && got(EVENT_LAST_WQE) && quiet());

	bring_up(&q, false);
	SIM(set_port)(false);
	CHECK(got(EVENT_PORT_CHANGE) && event.eqe[3] == 1 && write_once(&q) == SYNDROME(TRANSPORT_RETRY_EXC_ERR));
	SIM(set_port)(true);
	CHECK(got(EVENT_LAST_WQE) && got(EVENT_PORT_CHANGE) && event.eqe[3] == 4);

	bring_up(&q, false);
	capture_stderr();
	for (int i = 0; i <= ENTRIES; i++) {
		ring(&q, post(&q, MLX5_OPCODE_NOP, 0, NULL, 0));
		SIM(step)();
	}
	CHECK(stderr_had("overrun") && got(EVENT_CQ_ERROR) && got(EVENT_WQ_FATAL) && got(EVENT_LAST_WQE) && quiet());
	CHECK(mlx5dv_devx_obj_destroy(rmp) == EBUSY);
	prepare_qp(&q);
	recreate_qp(&q);
	CHECK(!mlx5dv_devx_obj_destroy(rmp));
	close_direct(&q);
	mlx5dv_devx_destroy_event_channel(channel);
}

static bool got_verbs(enum ibv_event_type type, void *about)
{
	struct ibv_async_event e;

	CHECK(readable(d.context->async_fd) && !ibv_get_async_event(d.context, &e));
	ibv_ack_async_event(&e);
	return e.event_type == type && (about ? e.element.qp == about : e.element.port_num == 1);
}

static void verbs_errors(void)
{
	struct ibv_cq *cq = ibv_create_cq(d.context, 3, NULL, NULL, 0);
	struct ibv_qp *qps[] = { loopback_qp(&d, cq, NULL), loopback_qp(&d, cq, NULL), loopback_qp(&d, cq, NULL) };

	CHECK(got_verbs(IBV_EVENT_PORT_ERR, NULL) && got_verbs(IBV_EVENT_PORT_ACTIVE, NULL));
	post_send(qps[0], IBV_WR_RDMA_WRITE, page_of(&d, 0, 8), d.memory[1], 0);
	CHECK(got_verbs(IBV_EVENT_QP_ACCESS_ERR, qps[0]));
	post_send(qps[1], IBV_WR_ATOMIC_FETCH_AND_ADD, page_of(&d, 0, 8), d.memory[1] + 1, 0);
	CHECK(got_verbs(IBV_EVENT_QP_REQ_ERR, qps[1]));
	capture_stderr();
	for (int i = 0; i < 3; i++)
		post_send(qps[2], IBV_WR_RDMA_WRITE, page_of(&d, 0, 8), d.memory[1], d.mr->rkey);
	SIM(step)();
	CHECK(stderr_had("overrun") && got_verbs(IBV_EVENT_CQ_ERR, cq) && got_verbs(IBV_EVENT_QP_FATAL, qps[2]));
	CHECK(!ibv_destroy_qp(qps[0]) && !ibv_destroy_qp(qps[1]) && !ibv_destroy_qp(qps[2]) && !ibv_destroy_cq(cq));
}

/* More than a socket holds. The events of a destroyed QP must vanish, wherever they wait. */
static void many_last_wqes(void)
{
	struct ibv_srq *srq = ibv_create_srq(d.pd, &(struct ibv_srq_init_attr){ .attr = { 8, 1, 0 } });
	struct ibv_cq *cq = ibv_create_cq(d.context, 3, NULL, NULL, 0);
	static struct ibv_qp *qps[MANY];

	for (int i = 0; i < MANY; i++) {
		qps[i] = create_qp(&d, IBV_QPT_RC, cq, srq);
		CHECK(!ibv_modify_qp(qps[i], &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE));
	}
	CHECK(!ibv_destroy_qp(qps[0]) && !ibv_destroy_qp(qps[MANY - 1]));
	for (int i = 1; i < MANY - 1; i++)
		CHECK(got_verbs(IBV_EVENT_QP_LAST_WQE_REACHED, qps[i]) && !ibv_destroy_qp(qps[i]));
	CHECK(!readable(d.context->async_fd) && !ibv_destroy_srq(srq) && !ibv_destroy_cq(cq));
}

static int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

int main(void)
{
	int descriptors = open_descriptors();

	d = open_device(0);
	completions();
	cookies_and_event_fds();
	errors();
	verbs_errors();
	many_last_wqes();
	CHECK(!ibv_destroy_comp_channel(ibv_create_comp_channel(d.context)));
	close_device(&d);
	CHECK(open_descriptors() == descriptors);
	puts("events ok");
}
