/*
 * One end of a ping-pong or stream over UCX, as peer.h describes. LIBRARY is "tag" for tagged messages, or "am" for
 * active messages, which are read in place when they are short. The ends swap worker addresses, so nothing listens.
 */
#include <ucp/api/ucp.h>

#include "peer.h"

#define CHECK(call) check(#call, (call))

enum { TAG = 7, MESSAGE_ID = 1, SEND_WINDOW = 32, CACHE_LINE = 64 };

/* What each end tells the other. The packed key and the worker's address follow. */
struct greeting {
    uint64_t memory, key_length;
    char rest[4096];
};

static ucp_context_h context;
static ucp_worker_h worker;
static ucp_ep_h endpoint;
static ucp_rkey_h key;
static uint64_t remote;
static bool active;
static long pending, received;
static volatile uint64_t sink;

static void check(const char *call, ucs_status_t status)
{
    if (status != UCS_OK) {
        fprintf(stderr, "%s: %s\n", call, ucs_status_string(status));
        exit(1);
    }
}

static void on_sent(void *request, ucs_status_t status, void *unused)
{
    (void) unused;
    CHECK(status);
    pending--;
    ucp_request_free(request);
}

static void on_fetched(void *request, ucs_status_t status, size_t length, void *unused)
{
    (void) length, (void) unused;
    CHECK(status);
    received++;
    ucp_request_free(request);
}

/* Naming the memory's type saves UCX from looking it up for each call. */
static const ucp_request_param_t sending = {
    .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_MEMORY_TYPE, .cb.send = on_sent};
static const ucp_request_param_t fetching = {
    .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_MEMORY_TYPE, .cb.recv_am = on_fetched};
static const ucp_request_param_t receiving = {.op_attr_mask = UCP_OP_ATTR_FIELD_MEMORY_TYPE};

/* Returns whether an operation has yet to complete. */
static bool is_pending(ucs_status_ptr_t request)
{
    if (UCS_PTR_IS_ERR(request))
        CHECK(UCS_PTR_STATUS(request));
    return request != NULL;
}

static ucs_status_t on_message(void *unused, const void *header, size_t header_length, void *data, size_t length,
                               const ucp_am_recv_param_t *about)
{
    (void) unused, (void) header, (void) header_length;
    if (about->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) {
        received += !is_pending(ucp_am_recv_data_nbx(worker, data, incoming, length, &fetching));
        return UCS_OK;
    }
    for (uint64_t at = 0, word; at + sizeof word <= length; at += CACHE_LINE) {
        memcpy(&word, (char *) data + at, sizeof word);
        sink = word;
    }
    received++;
    return UCS_OK;
}

static void await_pending(long most)
{
    while (pending > most)
        ucp_worker_progress(worker);
}

static void send_message(size_t length)
{
    await_pending(SEND_WINDOW - 1);
    pending += is_pending(active ? ucp_am_send_nbx(endpoint, MESSAGE_ID, NULL, 0, outgoing, length, &sending)
                                 : ucp_tag_send_nbx(endpoint, outgoing, length, TAG, &sending));
}

static void receive_message(void)
{
    if (active) {
        while (!received)
            ucp_worker_progress(worker);
        received--;
        return;
    }
    ucs_status_ptr_t request = ucp_tag_recv_nbx(worker, incoming, size, TAG, -1, &receiving);
    if (is_pending(request)) {
        ucs_status_t status;
        while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
            ucp_worker_progress(worker);
        CHECK(status);
        ucp_request_free(request);
    }
}

static void ping_pong(long count)
{
    for (long i = 0; i < count; i++) {
        if (!client)
            receive_message();
        send_message(size);
        if (client)
            receive_message();
    }
    await_pending(0);
}

static void stream(long count)
{
    if (client) {
        for (long i = 0; i < count; i++)
            send_message(size);
        receive_message();
    } else {
        for (long i = 0; i < count; i++)
            receive_message();
        send_message(1);
    }
    await_pending(0);
}

static void transfer(long count)
{
    if (!client) {
        receive_message();
        return;
    }
    for (long i = 0; i < count; i++) {
        await_pending(WINDOW - 1);
        pending += is_pending(mode == WRITE ? ucp_put_nbx(endpoint, outgoing, size, remote, key, &sending)
                                            : ucp_get_nbx(endpoint, outgoing, size, remote, key, &sending));
    }
    pending += is_pending(ucp_ep_flush_nbx(endpoint, &sending));
    await_pending(0);
    send_message(1);
    await_pending(0);
}

/* UCX allocates the memory that is read and written, so that the other end can map it. */
static ucp_mem_h print_greeting(void)
{
    struct greeting greeting;
    ucp_mem_h memory;
    ucp_mem_attr_t mapped = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    ucp_worker_attr_t own = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    ucp_mem_map_params_t wanted = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS,
                                   .length = size, .flags = UCP_MEM_MAP_ALLOCATE};
    void *packed;
    size_t length;
    CHECK(ucp_mem_map(context, &wanted, &memory));
    CHECK(ucp_mem_query(memory, &mapped));
    CHECK(ucp_rkey_pack(context, memory, &packed, &length));
    CHECK(ucp_worker_query(worker, &own));
    CHECK(length + own.address_length <= sizeof greeting.rest ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL);
    greeting.memory = (uintptr_t) memset(mapped.address, 1, size);
    greeting.key_length = length;
    memcpy(greeting.rest, packed, length);
    memcpy(greeting.rest + length, own.address, own.address_length);
    print_bytes(&greeting, offsetof(struct greeting, rest) + length + own.address_length);
    return memory;
}

int main(int count, char **arguments)
{
    read_arguments(count, arguments);
    active = !strcmp(library, "am");
    uint64_t features = (active ? UCP_FEATURE_AM : UCP_FEATURE_TAG) | (mode >= READ ? UCP_FEATURE_RMA : 0);
    CHECK(ucp_init(&(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES, .features = features}, NULL, &context));
    CHECK(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker));
    if (active) {
        ucp_am_handler_param_t handler = {
            .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
            .id = MESSAGE_ID, .cb = on_message, .flags = UCP_AM_FLAG_WHOLE_MSG};
        CHECK(ucp_worker_set_am_recv_handler(worker, &handler));
    }
    ucp_mem_h memory = print_greeting();
    struct greeting *other = read_bytes();
    ucp_ep_params_t peer = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                            .address = (ucp_address_t *) (other->rest + other->key_length)};
    CHECK(ucp_ep_create(worker, &peer, &endpoint));
    if (client && mode >= READ) {
        remote = other->memory;
        CHECK(ucp_ep_rkey_unpack(endpoint, other->rest, &key));
    }
    serve_rounds(mode == PINGPONG ? ping_pong : mode == STREAM ? stream : transfer);
    if (key)
        ucp_rkey_destroy(key);
    ucp_worker_destroy(worker);
    CHECK(ucp_mem_unmap(context, memory));
    ucp_cleanup(context);
    return 0;
}
