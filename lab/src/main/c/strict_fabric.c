/*
 * A libfabric whose providers make the demands of hardware ones, and abort if one is not met.
 * The real tcp provider moves the data.
 *
 *   strict           MSG. As verbs and efa: FI_CONTEXT2, FI_RX_CQ_DATA, and FI_MR_LOCAL, VIRT_ADDR,
 *                    ALLOCATED, PROV_KEY and HMEM.
 *   strict_endpoint  The same, and as cxi: FI_MR_ENDPOINT.
 *   verbs            As strict. The last byte of a write lands only when a read follows it, and a closed key stays alive
 *                    unless its memory's cache monitor is off.
 *   efa              RDM, over ofi_rxm, with offsets for addresses. It aborts if it may use shm within a host, or may
 *                    call CUDA for a GPU's memory. A closed key fails as FI_EINVAL with code 7.
 *   cxi              RDM, with FI_MR_ENDPOINT and 48 bits of tag. It takes no DSCP, and keeps closed keys alive unless
 *                    its variables say otherwise. A closed key fails as FI_EIO with code 18.
 *
 * All leave resource management off unless it is asked for, as opx does. A domain of efa or cxi has four endpoints.
 *
 * STRICT_FABRIC_DEVICES gives efa and cxi their domains, as in "efa0-rdm:100,efa1-rdm:400". The number is the link's
 * Gbit/s, and the PCI buses count from 1. STRICT_FABRIC_GPU=none takes FI_HMEM away, and =copied has it need CUDA.
 *
 * CUDA's memory is that of host_cuda.c. STRICT_FABRIC_LOG prints each registration of a device's memory.
 *
 * STRICT_FABRIC_FAULTS adds what real providers do rarely: fi_getinfo takes SIGSEGV, the first read of an event
 * queue announces an error that has gone, the first endpoint for a request fails, long injects never find room,
 * and a tagged one of 57 bytes is lost.
 *
 * STRICT_FABRIC_VERSION overrides fi_version. Objects are the real ones, with their tables replaced.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MODES (FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA)
#define MR_MODES (FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_HMEM)
#define REAL(name) ((__typeof__(name) *) dlsym(real_library(), #name))
#define REQUIRE(rule) ((rule) ? (void) 0 : (fprintf(stderr, "strict: broken rule: %s\n", #rule), abort()))

/* A key is this mark, the process, a serial number, and nothing that the caller asked for. */
#define KEY_MARK 0x5700000000000000ULL
#define KEY_PREFIX (KEY_MARK | (uint64_t) getpid() << 32)
#define CLOSED_KEYS 65521 /* a prime, so that the process counts too */
#define MOST_ENDPOINTS 4

/* What the headers of 1.17 lack. */
enum { CUDA_API_PERMITTED = 10, SHARED_MEMORY_PERMITTED = 11 };
#define MR_DMABUF (1ULL << 40)
struct dmabuf { int fd; uint64_t offset; size_t length; char *base; };

struct region {
    struct fid_mr public;
    struct fid_mr *real;
    char *start;
    char *view; /* Where the processor finds the same bytes. */
    size_t length;
    uint64_t access;
    struct fid *domain, *endpoint;
    struct region *next_stale;
    bool usable, on_gpu, mapped;
};

/* A byte that has been acknowledged, and is not in the peer's memory yet. */
struct held { struct held *next; uint64_t address, key; char byte; };

/* The contexts of domains and endpoints. */
struct domain { atomic_int endpoints, regions; struct region *_Atomic stale; };
struct endpoint { struct domain *domain; atomic_long bound_regions; struct held *held; bool uses_shm, calls_cuda; };

struct tables {
    struct fi_ops_fabric fabric; struct fi_ops_domain domain; struct fi_ops_mr mr; struct fi_ops_msg msg;
    struct fi_ops_tagged tagged; struct fi_ops_rma rma; struct fi_ops fabric_fid, domain_fid, endpoint; struct fi_ops_ep options;
    struct fi_ops_eq eq; struct fi_ops_cq cq;
};

/* Tables are the same for every object of a real provider, so one copy of each serves. */
static struct provider {
    const char *name;
    bool rdm, binds;
    int refusal, refusal_code;
    struct tables real, ours;
} providers[] = {
    {.name = "strict"},
    {.name = "strict_endpoint", .binds = true},
    {.name = "efa", .rdm = true, .refusal = FI_EINVAL, .refusal_code = 7},
    {.name = "cxi", .rdm = true, .binds = true, .refusal = FI_EIO, .refusal_code = 18},
    {.name = "verbs"},
}, *const efa = &providers[2], *const cxi = &providers[3], *const verbs = &providers[4];

/* The keys that any process has closed. Real adapters tell the initiator so, and tcp only drops the connection. */
static _Atomic uint64_t *closed_keys;

__attribute__((constructor)) static void map_closed_keys(void)
{
    Dl_info library;
    char *path;
    REQUIRE(dladdr(&closed_keys, &library) && asprintf(&path, "%s.closed", library.dli_fname) > 0);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(file >= 0 && !ftruncate(file, CLOSED_KEYS * sizeof *closed_keys));
    closed_keys = mmap(NULL, CLOSED_KEYS * sizeof *closed_keys, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(closed_keys != MAP_FAILED);
    close(file);
    free(path);
}

static _Atomic uint64_t *place_of(uint64_t key) { return &closed_keys[key % CLOSED_KEYS]; }

static struct provider *named(const char *name)
{
    for (size_t i = 0; i < sizeof providers / sizeof *providers; i++)
        if (!strcmp(name ? name : "strict", providers[i].name))
            return &providers[i];
    return NULL;
}

static struct provider *owner_of(const void *table)
{
    return &providers[((const char *) table - (const char *) providers) / sizeof *providers];
}

/* The real provider's version of one of an object's tables. */
#define REAL_OF(table, field) (owner_of(table)->real.field)

static bool is(const char *variable, const char *value) { return getenv(variable) && !strcmp(getenv(variable), value); }

static char *real_name(const struct provider *provider) { return provider->rdm ? "tcp;ofi_rxm" : "tcp"; }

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
static struct fi_info *to_real(const struct provider *provider, const struct fi_info *info)
{
    struct fi_info *copy = REAL(fi_dupinfo)(info);
    rename_provider(copy->fabric_attr, real_name(provider));
    if (provider->rdm) {
        free(copy->domain_attr->name);
        copy->domain_attr->name = strdup("lo");
    }
    copy->caps &= ~FI_HMEM;
    copy->mode = 0;
    copy->domain_attr->mr_mode = 0;
    return copy;
}

static struct endpoint *state_of(struct fid *endpoint) { return endpoint->context; }

static int region_free(struct region *region)
{
    *place_of(region->real->key) = region->real->key;
    int status = fi_close(&region->real->fid);
    size_t slack = (uintptr_t) region->view % getpagesize();
    if (region->mapped)
        munmap(region->view - slack, slack + region->length);
    free(region);
    return status;
}

static bool outlives_close(const struct region *region)
{
    if (owner_of(region->domain->ops) == verbs)
        return region->on_gpu ? !is("FI_MR_CUDA_CACHE_MONITOR_ENABLED", "0") : !is("FI_MR_CACHE_MONITOR", "disabled");
    return owner_of(region->domain->ops) == cxi &&
           !(is("FI_CXI_OPTIMIZED_MRS", "0") && is("FI_CXI_MR_MATCH_EVENTS", "1") && is("FI_CXI_PROV_KEY_CACHE", "0"));
}

static int region_close(struct fid *fid)
{
    struct region *region = (struct region *) fid;
    struct domain *domain = region->domain->context;
    if (region->endpoint)
        --state_of(region->endpoint)->bound_regions;
    region->usable = false;
    domain->regions--;
    if (!outlives_close(region))
        return region_free(region);
    region->next_stale = atomic_exchange(&domain->stale, region);
    return 0;
}

static int region_bind(struct fid *fid, struct fid *endpoint, uint64_t flags)
{
    struct region *region = (struct region *) fid;
    REQUIRE(!region->usable && !region->endpoint && endpoint->fclass == FI_CLASS_EP && !flags);
    region->endpoint = endpoint;
    ++state_of(endpoint)->bound_regions;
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

/* An adapter reaches a dmabuf's pages without the device's addresses, and so does a mapping of it.
 * One of host_cuda.c's starts at its descriptor's position. */
static char *map_dmabuf(const struct dmabuf *dmabuf)
{
    size_t slack = dmabuf->offset % getpagesize();
    char *pages = mmap(NULL, slack + dmabuf->length, PROT_READ | PROT_WRITE, MAP_SHARED, dmabuf->fd,
                       lseek(dmabuf->fd, 0, SEEK_CUR) + dmabuf->offset - slack);
    REQUIRE(fi_version() >= FI_VERSION(1, 20) && pages != MAP_FAILED);
    return pages + slack;
}

static int find_cuda(struct dl_phdr_info *library, size_t size, void *result)
{
    (void) size;
    return strstr(library->dlpi_name, "hostcuda") ? *(const char **) result = library->dlpi_name, 1 : 0;
}

static char *peer_memory(void *address)
{
    const char *path = NULL;
    REQUIRE(dl_iterate_phdr(find_cuda, &path));
    return ((char *(*)(void *)) dlsym(dlopen(path, RTLD_NOW | RTLD_NOLOAD), "host_cuda_peer_memory"))(address);
}

static int register_region(struct fid *domain, const struct fi_mr_attr *wanted, uint64_t flags, struct fid_mr **result)
{
    static atomic_uint serial;
    const struct dmabuf *dmabuf = flags ? (const void *) wanted->mr_iov : NULL;
    struct iovec range = dmabuf ? (struct iovec){dmabuf->base + dmabuf->offset, dmabuf->length} : *wanted->mr_iov;
    REQUIRE(wanted->iov_count == 1 && !(flags & ~MR_DMABUF));
    if (wanted->iface != FI_HMEM_SYSTEM && getenv("STRICT_FABRIC_LOG"))
        printf("registered iface=%d device=%d address=%p length=%zu%s\n", wanted->iface, wanted->device.cuda,
               range.iov_base, range.iov_len, dmabuf ? " dmabuf" : ""), fflush(stdout);
    if (range.iov_len > 1ULL << 36)
        return -FI_ENOMEM;
    char *view = dmabuf ? map_dmabuf(dmabuf) : wanted->iface == FI_HMEM_CUDA ? peer_memory(range.iov_base) : range.iov_base;
    if (!view)
        return -FI_EFAULT;

    struct region *region = calloc(1, sizeof *region);
    region->mapped = dmabuf;
    region->start = range.iov_base;
    region->view = range.iov_base = view;
    struct fi_mr_attr attributes = *wanted;
    attributes.mr_iov = &range;
    attributes.iface = FI_HMEM_SYSTEM;
    attributes.offset = view - region->start; /* The real provider adds this to a peer's virtual address. */
    attributes.requested_key = KEY_PREFIX | serial++;
    if (*place_of(attributes.requested_key) == attributes.requested_key) /* An earlier process had our id. */
        *place_of(attributes.requested_key) = 0;
    int status = REAL_OF(domain->ops, mr).regattr(domain, &attributes, 0, &region->real);
    if (status) {
        free(region);
        return status;
    }
    region->public.fid = (struct fid){.fclass = FI_CLASS_MR, .ops = &region_ops};
    region->public.key = FI_KEY_NOTAVAIL;
    region->length = range.iov_len;
    region->access = wanted->access;
    region->domain = domain;
    ((struct domain *) domain->context)->regions++;
    region->on_gpu = wanted->iface == FI_HMEM_CUDA;
    if (!owner_of(domain->ops)->binds)
        activate(region);
    *result = &region->public;
    return 0;
}

/* Checks a buffer against its descriptor, and uses all of the context, as a provider may. */
static void *check(struct fid_ep *endpoint, const void *buffer, size_t length, void *descriptor, uint64_t access,
                   void *context)
{
    const struct region *region = descriptor;
    const char *start = buffer;
    REQUIRE(region && region->usable && (region->access & access));
    REQUIRE(start >= region->start && start + length <= region->start + region->length);
    REQUIRE(!region->endpoint || region->endpoint == &endpoint->fid);
    REQUIRE(!region->on_gpu || !state_of(&endpoint->fid)->calls_cuda);
    REQUIRE(context);
    memset(context, 0xA5, sizeof(struct fi_context2));
    return region->view + (start - region->start);
}

/* The context keeps the key, for an error to be told by. */
static void check_remote(struct fid_ep *ep, uint64_t address, uint64_t key, void *context)
{
    REQUIRE((address >= 4096 || owner_of(ep->rma)->rdm) && (key & KEY_MARK) == KEY_MARK);
    *(uint64_t *) context = key;
}

static void check_tag(struct fid_ep *ep, uint64_t tag) { REQUIRE(owner_of(ep->tagged) != cxi || !(tag >> 48)); }

static ssize_t checked_recv(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer, void *context)
{
    return REAL_OF(ep->msg, msg).recv(ep, check(ep, buffer, length, desc, FI_RECV, context), length, NULL, peer, context);
}

static ssize_t checked_send(struct fid_ep *ep, const void *buffer, size_t length, void *desc, fi_addr_t peer,
                            void *context)
{
    return REAL_OF(ep->msg, msg).send(ep, check(ep, buffer, length, desc, FI_SEND, context), length, NULL, peer, context);
}

static ssize_t jammed_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer)
{
    return length > 64 ? -FI_EAGAIN : REAL_OF(ep->msg, msg).inject(ep, buffer, length, peer);
}

static ssize_t checked_trecv(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer, uint64_t tag,
                             uint64_t ignore, void *context)
{
    check_tag(ep, tag | ignore);
    buffer = check(ep, buffer, length, desc, FI_RECV, context);
    return REAL_OF(ep->tagged, tagged).recv(ep, buffer, length, NULL, peer, tag, ignore, context);
}

static ssize_t checked_tsend(struct fid_ep *ep, const void *buffer, size_t length, void *desc, fi_addr_t peer,
                             uint64_t tag, void *context)
{
    check_tag(ep, tag);
    buffer = check(ep, buffer, length, desc, FI_SEND, context);
    return REAL_OF(ep->tagged, tagged).send(ep, buffer, length, NULL, peer, tag, context);
}

static ssize_t lossy_tinject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t peer, uint64_t tag)
{
    return length == 57 ? 0 : REAL_OF(ep->tagged, tagged).inject(ep, buffer, length, peer, tag);
}

static ssize_t checked_read(struct fid_ep *ep, void *buffer, size_t length, void *desc, fi_addr_t peer,
                            uint64_t address, uint64_t key, void *context)
{
    buffer = check(ep, buffer, length, desc, FI_READ, context);
    check_remote(ep, address, key, context);
    for (struct held **first = &state_of(&ep->fid)->held, *held; (held = *first); free(held)) {
        ssize_t status = REAL_OF(ep->rma, rma).inject(ep, &held->byte, 1, peer, held->address, held->key);
        if (status)
            return status;
        *first = held->next;
    }
    return REAL_OF(ep->rma, rma).read(ep, buffer, length, NULL, peer, address, key, context);
}

static ssize_t checked_writemsg(struct fid_ep *ep, const struct fi_msg_rma *message, uint64_t flags)
{
    struct fi_msg_rma plain = *message;
    struct iovec local = *message->msg_iov;
    local.iov_base = check(ep, local.iov_base, local.iov_len, message->desc[0], FI_WRITE, message->context);
    check_remote(ep, message->rma_iov->addr, message->rma_iov->key, message->context);
    plain.msg_iov = &local;
    plain.desc = NULL;
    struct fi_rma_iov remote = *message->rma_iov;
    bool holds = owner_of(ep->rma) == verbs && local.iov_len > 1;
    remote.len = local.iov_len -= holds;
    plain.rma_iov = &remote;
    ssize_t status = REAL_OF(ep->rma, rma).writemsg(ep, &plain, flags);
    if (!status && holds) {
        struct held **last = &state_of(&ep->fid)->held;
        while (*last)
            last = &(*last)->next;
        *last = malloc(sizeof **last);
        **last = (struct held){NULL, remote.addr + remote.len, remote.key, ((char *) local.iov_base)[remote.len]};
    }
    return status;
}

static int set_option(struct fid *endpoint, int level, int option, const void *value, size_t size)
{
    REQUIRE(level == FI_OPT_ENDPOINT && size == sizeof(bool));
    if (option == SHARED_MEMORY_PERMITTED && fi_version() >= FI_VERSION(1, 21) && owner_of(endpoint->ops) == efa) {
        state_of(endpoint)->uses_shm &= *(const bool *) value;
        return 0;
    }
    if (option != CUDA_API_PERMITTED || fi_version() < FI_VERSION(1, 18))
        return -FI_ENOPROTOOPT;
    if (is("STRICT_FABRIC_GPU", "copied"))
        return -FI_EOPNOTSUPP;
    state_of(endpoint)->calls_cuda = *(const bool *) value;
    return 0;
}

static int endpoint_control(struct fid *endpoint, int command, void *argument)
{
    REQUIRE(command != FI_ENABLE || !state_of(endpoint)->uses_shm);
    return REAL_OF(endpoint->ops, endpoint).control(endpoint, command, argument);
}

static int endpoint_close(struct fid *endpoint)
{
    struct endpoint *state = state_of(endpoint);
    REQUIRE(state->bound_regions == 0);
    state->domain->endpoints--;
    for (struct held *held; (held = state->held); free(held))
        state->held = held->next;
    free(state);
    return REAL_OF(endpoint->ops, endpoint).close(endpoint);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **result, void *context)
{
    static atomic_flag failed = ATOMIC_FLAG_INIT;
    struct provider *provider = owner_of(domain->ops);
    struct tables *real = &provider->real, *ours = &provider->ours;
    struct domain *parent = domain->fid.context;
    if (faulty() && info->handle && !atomic_flag_test_and_set(&failed))
        return -FI_ENOMEM;
    if (provider->rdm && parent->endpoints >= MOST_ENDPOINTS)
        return -FI_ENOSPC;
    if (provider == cxi && (info->tx_attr->tclass & FI_TC_DSCP))
        return -FI_EINVAL;
    if (info->tx_attr->tclass)
        printf("tclass=%#x\n", info->tx_attr->tclass), fflush(stdout);
    struct fi_info *plain = to_real(provider, info);
    int status = real->domain.endpoint(domain, plain, result, context);
    REAL(fi_freeinfo)(plain);
    if (status)
        return status;
    struct fid_ep *endpoint = *result;
    if (!real->msg.size) {
        ours->msg = real->msg = *endpoint->msg;
        ours->rma = real->rma = *endpoint->rma;
        ours->endpoint = real->endpoint = *endpoint->fid.ops;
        ours->options = *endpoint->ops;
        if (provider->rdm)
            ours->tagged = real->tagged = *endpoint->tagged;
        ours->msg.recv = checked_recv;
        ours->msg.send = checked_send;
        ours->tagged.recv = checked_trecv;
        ours->tagged.send = checked_tsend;
        if (faulty())
            ours->msg.inject = jammed_inject, ours->tagged.inject = lossy_tinject;
        ours->rma.read = checked_read;
        ours->rma.writemsg = checked_writemsg;
        ours->endpoint.close = endpoint_close;
        ours->endpoint.control = endpoint_control;
        ours->options.setopt = set_option;
    }
    struct endpoint *state = endpoint->fid.context = calloc(1, sizeof *state);
    state->domain = parent;
    state->uses_shm = provider == efa && !is("FI_EFA_ENABLE_SHM_TRANSFER", "0");
    state->calls_cuda = fi_version() >= FI_VERSION(1, 18);
    parent->endpoints++;
    endpoint->msg = &ours->msg;
    endpoint->tagged = &ours->tagged;
    endpoint->rma = &ours->rma;
    endpoint->ops = &ours->options;
    endpoint->fid.ops = &ours->endpoint;
    return 0;
}

static ssize_t read_error(struct fid_cq *queue, struct fi_cq_err_entry *entry, uint64_t flags)
{
    const struct provider *provider = owner_of(queue->ops);
    ssize_t count = provider->real.cq.readerr(queue, entry, flags);
    uint64_t key = count > 0 && entry->op_context ? *(uint64_t *) entry->op_context : 0;
    entry->prov_errno = 0;
    if (provider->refusal && key && *place_of(key) == key) {
        entry->err = provider->refusal;
        entry->prov_errno = provider->refusal_code;
    }
    return count;
}

static const char *name_error(struct fid_cq *queue, int code, const void *data, char *buffer, size_t length)
{
    (void) queue, (void) code, (void) data, (void) buffer, (void) length;
    return "bad remote key";
}

/* ofi_rxm cannot be waited for once an endpoint has closed, so it is never offered. */
static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **result, void *context)
{
    struct tables *real = &owner_of(domain->ops)->real, *ours = &owner_of(domain->ops)->ours;
    int status = attributes->wait_obj == FI_WAIT_NONE ? real->domain.cq_open(domain, attributes, result, context)
                                                      : -FI_ENOSYS;
    if (status)
        return status;
    if (!real->cq.size) {
        ours->cq = real->cq = *(*result)->ops;
        ours->cq.readerr = read_error;
        ours->cq.strerror = name_error;
    }
    (*result)->ops = &ours->cq;
    return 0;
}

/* ofi_rxm stays busy after a long message that never finished. The providers that it stands in for do not. */
static int without_leak(const struct provider *provider, int status)
{
    return provider->rdm && status == -FI_EBUSY ? 0 : status;
}

static int fabric_close(struct fid *fid)
{
    const struct provider *provider = owner_of(fid->ops);
    return without_leak(provider, provider->real.fabric_fid.close(fid));
}

static int domain_close(struct fid *fid)
{
    const struct provider *provider = owner_of(fid->ops);
    struct domain *domain = fid->context;
    REQUIRE(domain->regions == 0 && domain->endpoints == 0);
    for (struct region *region = domain->stale, *next; region; region = next) {
        next = region->next_stale;
        region_free(region);
    }
    free(domain);
    return without_leak(provider, provider->real.domain_fid.close(fid));
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **result, void *context)
{
    struct provider *provider = owner_of(fabric->ops);
    struct tables *real = &provider->real, *ours = &provider->ours;
    struct fi_info *plain = to_real(provider, info);
    plain->domain_attr->mr_mode = provider->rdm ? 0 : FI_MR_VIRT_ADDR;
    int status = real->fabric.domain(fabric, plain, result, context);
    REAL(fi_freeinfo)(plain);
    if (status)
        return status;
    if (!real->domain.size) {
        ours->domain = real->domain = *(*result)->ops;
        ours->mr = real->mr = *(*result)->mr;
        ours->domain_fid = real->domain_fid = *(*result)->fid.ops;
        ours->domain.endpoint = open_endpoint;
        if (provider->rdm)
            ours->domain.cq_open = open_queue;
        ours->mr.regattr = register_region;
        ours->domain_fid.close = domain_close;
    }
    (*result)->fid.context = calloc(1, sizeof(struct domain));
    (*result)->fid.ops = &ours->domain_fid;
    (*result)->ops = &ours->domain;
    (*result)->mr = &ours->mr;
    return 0;
}

static int open_listener(struct fid_fabric *fabric, struct fi_info *info, struct fid_pep **result, void *context)
{
    struct fi_info *plain = to_real(owner_of(fabric->ops), info);
    int status = REAL_OF(fabric->ops, fabric).passive_ep(fabric, plain, result, context);
    REAL(fi_freeinfo)(plain);
    return status;
}

static ssize_t read_event(struct fid_eq *queue, uint32_t *event, void *entry, size_t size, uint64_t flags)
{
    static atomic_flag announced = ATOMIC_FLAG_INIT;
    return atomic_flag_test_and_set(&announced) ? REAL_OF(queue->ops, eq).read(queue, event, entry, size, flags)
                                                : -FI_EAVAIL;
}

static int open_events(struct fid_fabric *fabric, struct fi_eq_attr *attributes, struct fid_eq **result, void *context)
{
    struct tables *real = &owner_of(fabric->ops)->real, *ours = &owner_of(fabric->ops)->ours;
    int status = real->fabric.eq_open(fabric, attributes, result, context);
    if (status)
        return status;
    if (!real->eq.size) {
        ours->eq = real->eq = *(*result)->ops;
        ours->eq.read = read_event;
    }
    (*result)->ops = &ours->eq;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **result, void *context)
{
    struct provider *provider = named(attributes->prov_name);
    struct tables *real = &provider->real, *ours = &provider->ours;
    struct fi_fabric_attr plain = *attributes;
    plain.prov_name = real_name(provider);
    int status = REAL(fi_fabric)(&plain, result, context);
    if (status)
        return status;
    if (!real->fabric.size) {
        ours->fabric = real->fabric = *(*result)->ops;
        ours->fabric_fid = real->fabric_fid = *(*result)->fid.ops;
        ours->fabric_fid.close = fabric_close;
        ours->fabric.domain = open_domain;
        ours->fabric.passive_ep = open_listener;
        if (faulty())
            ours->fabric.eq_open = open_events;
    }
    (*result)->fid.ops = &ours->fabric_fid;
    (*result)->ops = &ours->fabric;
    return 0;
}

static int keep_adapter(struct fid *adapter) { return (void) adapter, 0; }

/* fi_dupinfo copies an adapter through this, and every copy can be the same one. */
static int share_adapter(struct fid *adapter, int command, void *copy)
{
    return command == FI_DUP ? *(struct fid **) copy = adapter, 0 : -FI_ENOSYS;
}

/* Replaces a list with copies of its first entry, one for each of STRICT_FABRIC_DEVICES. */
static void make_devices(struct fi_info **list)
{
    static struct fi_ops ops = {.size = sizeof ops, .close = keep_adapter, .control = share_adapter};
    static struct { struct fid_nic nic; struct fi_bus_attr bus; struct fi_link_attr link; } adapters[8];
    const char *rest = getenv("STRICT_FABRIC_DEVICES") ? getenv("STRICT_FABRIC_DEVICES") : "nic0-rdm:100";
    struct fi_info *found = *list;
    char *name;
    for (int i = 0, speed, length; i < 8 && sscanf(rest, "%m[^:]:%d%n", &name, &speed, &length) == 2; i++) {
        rest += length + (rest[length] == ',');
        adapters[i].bus = (struct fi_bus_attr){.bus_type = FI_BUS_PCI, .attr.pci.bus_id = i + 1};
        adapters[i].link.speed = speed * 1000000000UL;
        adapters[i].nic = (struct fid_nic){.fid.ops = &ops, .bus_attr = &adapters[i].bus, .link_attr = &adapters[i].link};
        struct fi_info *info = *list = REAL(fi_dupinfo)(found);
        free(info->domain_attr->name);
        info->domain_attr->name = name;
        info->domain_attr->ep_cnt = MOST_ENDPOINTS;
        info->nic = &adapters[i].nic;
        list = &info->next;
    }
    REAL(fi_freeinfo)(found);
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags, const struct fi_info *hints,
               struct fi_info **result)
{
    const struct provider *provider = named(hints->fabric_attr->prov_name);
    if (!provider)
        return -FI_ENODATA;
    int mr_modes = (MR_MODES & ~(provider->rdm ? FI_MR_VIRT_ADDR : 0)) | (provider->binds ? FI_MR_ENDPOINT : 0);
    if (hints->ep_attr->type != (provider->rdm ? FI_EP_RDM : FI_EP_MSG) || (hints->mode & MODES) != MODES ||
        (hints->domain_attr->mr_mode & mr_modes) != mr_modes ||
        ((hints->caps & FI_HMEM) && is("STRICT_FABRIC_GPU", "none")))
        return -FI_ENODATA;

    if (faulty())
        signal(SIGSEGV, _Exit);
    struct fi_info *plain = to_real(provider, hints);
    /* Every device is on loopback. */
    if (provider->rdm || (!node && !hints->src_addr && !hints->dest_addr)) {
        free(plain->src_addr);
        plain->src_addr = NULL, plain->src_addrlen = 0, plain->addr_format = FI_FORMAT_UNSPEC;
        node = "127.0.0.1", service = NULL, flags = FI_SOURCE;
    }
    uint32_t newest = REAL(fi_version)();
    int status = REAL(fi_getinfo)(version < newest ? version : newest, node, service, flags, plain, result);
    REAL(fi_freeinfo)(plain);
    if (!status && provider->rdm)
        make_devices(result);
    for (struct fi_info *info = status ? NULL : *result; info; info = info->next) {
        rename_provider(info->fabric_attr, provider->name);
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
