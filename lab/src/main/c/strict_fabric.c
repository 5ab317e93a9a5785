/*
 * A libfabric whose providers make the demands of hardware ones, and abort if one is not met.
 * The real tcp provider moves the data.
 *
 *   strict           MSG. As verbs and efa: FI_CONTEXT2, FI_RX_CQ_DATA, and FI_MR_LOCAL, VIRT_ADDR,
 *                    ALLOCATED, PROV_KEY and HMEM. Prints each device registration on standard output.
 *   strict_endpoint  The same, and as cxi: FI_MR_ENDPOINT.
 *
 * Both leave resource management off unless it is asked for, as opx does.
 *
 * STRICT_FABRIC_FAULTS adds what real providers do rarely: fi_getinfo takes SIGSEGV, the first read of an event
 * queue announces an error that has gone, the first endpoint for a request fails, and long injects never find room.
 *
 * STRICT_FABRIC_VERSION overrides fi_version. Objects are the real ones, with their tables replaced.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MODES (FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA)
#define MR_MODES (FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_HMEM)
#define REAL(name) ((__typeof__(name) *) dlsym(real_library(), #name))
#define REQUIRE(rule) ((rule) ? (void) 0 : (fprintf(stderr, "strict: broken rule: %s\n", #rule), abort()))

/* A key is this mark, a serial number, and nothing that the caller asked for. */
#define KEY_MARK 0x5700000000000000ULL

struct region {
    struct fid_mr public;
    struct fid_mr *real;
    char *start;
    size_t length;
    uint64_t access;
    struct fid *endpoint;
    bool usable;
};

/* Tables are the same for every object of the real provider, so one copy of each serves. */
static struct { struct fi_ops_fabric fabric; struct fi_ops_domain domain; struct fi_ops_mr mr;
                struct fi_ops_msg msg; struct fi_ops_rma rma; struct fi_ops endpoint;
                struct fi_ops_eq eq; } real, ours;

static bool faulty(void) { return getenv("STRICT_FABRIC_FAULTS"); }

static void *real_library(void)
{
    void *library = dlopen("libfabric.so.1", RTLD_NOW);
    REQUIRE(library);
    return library;
}

static void rename_provider(struct fi_fabric_attr *attributes, const char *name)
{
    free(attributes->prov_name);
    attributes->prov_name = strdup(name);
}

/* Gives the real provider an info that it recognizes. The caller frees it. */
static struct fi_info *to_real(const struct fi_info *info)
{
    struct fi_info *copy = REAL(fi_dupinfo)(info);
    rename_provider(copy->fabric_attr, "tcp");
    copy->caps &= ~FI_HMEM;
    copy->mode = 0;
    copy->domain_attr->mr_mode = 0;
    return copy;
}

/* The context of a domain is whether it binds regions; that of an endpoint counts its bound regions. */
static atomic_long *bound_regions(struct fid *endpoint) { return (atomic_long *) &endpoint->context; }

static int region_close(struct fid *fid)
{
    struct region *region = (struct region *) fid;
    if (region->endpoint)
        --*bound_regions(region->endpoint);
    int status = fi_close(&region->real->fid);
    region->usable = false;
    free(region);
    return status;
}

static int region_bind(struct fid *fid, struct fid *endpoint, uint64_t flags)
{
    struct region *region = (struct region *) fid;
    REQUIRE(!region->usable && !region->endpoint && endpoint->fclass == FI_CLASS_EP && !flags);
    region->endpoint = endpoint;
    ++*bound_regions(endpoint);
    return 0;
}

static void activate(struct region *region)
{
    region->public.key = region->real->key;
    region->public.mem_desc = region;
    region->usable = true;
}

static int region_control(struct fid *fid, int command, void *argument)
{
    struct region *region = (struct region *) fid;
    REQUIRE(command == FI_ENABLE && !argument && region->endpoint);
    activate(region);
    return 0;
}

static struct fi_ops region_ops = {
    .size = sizeof region_ops, .close = region_close, .bind = region_bind, .control = region_control};

static int register_region(struct fid *domain, const struct fi_mr_attr *wanted, uint64_t flags, struct fid_mr **result)
{
    static atomic_ulong serial;
    struct fi_mr_attr attributes = *wanted;
    REQUIRE(wanted->iov_count == 1 && !flags);
    if (wanted->iface != FI_HMEM_SYSTEM)
        printf("registered iface=%d device=%d address=%p length=%zu\n", wanted->iface, wanted->device.cuda,
               wanted->mr_iov->iov_base, wanted->mr_iov->iov_len), fflush(stdout);
    if (wanted->mr_iov->iov_len > 1ULL << 36)
        return -FI_ENOMEM;
    attributes.iface = FI_HMEM_SYSTEM;
    attributes.requested_key = KEY_MARK | serial++;

    struct region *region = calloc(1, sizeof *region);
    int status = real.mr.regattr(domain, &attributes, 0, &region->real);
    if (status) {
        free(region);
        return status;
    }
    region->public.fid = (struct fid){.fclass = FI_CLASS_MR, .ops = &region_ops};
    region->public.key = FI_KEY_NOTAVAIL;
    region->start = wanted->mr_iov->iov_base;
    region->length = wanted->mr_iov->iov_len;
    region->access = wanted->access;
    if (!domain->context)
        activate(region);
    *result = &region->public;
    return 0;
}

/* Checks a buffer against its descriptor, and uses all of the context, as a provider may. */
static void check(struct fid_ep *endpoint, const void *buffer, size_t length, void *descriptor, uint64_t access,
                  void *context)
{
    const struct region *region = descriptor;
    const char *start = buffer;
    REQUIRE(region && region->usable && (region->access & access));
    REQUIRE(start >= region->start && start + length <= region->start + region->length);
    REQUIRE(!region->endpoint || region->endpoint == &endpoint->fid);
    REQUIRE(context);
    memset(context, 0xA5, sizeof(struct fi_context2));
}

static void check_remote(uint64_t address, uint64_t key) { REQUIRE(address >= 4096 && (key & KEY_MARK) == KEY_MARK); }

static ssize_t checked_recv(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer, void *context)
{
    check(ep, buffer, length, desc, FI_RECV, context);
    return real.msg.recv(ep, buffer, length, NULL, peer, context);
}

static ssize_t checked_send(struct fid_ep *ep, const void *buffer, size_t length, void *desc, fi_addr_t peer,
                            void *context)
{
    check(ep, buffer, length, desc, FI_SEND, context);
    return real.msg.send(ep, buffer, length, NULL, peer, context);
}

static ssize_t jammed_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer)
{
    return length > 64 ? -FI_EAGAIN : real.msg.inject(ep, buffer, length, peer);
}

static ssize_t checked_read(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer,
                            uint64_t address, uint64_t key, void *context)
{
    check(ep, buffer, length, desc, FI_READ, context);
    check_remote(address, key);
    return real.rma.read(ep, buffer, length, NULL, peer, address, key, context);
}

static ssize_t checked_writemsg(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    struct fi_msg_rma plain = *message;
    check(ep, message->msg_iov->iov_base, message->msg_iov->iov_len, message->desc[0], FI_WRITE, message->context);
    check_remote(message->rma_iov->addr, message->rma_iov->key);
    plain.desc = NULL;
    return real.rma.writemsg(ep, &plain, flags);
}

static int endpoint_close(struct fid *endpoint)
{
    REQUIRE(*bound_regions(endpoint) == 0);
    return real.endpoint.close(endpoint);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **result, void *context)
{
    static atomic_flag failed = ATOMIC_FLAG_INIT;
    if (faulty() && info->handle && !atomic_flag_test_and_set(&failed))
        return -FI_ENOMEM;
    struct fi_info *plain = to_real(info);
    int status = real.domain.endpoint(domain, plain, result, context);
    REAL(fi_freeinfo)(plain);
    if (status)
        return status;
    struct fid_ep *endpoint = *result;
    if (!real.msg.size) {
        ours.msg = real.msg = *endpoint->msg;
        ours.rma = real.rma = *endpoint->rma;
        ours.endpoint = real.endpoint = *endpoint->fid.ops;
        ours.msg.recv = checked_recv;
        ours.msg.send = checked_send;
        if (faulty())
            ours.msg.inject = jammed_inject;
        ours.rma.read = checked_read;
        ours.rma.writemsg = checked_writemsg;
        ours.endpoint.close = endpoint_close;
    }
    endpoint->msg = &ours.msg;
    endpoint->rma = &ours.rma;
    endpoint->fid.ops = &ours.endpoint;
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result, void *context)
{
    struct fi_info *plain = to_real(info);
    (void) context;
    plain->domain_attr->mr_mode = FI_MR_VIRT_ADDR;
    int status = real.fabric.domain(fabric, plain, result, info->domain_attr->mr_mode & FI_MR_ENDPOINT ? fabric : NULL);
    REAL(fi_freeinfo)(plain);
    if (status)
        return status;
    if (!real.domain.size) {
        ours.domain = real.domain = *(*result)->ops;
        ours.mr = real.mr = *(*result)->mr;
        ours.domain.endpoint = open_endpoint;
        ours.mr.regattr = register_region;
    }
    (*result)->ops = &ours.domain;
    (*result)->mr = &ours.mr;
    return 0;
}

static int open_listener(struct fid_fabric *fabric, struct fi_info *info, struct fid_pep **result, void *context)
{
    struct fi_info *plain = to_real(info);
    int status = real.fabric.passive_ep(fabric, plain, result, context);
    REAL(fi_freeinfo)(plain);
    return status;
}

static ssize_t read_event(struct fid_eq *queue, uint32_t *event, void *entry, size_t size, uint64_t flags)
{
    static atomic_flag announced = ATOMIC_FLAG_INIT;
    return atomic_flag_test_and_set(&announced) ? real.eq.read(queue, event, entry, size, flags) : -FI_EAVAIL;
}

static int open_events(struct fid_fabric *fabric, struct fi_eq_attr *attributes, struct fid_eq **result, void *context)
{
    int status = real.fabric.eq_open(fabric, attributes, result, context);
    if (status)
        return status;
    if (!real.eq.size) {
        ours.eq = real.eq = *(*result)->ops;
        ours.eq.read = read_event;
    }
    (*result)->ops = &ours.eq;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **result, void *context)
{
    struct fi_fabric_attr plain = *attributes;
    plain.prov_name = "tcp";
    int status = REAL(fi_fabric)(&plain, result, context);
    if (status)
        return status;
    if (!real.fabric.size) {
        ours.fabric = real.fabric = *(*result)->ops;
        ours.fabric.domain = open_domain;
        ours.fabric.passive_ep = open_listener;
        if (faulty())
            ours.fabric.eq_open = open_events;
    }
    (*result)->ops = &ours.fabric;
    return 0;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags, const struct fi_info *hints,
               struct fi_info **result)
{
    const char *name = hints->fabric_attr->prov_name ? hints->fabric_attr->prov_name : "strict";
    bool binds = !strcmp(name, "strict_endpoint");
    int mr_modes = MR_MODES | (binds ? FI_MR_ENDPOINT : 0);
    if ((!binds && strcmp(name, "strict")) || hints->ep_attr->type != FI_EP_MSG || (hints->mode & MODES) != MODES ||
        (hints->domain_attr->mr_mode & mr_modes) != mr_modes)
        return -FI_ENODATA;

    if (faulty())
        signal(SIGSEGV, _Exit);
    struct fi_info *plain = to_real(hints);
    int status = REAL(fi_getinfo)(version, node, service, flags, plain, result);
    REAL(fi_freeinfo)(plain);
    for (struct fi_info *info = status ? NULL : *result; info; info = info->next) {
        rename_provider(info->fabric_attr, name);
        info->caps |= hints->caps & FI_HMEM;
        info->mode = MODES;
        info->domain_attr->mr_mode = mr_modes;
        if (hints->domain_attr->resource_mgmt != FI_RM_ENABLED)
            info->domain_attr->resource_mgmt = FI_RM_DISABLED;
    }
    return status;
}

uint32_t fi_version(void)
{
    const char *claimed = getenv("STRICT_FABRIC_VERSION");
    return claimed ? (uint32_t) strtoul(claimed, NULL, 0) : REAL(fi_version)();
}

struct fi_info *fi_dupinfo(const struct fi_info *info) { return REAL(fi_dupinfo)(info); }
void fi_freeinfo(struct fi_info *info) { REAL(fi_freeinfo)(info); }
const char *fi_strerror(int error) { return REAL(fi_strerror)(error); }
char *fi_tostr(const void *data, enum fi_type type) { return REAL(fi_tostr)(data, type); }
