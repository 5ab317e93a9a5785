/*
 * Makes a real device look like a plainer one: no shared receive queues, no extended queries, and regions
 * of at most 1 MiB. It is linked to the real libibverbs, where the loader finds every other function.
 *
 * With PLAIN_VERBS set, it claims to have shared queues, takes at most 96 bytes inline and prints each size that it is
 * asked for. As "no_srq_left" it cannot make a shared queue, and as "small_srq" only one of 64 entries. As "broadcom"
 * it drops flushed receives, like bnxt_re.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *) dlvsym(RTLD_NEXT, #name, "IBVERBS_1.1"))

#define BROADCOM 0x14e4
#define MOST_INLINE 96

static int (*real_poll)(struct ibv_cq *, int, struct ibv_wc *);

static int is(const char *kind)
{
    return !strcmp(getenv("PLAIN_VERBS") ?: "", kind);
}

/* A failed completion does not say what it was, but the transport's receives have the top bit in their ids. */
static int poll_without_flushed_receives(struct ibv_cq *queue, int room, struct ibv_wc *completions)
{
    int count = real_poll(queue, room, completions), kept = 0;
    for (int i = 0; i < count; i++)
        if (completions[i].status != IBV_WC_WR_FLUSH_ERR || !(completions[i].wr_id >> 63))
            completions[kept++] = completions[i];
    return count < 0 ? count : kept;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (context)
        verbs_get_ctx(context)->query_device_ex = NULL;
    if (context && is("broadcom")) {
        real_poll = context->ops.poll_cq;
        context->ops.poll_cq = poll_without_flushed_receives;
    }
    return context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
    /* The extended query gets the same memory. Up to rdma-core 32, libmlx5 writes past the size that it is told. */
    if (malloc_usable_size(attributes) < sizeof(struct ibv_device_attr_ex))
        abort();
    int status = REAL(ibv_query_device)(context, attributes);
    if (is(""))
        attributes->max_srq = 0;
    if (is("small_srq"))
        attributes->max_srq_wr = 64;
    if (is("broadcom"))
        attributes->vendor_id = BROADCOM;
    attributes->max_mr_size = 1 << 20;
    return status;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *attributes)
{
    (void) domain, (void) attributes;
    if (!is("no_srq_left"))
        abort();
    errno = ENOMEM;
    return NULL;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *attributes)
{
    if (!is("")) {
        dprintf(1, "inline %u\n", attributes->cap.max_inline_data);
        if (attributes->cap.max_inline_data > MOST_INLINE) {
            errno = EINVAL;
            return NULL;
        }
    }
    return REAL(ibv_create_qp)(domain, attributes);
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry,
                      uint32_t flags, size_t size)
{
    (void) context, (void) port, (void) index, (void) entry, (void) flags, (void) size;
    return EOPNOTSUPP;
}
