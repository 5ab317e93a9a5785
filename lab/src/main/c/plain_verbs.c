/*
 * Makes a real device look like a plainer one: no shared receive queues, no extended queries, and regions
 * of at most 1 MiB. It is linked to the real libibverbs, where the loader finds every other function.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <malloc.h>
#include <stdlib.h>

#define REAL(name) ((__typeof__(name) *) dlvsym(RTLD_NEXT, #name, "IBVERBS_1.1"))

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (context)
        verbs_get_ctx(context)->query_device_ex = NULL;
    return context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
    /* The extended query gets the same memory. Up to rdma-core 32, libmlx5 writes past the size that it is told. */
	if (malloc_usable_size(attributes) < sizeof(struct ibv_device_attr_ex))
		abort();
	int status = REAL(ibv_query_device)(context, attributes);
    attributes->max_srq = 0;
    attributes->max_mr_size = 1 << 20;
    return status;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *attributes)
{
    (void) domain, (void) attributes;
    abort();
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index, struct ibv_gid_entry *entry,
                      uint32_t flags, size_t size)
{
    (void) context, (void) port, (void) index, (void) entry, (void) flags, (void) size;
    return EOPNOTSUPP;
}
