/*
 * CUDA's driver API in C, as one end of a pair that peer.h describes. Its libraries are:
 *
 *   pinned       copies between the GPU and pinned host memory, and waits for each
 *   ipc          copies between the GPU and the server's GPU memory, and waits for each
 *   ipc-queued   the same, with one wait for each WINDOW of copies
 *   stream       writes a work entry for an 8-byte RDMA write, and queues its doorbell and its wait on a stream
 *
 * The server only lends its memory.
 */
#include <cuda.h>
#include <endian.h>
#include <infiniband/mlx5dv.h>

#include "peer.h"

#define CHECK(call)                                                      \
    do {                                                                 \
        long failure = (call);                                           \
        if (failure) {                                                   \
            fprintf(stderr, "%s failed with %ld\n", #call, failure);     \
            exit(1);                                                     \
        }                                                                \
    } while (0)

/* A burst fits the driver's queue, so that queuing never blocks. */
enum { BURST = 64, ENTRIES = 2 * BURST, PAGE = 4096, OWNER_BIT = 1 << 24 };

static CUstream stream;
static CUdeviceptr local, remote;
static long copies_per_wait = 1;

static struct ibv_qp *pair;
static struct ibv_mr *region;
static struct mlx5dv_qp work;
static struct mlx5dv_cq completions;
static CUdeviceptr record, doorbell, ring;
static unsigned flush;

static void copy(long operations)
{
    for (long i = 1; client && i <= operations; i++) {
        CHECK(cuMemcpyAsync(mode == WRITE ? remote : local, mode == WRITE ? local : remote, size, stream));
        if (i % copies_per_wait == 0 || i == operations)
            CHECK(cuStreamSynchronize(stream));
    }
}

/* A record and a ring may share a page, and an emulated device's registers are ordinary memory. */
static CUdeviceptr map_for_streams(void *host, size_t length, unsigned flags)
{
    char *page = (char *) ((uintptr_t) host & -PAGE);
    size_t whole = ((char *) host + length - page + PAGE - 1) / PAGE * PAGE;
    CUdeviceptr address;
    if (cuMemHostRegister(page, whole, CU_MEMHOSTREGISTER_DEVICEMAP | flags) && flags)
        CHECK(cuMemHostRegister(page, whole, CU_MEMHOSTREGISTER_DEVICEMAP));
    CHECK(cuMemHostGetDevicePointer(&address, page, 0));
    return address + ((char *) host - page);
}

static void connect_to_itself(void)
{
    struct ibv_port_attr port;
    CHECK(ibv_query_port(pair->context, 1, &port));
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                            .path_mtu = IBV_MTU_1024, .dest_qp_num = pair->qp_num,
                            .ah_attr = {.dlid = port.lid, .port_num = 1}};
    CHECK(ibv_modify_qp(pair, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    a.qp_state = IBV_QPS_RTR;
    CHECK(ibv_modify_qp(pair, &a, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
    a.qp_state = IBV_QPS_RTS;
    CHECK(ibv_modify_qp(pair, &a, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static struct mlx5_cqe64 *completion_at(unsigned position)
{
    return (struct mlx5_cqe64 *) completions.buf + position % completions.cqe_cnt;
}

static void open_queues(CUdevice gpu)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    CHECK(!devices || !devices[0]);
    struct ibv_context *context = ibv_open_device(devices[0]);
    struct ibv_pd *domain = ibv_alloc_pd(context);
    struct ibv_cq *queue = ibv_create_cq(context, ENTRIES, NULL, NULL, 0);
    region = ibv_reg_mr(domain, outgoing, PAGE, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    pair = ibv_create_qp(domain, &(struct ibv_qp_init_attr){.send_cq = queue, .recv_cq = queue,
                                                            .qp_type = IBV_QPT_RC, .cap = {ENTRIES, 0, 1, 0, 0}});
    CHECK(!region || !pair);
    connect_to_itself();
    CHECK(mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {pair, &work}, .cq = {queue, &completions}},
                          MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ));

    /* libmlx5 starts each entry with the first lap's owner bit, which a stream would take for a completion. */
    for (unsigned i = 0; i < completions.cqe_cnt; i++)
        completion_at(i)->op_own |= MLX5_CQE_OWNER_MASK;
    record = map_for_streams(work.dbrec + MLX5_SND_DBR, sizeof *work.dbrec, 0);
    doorbell = map_for_streams(work.bf.reg, sizeof(uint64_t), CU_MEMHOSTREGISTER_IOMEMORY);
    ring = map_for_streams(completions.buf, completions.cqe_cnt * sizeof(struct mlx5_cqe64), 0);
    int can_flush;
    CHECK(cuDeviceGetAttribute(&can_flush, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES, gpu));
    flush = can_flush ? CU_STREAM_WAIT_VALUE_FLUSH : 0;
}

static void queue_write(unsigned position)
{
    struct {
        struct mlx5_wqe_ctrl_seg control;
        struct mlx5_wqe_raddr_seg target;
        struct mlx5_wqe_data_seg source;
    } *entry = (void *) ((char *) work.sq.buf + position % work.sq.wqe_cnt * work.sq.stride);
    mlx5dv_set_ctrl_seg(&entry->control, position, MLX5_OPCODE_RDMA_WRITE, 0, pair->qp_num, MLX5_WQE_CTRL_CQ_UPDATE,
                        sizeof *entry / 16, 0, 0);
    entry->target = (struct mlx5_wqe_raddr_seg){htobe64((uintptr_t) outgoing + PAGE / 2), htobe32(region->rkey), 0};
    mlx5dv_set_data_seg(&entry->source, size, region->lkey, (uintptr_t) outgoing);
    uint64_t first;
    memcpy(&first, entry, sizeof first);

    bool odd_lap = position & completions.cqe_cnt;
    CUstreamBatchMemOpParams steps[] = {
        {.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, .address = record,
                        .value = htobe32((position + 1) & 0xffff)}},
        {.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64, .address = doorbell, .value64 = first}},
        {.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32,
                       .address = ring + (position % completions.cqe_cnt + 1) * sizeof(struct mlx5_cqe64) - 4,
                       .value = odd_lap ? OWNER_BIT : ~OWNER_BIT,
                       .flags = (odd_lap ? CU_STREAM_WAIT_VALUE_AND : CU_STREAM_WAIT_VALUE_NOR) | flush}}};
    CHECK(cuStreamBatchMemOp(stream, 3, steps, 0));
}

static void queue_writes(long operations)
{
    static unsigned queued, completed;
    for (long i = 1; client && i <= operations; i++) {
        queue_write(queued++);
        if (i % BURST && i < operations)
            continue;
        int64_t start = now();
        CHECK(cuStreamSynchronize(stream));
        while (completed != queued)
            CHECK(mlx5dv_get_cqe_opcode(completion_at(completed++)) != MLX5_CQE_REQ);
        completions.dbrec[0] = htobe32(completed & 0xffffff);
        untimed += now() - start;
    }
}

int main(int count, char **arguments)
{
    read_arguments(count, arguments);
    CUdevice gpu;
    CUcontext context;
    CUipcMemHandle handle;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&gpu, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, gpu));
    CHECK(cuCtxPushCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuMemAlloc(&local, size));
    CHECK(cuIpcGetMemHandle(&handle, local));
    print_bytes(&handle, sizeof handle);
    memcpy(&handle, read_bytes(), sizeof handle);

    if (client && !strcmp(library, "stream")) {
        open_queues(gpu);
    } else if (client && !strcmp(library, "pinned")) {
        CHECK(cuMemHostRegister(outgoing, size, 0));
        remote = local;
        local = (CUdeviceptr) outgoing;
    } else if (client) {
        CHECK(cuIpcOpenMemHandle(&remote, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
        copies_per_wait = strcmp(library, "ipc") ? WINDOW : 1;
    }
    serve_rounds(mode == QUEUE ? queue_writes : copy);
}
