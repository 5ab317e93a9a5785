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
