/*
 * One end of a libfabric ping-pong or stream, as peer.h describes, and as tight as we can make it. LIBRARY is
 * tagged:PROVIDER, which is over RDM, or msg:PROVIDER.
 *
 * With PEER_THREADED=1 it also starts a thread that only sleeps. glibc's locks and the kernel's
 * descriptor table take shortcuts in a process with one thread, which no JVM is.
 */
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>
#include <pthread.h>
#include <unistd.h>

#include "peer.h"

#define CHECK(call) check(#call, (call))
#define POST(call) for (ssize_t status_; (status_ = (call)) != 0; reap()) CHECK(status_ == -FI_EAGAIN ? 0 : status_)

enum { TAG = 7, KEY = 1, STREAM_WINDOW = 32 };

static struct fi_info *info;
static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_cq *queue;
static struct fid_eq *events;
static struct fid_ep *endpoint;
static fi_addr_t peer = FI_ADDR_UNSPEC;
static struct fi_context2 receive_context, transmit_context;
static bool tagged;
static long received, consumed, transmitted, transmits;

static long check(const char *call, long status)
{
    if (status < 0) {
        fprintf(stderr, "%s: %s\n", call, fi_strerror((int) -status));
        exit(1);
    }
    return status;
}

static void reap(void)
{
    struct fi_cq_tagged_entry entries[16];
    ssize_t count = fi_cq_read(queue, entries, 16);
    if (count == -FI_EAGAIN)
        return;
    CHECK(count);
    for (ssize_t i = 0; i < count; i++)
        ++*(entries[i].op_context == &receive_context ? &received : &transmitted);
}

static void post_receive(void)
{
    if (tagged) {
        POST(fi_trecv(endpoint, incoming, size, NULL, FI_ADDR_UNSPEC, TAG, 0, &receive_context));
    } else {
        POST(fi_recv(endpoint, incoming, size, NULL, FI_ADDR_UNSPEC, &receive_context));
    }
}

static void send_message(size_t length)
{
    if (length > info->tx_attr->inject_size) {
        POST(tagged ? fi_tsend(endpoint, outgoing, length, NULL, peer, TAG, &transmit_context)
                    : fi_send(endpoint, outgoing, length, NULL, peer, &transmit_context));
        transmits++;
    } else {
        POST(tagged ? fi_tinject(endpoint, outgoing, length, peer, TAG) : fi_inject(endpoint, outgoing, length, peer));
    }
}

/* A receive is reposted after the next send, where it overlaps the peer's work. */
static void ping_pong(long count)
{
    long base = received;
    for (long i = 1; i <= count; i++) {
        while (!client && received < base + i)
            reap();
        send_message(size);
        post_receive();
        while (client && received < base + i)
            reap();
    }
    while (transmitted < transmits)
        reap();
}

/* Each message is sent by itself, and the last is answered. */
static void stream(long count)
{
    for (long i = 0; client && i < count; i++) {
        while (transmits - transmitted >= STREAM_WINDOW)
            reap();
        send_message(size);
    }
    for (long i = 1; i <= (client ? 1 : count); i++) {
        while (consumed == received)
            reap();
        consumed++;
        post_receive();
    }
    if (!client)
        send_message(1);
    while (transmitted < transmits)
        reap();
}

/* Writes complete on delivery, as the transport API promises of its own. */
static void transfer(long count)
{
    struct iovec local = {outgoing, size};
    struct fi_rma_iov remote = {0, size, KEY};
    struct fi_msg_rma message = {&local, NULL, 1, peer, &remote, 1, &transmit_context, 0};
    if (!client) {
        for (long before = received; received == before;)
            reap();
        post_receive();
        return;
    }
    for (long i = 0; i < count; i++, transmits++) {
        while (transmits - transmitted >= WINDOW)
            reap();
        POST(mode == WRITE ? fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                           : fi_read(endpoint, outgoing, size, NULL, peer, 0, KEY, &transmit_context));
    }
    while (transmitted < transmits)
        reap();
    send_message(1);
}

static void print_name(struct fid *named)
{
    unsigned char name[256];
    size_t length = sizeof name;
    CHECK(fi_getname(named, name, &length));
    print_bytes(name, length);
}

static void open_endpoint(struct fi_info *described, struct fid *partner)
{
    CHECK(fi_endpoint(domain, described, &endpoint, NULL));
    CHECK(fi_ep_bind(endpoint, partner, 0));
    CHECK(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV));
    CHECK(fi_enable(endpoint));
    for (int i = 0; i < (mode == STREAM ? STREAM_WINDOW : 2); i++)
        post_receive();
}

static void meet_unconnected(void)
{
    struct fid_av *peers;
    CHECK(fi_av_open(domain, &(struct fi_av_attr){0}, &peers, NULL));
    open_endpoint(info, &peers->fid);
    print_name(&endpoint->fid);
    CHECK(fi_av_insert(peers, read_bytes(), 1, &peer, 0, NULL) == 1 ? 0 : -FI_EINVAL);
}

static void meet_connected(void)
{
    struct fi_eq_cm_entry event;
    uint32_t type;
    CHECK(fi_eq_open(fabric, &(struct fi_eq_attr){.wait_obj = FI_WAIT_NONE}, &events, NULL));
    if (client) {
        open_endpoint(info, &events->fid);
        CHECK(fi_connect(endpoint, read_bytes(), NULL, 0));
        print_bytes("", 0);
    } else {
        struct fid_pep *listener;
        CHECK(fi_passive_ep(fabric, info, &listener, NULL));
        CHECK(fi_pep_bind(listener, &events->fid, 0));
        CHECK(fi_listen(listener));
        print_name(&listener->fid);
        read_bytes();
    }
    do {
        ssize_t status = fi_eq_read(events, &type, &event, sizeof event, 0);
        type = status == -FI_EAGAIN ? FI_NOTIFY : type;
        CHECK(status == -FI_EAGAIN ? 0 : status);
        if (type == FI_CONNREQ) {
            open_endpoint(event.info, &events->fid);
            CHECK(fi_accept(endpoint, NULL, 0));
        }
    } while (type != FI_CONNECTED);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

int main(int count, char **arguments)
{
    read_arguments(count, arguments);
    const char *provider = strchr(library, ':') + 1, *threaded = getenv("PEER_THREADED");
    bool local = !strcmp(provider, "shm");
    tagged = !strncmp(library, "tagged:", strlen("tagged:"));
    if (threaded && !strcmp(threaded, "1"))
        CHECK(-pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL));

    struct fi_info *hints = fi_allocinfo();
    hints->caps = tagged ? FI_TAGGED : FI_MSG | FI_RMA;
    hints->ep_attr->type = tagged ? FI_EP_RDM : FI_EP_MSG;
    hints->domain_attr->threading = local ? FI_THREAD_COMPLETION : FI_THREAD_SAFE;
    hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR;
    hints->fabric_attr->prov_name = strdup(provider);
    CHECK(fi_getinfo(FI_VERSION(1, 17), local ? NULL : "127.0.0.1", NULL, local ? 0 : FI_SOURCE, hints, &info));
    CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
    CHECK(fi_domain(fabric, info, &domain, NULL));
    CHECK(fi_cq_open(domain, &(struct fi_cq_attr){.size = 4 * STREAM_WINDOW, .format = FI_CQ_FORMAT_TAGGED}, &queue, NULL));
    if (mode >= READ) {
        struct fid_mr *region;
        CHECK(fi_mr_reg(domain, outgoing, size, FI_REMOTE_READ | FI_REMOTE_WRITE, 0, KEY, 0, &region, NULL));
    }
    (tagged ? meet_unconnected : meet_connected)();

    serve_rounds(mode == PINGPONG ? ping_pong : mode == STREAM ? stream : transfer);
    return fi_close(&endpoint->fid);
}
