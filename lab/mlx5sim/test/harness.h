/* Devices, verbs QPs and the model's controls, for tests that run on either link layer. */
#ifndef HARNESS_H
#define HARNESS_H

#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <mlx5sim.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "check.h"

#define SIM(name) ((typeof(mlx5sim_##name) *)dlsym(RTLD_DEFAULT, "mlx5sim_" #name))
#define ALL_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define PATIENCE_MILLIS 5000
#define NO_COMPLETION -1

struct device {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint32_t pdn;
	char (*memory)[4096]; /* four registered pages */
};

static inline bool roce(void)
{
	return getenv("MLX5SIM_LINK") && !strcmp(getenv("MLX5SIM_LINK"), "roce");
}

static inline struct ibv_context *open_context(int function, uint64_t flags)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	CHECK(devices);
	for (int i = 0; devices[i]; i++)
		if (devices[i]->name[strlen("mlx5_")] == '0' + function)
			context = mlx5dv_open_device(devices[i], &(struct mlx5dv_context_attr){ .flags = flags });
	ibv_free_device_list(devices);
	return context;
}

static inline void *pages(size_t bytes)
{
	void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(start != MAP_FAILED);
	return start;
}

static inline struct device open_device(int function)
{
	struct device d = { .memory = pages(4 * sizeof *d.memory) };
	struct mlx5dv_pd dv = {};

	CHECK((d.context = open_context(function, 0)) && (d.pd = ibv_alloc_pd(d.context)));
	CHECK(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { d.pd, &dv } }, MLX5DV_OBJ_PD));
	CHECK(d.mr = ibv_reg_mr(d.pd, d.memory, 4 * sizeof *d.memory, ALL_ACCESS));
	d.pdn = dv.pdn;
	return d;
}

static inline void close_device(struct device *d)
{
	CHECK(!ibv_dereg_mr(d->mr) && !ibv_dealloc_pd(d->pd) && !ibv_close_device(d->context));
}

static inline int default_gid_index(void)
{
	return roce() ? 3 : 0;
}

static inline struct ibv_ah_attr address_of(struct device *d, int gid_index)
{
	struct ibv_ah_attr a = { .port_num = 1, .is_global = 1, .grh = { .sgid_index = gid_index, .hop_limit = 9 } };
	struct ibv_port_attr port;

	CHECK(!ibv_query_port(d->context, 1, &port) && !ibv_query_gid(d->context, 1, gid_index, &a.grh.dgid));
	a.dlid = port.lid;
	return a;
}

static inline struct ibv_qp *create_qp(struct device *d, enum ibv_qp_type type, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp *qp = ibv_create_qp(d->pd, &(struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .srq = srq, .qp_type = type, .cap = { 16, 16, 1, 1, 0 } });
	int extra = type == IBV_QPT_RAW_PACKET ? 0 : IBV_QP_PKEY_INDEX | (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);

	CHECK(qp && !ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = 1,
							      .qp_access_flags = ALL_ACCESS }, IBV_QP_STATE | IBV_QP_PORT | extra));
	if (type == IBV_QPT_RC)
		return qp;
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTR }, IBV_QP_STATE));
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS },
			     IBV_QP_STATE | (type == IBV_QPT_UD ? IBV_QP_SQ_PSN : 0)));
	return qp;
}

static inline int connect_qp(struct ibv_qp *qp, struct ibv_ah_attr address, uint32_t qpn)
{
	struct ibv_qp_attr a = { .qp_state = IBV_QPS_RTR, .path_mtu = IBV_MTU_1024, .dest_qp_num = qpn, .ah_attr = address,
				 .max_rd_atomic = 1, .max_dest_rd_atomic = 1, .timeout = 8, .retry_cnt = 1, .rnr_retry = 7 };
	int error = ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

	a.qp_state = IBV_QPS_RTS;
	return error ?: ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static inline struct ibv_qp *loopback_qp(struct device *d, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp *qp = create_qp(d, IBV_QPT_RC, cq, srq);

	CHECK(!connect_qp(qp, address_of(d, default_gid_index()), qp->qp_num));
	return qp;
}

static inline void post_send(struct ibv_qp *qp, enum ibv_wr_opcode opcode, struct ibv_sge local, void *remote, uint32_t rkey)
{
	struct ibv_send_wr *bad, wr = { .sg_list = &local, .num_sge = 1, .opcode = opcode, .send_flags = IBV_SEND_SIGNALED,
					.wr.rdma = { (uintptr_t)remote, rkey } };

	CHECK(!ibv_post_send(qp, &wr, &bad));
}

static inline void post_receive(struct ibv_qp *qp, struct ibv_sge buffer)
{
	struct ibv_recv_wr *bad;

	CHECK(!ibv_post_recv(qp, &(struct ibv_recv_wr){ .sg_list = &buffer, .num_sge = 1 }, &bad));
}

static inline struct ibv_sge page_of(struct device *d, int page, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)d->memory[page], length, d->mr->lkey };
}

static inline struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	for (int tries = 0; ibv_poll_cq(cq, 1, &wc) != 1; usleep(100))
		CHECK(++tries < 10 * PATIENCE_MILLIS);
	return wc;
}

/* Whether a descriptor is readable once the engine has nothing left to do. */
static inline bool readable(int fd)
{
	SIM(step)();
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static int saved_stderr, captured_stderr;

static inline void capture_stderr(void)
{
	saved_stderr = dup(STDERR_FILENO);
	dup2(captured_stderr = memfd_create("stderr", 0), STDERR_FILENO);
}

/* Ends the capture. */
static inline bool stderr_had(const char *text)
{
	char all[4096] = {};

	dup2(saved_stderr, STDERR_FILENO);
	CHECK(pread(captured_stderr, all, sizeof all - 1, 0) >= 0);
	close(saved_stderr);
	close(captured_stderr);
	return strstr(all, text);
}

#endif
