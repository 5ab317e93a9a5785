/*
 * Stands in for libmlx5's direct rules, which need software steering above the root table, and writes down every
 * argument. It is linked to the real libmlx5, where the loader finds every other function. For one thread.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *) dlsym(RTLD_NEXT, #name))
#define MOST_USES 32

/* Every kind of object. None is freed, so using a destroyed one is caught. */
struct object {
    char name[32];
    bool alive;
    int users, use_count;
    struct object *uses[MOST_USES];
};

static char notes[1 << 16];
static size_t used;
static int serial, alive, calls_to_refusal;
static struct object pending;

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    used += vsnprintf(notes + used, sizeof notes - used, format, arguments);
    va_end(arguments);
    if (used >= sizeof notes)
        abort();
}

static void note_bytes(const void *bytes, size_t count)
{
    note(" ");
    for (size_t i = 0; i < count; i++)
        note("%02x", ((const uint8_t *) bytes)[i]);
}

/* Its size, and the bytes that are not zero. */
static void note_match(const struct mlx5dv_flow_match_parameters *match)
{
    note(" %zu{", match->match_sz);
    for (size_t i = 0; i < match->match_sz; i++)
        if (((const uint8_t *) match->match_buf)[i])
            note(" %zu:%02x", i, ((const uint8_t *) match->match_buf)[i]);
    note(" }");
}

static struct object *note_object(void *pointer)
{
    struct object *object = pointer;
    if (!object->alive)
        abort();
    note(" %s", object->name);
    return object;
}

/* The next object that is made keeps this one busy. */
static void use(void *object)
{
    if (pending.use_count == MOST_USES)
        abort();
    pending.uses[pending.use_count++] = note_object(object);
}

static void *make(const char *kind)
{
    struct object *object = NULL;
    if (calls_to_refusal && !--calls_to_refusal) {
        note(" refused\n");
        errno = ENOMEM;
    } else {
        if (!(object = malloc(sizeof *object)))
            abort();
        *object = pending;
        object->alive = true;
        snprintf(object->name, sizeof object->name, "%s%d", kind, ++serial);
        for (int i = 0; i < object->use_count; i++)
            object->uses[i]->users++;
        alive++;
        note(" = %s\n", object->name);
    }
    pending.use_count = 0;
    return object;
}

static int destroy(const char *kind, void *pointer)
{
    note("destroy");
    struct object *object = note_object(pointer);
    note("\n");
    if (strncmp(object->name, kind, strlen(kind)))
        abort();
    if (object->users)
        return EBUSY;
    for (int i = 0; i < object->use_count; i++)
        object->uses[i]->users--;
    object->alive = false;
    alive--;
    return 0;
}

/* Returns the lines since the last call. */
const char *recording_take(void)
{
    notes[used] = '\0';
    used = 0;
    return notes;
}

/* Numbers objects from 1 again, and has one later creation refused: 1 is the next, and 0 is none. */
void recording_restart(int refused)
{
    used = serial = 0;
    calls_to_refusal = refused;
}

int recording_alive(void)
{
    return alive;
}

struct mlx5dv_dr_domain *mlx5dv_dr_domain_create(struct ibv_context *context, enum mlx5dv_dr_domain_type type)
{
    note("domain %s %d", context->device->name, type);
    return make("domain");
}

int mlx5dv_dr_domain_sync(struct mlx5dv_dr_domain *domain, uint32_t flags)
{
    note("sync");
    note_object(domain);
    note(" %u\n", flags);
    return 0;
}

void mlx5dv_dr_domain_set_reclaim_device_memory(struct mlx5dv_dr_domain *domain, bool enable)
{
    note("reclaim");
    note_object(domain);
    note(" %d\n", enable);
}

struct mlx5dv_dr_table *mlx5dv_dr_table_create(struct mlx5dv_dr_domain *domain, uint32_t level)
{
    note("table");
    use(domain);
    note(" %u", level);
    return make("table");
}

struct mlx5dv_dr_matcher *mlx5dv_dr_matcher_create(struct mlx5dv_dr_table *table, uint16_t priority, uint8_t criteria,
                                                   struct mlx5dv_flow_match_parameters *mask)
{
    note("matcher");
    use(table);
    note(" %u %u", priority, criteria);
    note_match(mask);
    return make("matcher");
}

struct mlx5dv_dr_rule *mlx5dv_dr_rule_create(struct mlx5dv_dr_matcher *matcher,
                                             struct mlx5dv_flow_match_parameters *value, size_t count,
                                             struct mlx5dv_dr_action *actions[])
{
    note("rule");
    use(matcher);
    note_match(value);
    for (size_t i = 0; i < count; i++)
        use(actions[i]);
    return make("rule");
}

#define DESTROY(kind) \
    int mlx5dv_dr_##kind##_destroy(struct mlx5dv_dr_##kind *object) { return destroy(#kind, object); }
DESTROY(domain)
DESTROY(table)
DESTROY(matcher)
DESTROY(rule)
DESTROY(action)

/* Takes the function's name, its parameters, and the statements that write them down. */
#define ACTION(name, parameters, ...) \
    struct mlx5dv_dr_action *mlx5dv_dr_action_create_##name parameters \
    { \
        note(#name); \
        __VA_ARGS__; \
        return make("action"); \
    }
#define DOMAIN struct mlx5dv_dr_domain *domain

ACTION(drop, (void), )
ACTION(default_miss, (void), )
ACTION(pop_vlan, (void), )
ACTION(tag, (uint32_t tag), note(" %u", tag))
ACTION(flow_counter, (struct mlx5dv_devx_obj *object, uint32_t offset), note(" %p %u", (void *) object, offset))
ACTION(dest_ibv_qp, (struct ibv_qp *pair), note(" %u", pair->qp_num))
ACTION(dest_devx_tir, (struct mlx5dv_devx_obj *object), note(" %p", (void *) object))
ACTION(dest_table, (struct mlx5dv_dr_table *table), use(table))
ACTION(dest_vport, (DOMAIN, uint32_t vport), use(domain); note(" %u", vport))
ACTION(dest_ib_port, (DOMAIN, uint32_t port), use(domain); note(" %u", port))
ACTION(push_vlan, (DOMAIN, __be32 header), use(domain); note_bytes(&header, sizeof header))
ACTION(modify_header, (DOMAIN, uint32_t flags, size_t size, __be64 edits[]),
       use(domain); note(" %u", flags); for (size_t i = 0; i < size; i += 8) note_bytes(edits + i / 8, 8))
ACTION(packet_reformat,
       (DOMAIN, uint32_t flags, enum mlx5dv_flow_action_packet_reformat_type type, size_t size, void *data),
       use(domain); note(" %u %d %zu", flags, type, size); data ? note_bytes(data, size) : note(" null"))
ACTION(aso, (DOMAIN, struct mlx5dv_devx_obj *object, uint32_t offset, uint32_t flags, uint8_t reg),
       use(domain); note(" %p %u %u %u", (void *) object, offset, flags, reg))

static void use_destination(struct mlx5dv_dr_action_dest_attr *destination)
{
    if (destination->type == MLX5DV_DR_ACTION_DEST) {
        use(destination->dest);
        return;
    }
    note(" (");
    use(destination->dest_reformat->reformat);
    use(destination->dest_reformat->dest);
    note(" )");
}

ACTION(dest_array, (DOMAIN, size_t count, struct mlx5dv_dr_action_dest_attr *destinations[]),
       use(domain); for (size_t i = 0; i < count; i++) use_destination(destinations[i]))
ACTION(flow_sampler, (struct mlx5dv_dr_flow_sampler_attr *sampler),
       use(sampler->default_next_table);
       note(" %u", sampler->sample_ratio);
       for (size_t i = 0; i < sampler->num_sample_actions; i++) use(sampler->sample_actions[i]);
       note_bytes(&sampler->action, sizeof sampler->action))

static void note_meter(struct mlx5dv_dr_flow_meter_attr *meter)
{
    note(" %u %u", meter->active, meter->reg_c_index);
    note_bytes(meter->flow_meter_parameter, meter->flow_meter_parameter_sz);
}

ACTION(flow_meter, (struct mlx5dv_dr_flow_meter_attr *meter), use(meter->next_table); note_meter(meter))

int mlx5dv_dr_action_modify_flow_meter(struct mlx5dv_dr_action *action, struct mlx5dv_dr_flow_meter_attr *meter,
                                       __be64 fields)
{
    note("modify_flow_meter");
    note_object(action);
    note_object(meter->next_table);
    note_meter(meter);
    note(" %lu\n", (unsigned long) be64toh(fields));
    return 0;
}

/* The real library gets the rest too. The model takes these arguments, but cannot show them all. */

struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *common,
                                   struct mlx5dv_cq_init_attr *own)
{
    note("create_cq %u %lu %u %u %u\n", common->cqe, own->comp_mask, own->cqe_comp_res_format, own->flags,
         own->cqe_size);
    return REAL(mlx5dv_create_cq)(context, common, &(struct mlx5dv_cq_init_attr){});
}

struct ibv_qp *mlx5dv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *common,
                                struct mlx5dv_qp_init_attr *own)
{
    note("create_qp %d %lu %u %lu\n", common->qp_type, own->comp_mask, own->create_flags, own->send_ops_flags);
    return REAL(mlx5dv_create_qp)(context, common, &(struct mlx5dv_qp_init_attr){});
}

struct mlx5dv_pp *mlx5dv_pp_alloc(struct ibv_context *context, size_t size, const void *fields, uint32_t flags)
{
    note("pp_alloc %u", flags);
    note_bytes(fields, size);
    note("\n");
    return REAL(mlx5dv_pp_alloc)(context, size, fields, flags);
}
