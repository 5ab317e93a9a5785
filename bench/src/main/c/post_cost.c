/*
 * What posting and polling cost a C program on the ConnectX model. Usage: post_cost write|copy
 *
 * For each line of input, which is a number of bursts, it prints the nanoseconds spent posting, those spent
 * polling, and 0 for its garbage. A burst is 256 signaled 8-byte requests, each under a doorbell of its own.
 * The model is paused, and does its work between the two timed parts.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BURST 256
#define CHECK(condition)                                          \
  do {                                                            \
    if (!(condition)) {                                           \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition);     \
      exit(1);                                                    \
    }                                                             \
  } while (0)

static _Alignas(4096) char memory[4096];

static long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000L + t.tv_nsec;
}

static void connect_to_itself(struct ibv_qp *qp) {
  struct ibv_port_attr port;
  CHECK(!ibv_query_port(qp->context, 1, &port));
  struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                          .path_mtu = IBV_MTU_1024, .dest_qp_num = qp->qp_num, .ah_attr = {.dlid = port.lid, .port_num = 1}};
  CHECK(!ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  a.qp_state = IBV_QPS_RTR;
  CHECK(!ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                   IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  a.qp_state = IBV_QPS_RTS;
  CHECK(!ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                                   IBV_QP_MAX_QP_RD_ATOMIC));
}

static void post_writes(struct ibv_qp *qp, struct ibv_mr *mr) {
  struct ibv_sge sge = {(uintptr_t)memory, 8, mr->lkey};
  struct ibv_send_wr *bad, wr = {.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
                                 .send_flags = IBV_SEND_SIGNALED, .wr.rdma = {(uintptr_t)memory + 64, mr->rkey}};
  for (wr.wr_id = 0; wr.wr_id < BURST; wr.wr_id++) CHECK(!ibv_post_send(qp, &wr, &bad));
}

static void post_copies(struct ibv_qp_ex *qp, struct mlx5dv_qp_ex *dv, struct ibv_mr *mr) {
  for (int i = 0; i < BURST; i++) {
    ibv_wr_start(qp);
    qp->wr_id = i;
    qp->wr_flags = IBV_SEND_SIGNALED;
    mlx5dv_wr_memcpy(dv, mr->lkey, (uintptr_t)memory + 64, mr->lkey, (uintptr_t)memory, 8);
    CHECK(!ibv_wr_complete(qp));
  }
}

static void poll_burst(struct ibv_cq *cq) {
  struct ibv_wc done[16];
  for (uint64_t next = 0; next < BURST;)
    for (int i = 0, count = ibv_poll_cq(cq, 16, done); i < count; i++) CHECK(!done[i].status && done[i].wr_id == next++);
}

int main(int count, char **arguments) {
  void (*pause)(int) = dlsym(RTLD_DEFAULT, "mlx5sim_pause");
  void (*step)(void) = dlsym(RTLD_DEFAULT, "mlx5sim_step");
  struct ibv_device **devices = ibv_get_device_list(NULL);
  CHECK(count == 2 && pause && devices && devices[0]);
  int copies = !strcmp(arguments[1], "copy");

  struct ibv_context *context = ibv_open_device(devices[0]);
  struct ibv_pd *pd = ibv_alloc_pd(context);
  struct ibv_mr *mr = ibv_reg_mr(pd, memory, sizeof memory, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
  struct ibv_cq *cq = ibv_create_cq(context, BURST, NULL, NULL, 0);
  struct ibv_qp_init_attr_ex init = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {BURST, 0, 1, 0, 0}, .pd = pd,
                                     .comp_mask = IBV_QP_INIT_ATTR_PD | (copies ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0)};
  struct mlx5dv_qp_init_attr engine = {.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS, .send_ops_flags = MLX5DV_QP_EX_WITH_MEMCPY};
  struct ibv_qp *qp = copies ? mlx5dv_create_qp(context, &init, &engine) : ibv_create_qp_ex(context, &init);
  CHECK(mr && qp);
  connect_to_itself(qp);
  struct ibv_qp_ex *extended = copies ? ibv_qp_to_qp_ex(qp) : NULL;
  struct mlx5dv_qp_ex *dv = copies ? mlx5dv_qp_ex_from_ibv_qp_ex(extended) : NULL;
  pause(1);

  for (long bursts; scanf("%ld", &bursts) == 1; fflush(stdout)) {
    long posting = 0, polling = 0;
    while (bursts--) {
      long start = now();
      if (copies)
        post_copies(extended, dv, mr);
      else
        post_writes(qp, mr);
      posting += now() - start;
      step();
      start = now();
      poll_burst(cq);
      polling += now() - start;
    }
    printf("%ld %ld 0\n", posting, polling);
  }
}
