/* Small resources of the mlx5 driver. */
#include <fcntl.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <sys/mman.h>

#include "call.h"

/* The offset of an object's page in the device node. An earlier owner's doorbells are wiped. */
static uint64_t fresh_page(struct call *c, struct object *o)
{
	uint64_t offset = (uint64_t)handle_of(o) * UAR_BYTES;

	fallocate(c->context->ctx.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, UAR_BYTES);
	return offset;
}

int driver_alloc_uar(struct call *c)
{
	uint64_t type = scalar(c, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE), offset;
	struct object *o;
	void *page;

	if (type > MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC || (type == MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF && !has(BLUEFLAME)))
		return EOPNOTSUPP;
	if (!(o = object_new(c->context, UAR)))
		return ENOMEM;
	offset = fresh_page(c, o);
	page = mmap(NULL, UAR_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, c->context->ctx.fd, offset);
	if (page == MAP_FAILED) {
		object_destroy(o);
		return ENOMEM;
	}
	o->mapping.start = page;
	o->mapping.length = UAR_BYTES;
	watch(o);
	OUTPUT(c, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, uint64_t, offset);
	OUTPUT(c, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, uint32_t, UAR_BYTES);
	OUTPUT(c, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, uint32_t, number_of(o));
	return output_id(c, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, handle_of(o));
}

/* A doorbell page for an emulated virtio device. Nothing listens to it. */
int driver_alloc_var(struct call *c)
{
	struct object *o = object_new(c->context, VAR);

	if (!o)
		return ENOMEM;
	OUTPUT(c, MLX5_IB_ATTR_VAR_OBJ_ALLOC_MMAP_OFFSET, uint64_t, fresh_page(c, o));
	OUTPUT(c, MLX5_IB_ATTR_VAR_OBJ_ALLOC_MMAP_LENGTH, uint32_t, UAR_BYTES);
	OUTPUT(c, MLX5_IB_ATTR_VAR_OBJ_ALLOC_PAGE_ID, uint32_t, number_of(o));
	return output_id(c, MLX5_IB_ATTR_VAR_OBJ_ALLOC_HANDLE, handle_of(o));
}

/* Equal rates of one context share an index, unless either wants its own. */
static uint16_t pacing_index(struct object *context, const struct pacing *wanted)
{
	uint16_t highest = 0;

	for (struct object *o = NULL; (o = object_next(o));) {
		if (o->kind != PACING)
			continue;
		if (o->context == handle_of(context) && !wanted->dedicated && !o->pacing.dedicated &&
		    !memcmp(o->pacing.rate, wanted->rate, sizeof wanted->rate))
			return o->pacing.index;
		if (o->pacing.index > highest)
			highest = o->pacing.index;
	}
	return highest + 1;
}

/* The model has no clock, so a rate is only recorded. */
int driver_alloc_pacing(struct call *c)
{
	struct ib_uverbs_attr *rate = attr(c, MLX5_IB_ATTR_PP_OBJ_ALLOC_CTX);
	struct pacing pacing = { .dedicated = scalar(c, MLX5_IB_ATTR_PP_OBJ_ALLOC_FLAGS) };
	struct object *o;

	INPUT(c, MLX5_IB_ATTR_PP_OBJ_ALLOC_CTX, pacing.rate);
	if (!rate || rate->len > sizeof pacing.rate || !GET(set_pp_rate_limit_context, pacing.rate, rate_limit))
		return EINVAL;
	if (!(pacing.index = pacing_index(c->context, &pacing)) || !(o = object_new(c->context, PACING)))
		return ENOMEM;
	o->pacing = pacing;
	OUTPUT(c, MLX5_IB_ATTR_PP_OBJ_ALLOC_INDEX, uint16_t, pacing.index);
	return output_id(c, MLX5_IB_ATTR_PP_OBJ_ALLOC_HANDLE, handle_of(o));
}
