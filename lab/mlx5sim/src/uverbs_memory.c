/* Protection domains, memory regions and umems, over ordinary memory, peer memory or a dmabuf. */
#include <infiniband/verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call.h"

#define PAGE_BYTES 4096

/* What a registration covers: addresses of the process, or offsets in a dmabuf. */
struct range {
	uint64_t start, length;
	bool dmabuf;
	int fd;
};

int verbs_alloc_pd(struct call *c)
{
	struct object *pd = object_new(c->context, PD);

	if (!pd)
		return ENOMEM;
	OUTPUT(c, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_alloc_pd_resp, .pdn = number_of(pd));
	return OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_alloc_pd_resp, .pd_handle = handle_of(pd));
}

/* Any file that can be mapped stands in for a dmabuf, from its position on. The mapping outlives the descriptor. */
static int map_dmabuf(struct object *o, struct range r, uint64_t *address)
{
	r.start += lseek(r.fd, 0, SEEK_CUR);

	uint64_t skipped = r.start % PAGE_BYTES;
	struct stat st;
	void *start;

	if (!has(DMABUF))
		return EOPNOTSUPP;
	if (fstat(r.fd, &st))
		return EBADF;
	if (!S_ISREG(st.st_mode) || r.start + r.length > (uint64_t)st.st_size)
		return EINVAL;
	start = mmap(NULL, skipped + r.length, PROT_READ | PROT_WRITE, MAP_SHARED, r.fd, r.start - skipped);
	if (start == MAP_FAILED)
		return EINVAL;
	o->mapping.start = start;
	o->mapping.length = skipped + r.length;
	*address = (uintptr_t)start + skipped;
	return 0;
}

static int find_memory(struct object *o, struct range r, uint64_t *address)
{
	char probe;

	*address = backing_of(r.start, r.length);
	return peek(o->pid, *address, &probe, 1) && peek(o->pid, *address + r.length - 1, &probe, 1) ? 0 : EFAULT;
}

static int pin(struct call *c, enum kind kind, struct range r, uint32_t access, struct object **made, uint64_t *address)
{
	int error;

	if (!r.length || r.start + r.length < r.start)
		return EINVAL;
	if (access & IBV_ACCESS_ON_DEMAND)
		return EOPNOTSUPP;
	if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE))
		return EINVAL;
	if (!(*made = object_new(c->context, kind)))
		return ENOMEM;
	if ((error = (r.dmabuf ? map_dmabuf : find_memory)(*made, r, address)))
		object_destroy(*made);
	return error;
}

static int create_region(struct call *c, struct object *pd, struct range r, uint64_t iova, uint32_t access, struct object **mr)
{
	uint64_t address;
	bool offered = !with(RELAXED_ONLY) || access & IBV_ACCESS_RELAXED_ORDERING;
	int error = pd && offered ? pin(c, MKEY, r, access, mr, &address) : EINVAL;

	if (error)
		return error;
	(*mr)->mkey = (struct mkey){
		.mode = DIRECT, .pdn = number_of(pd), .tag = next_key_tag(), .iova = iova, .address = address, .length = r.length,
		.rights = LOCAL_READ | (access & IBV_ACCESS_LOCAL_WRITE ? LOCAL_WRITE : 0) |
			  (access & IBV_ACCESS_REMOTE_READ ? REMOTE_READ : 0) |
			  (access & IBV_ACCESS_REMOTE_WRITE ? REMOTE_WRITE : 0) |
			  (access & IBV_ACCESS_REMOTE_ATOMIC ? REMOTE_ATOMIC : 0) };
	object_use(*mr, pd);
	log_key(*mr, number_of(*mr) << 8 | (*mr)->mkey.tag, access & IBV_ACCESS_RELAXED_ORDERING);
	return 0;
}

static uint32_t key_of(struct object *mr)
{
	return number_of(mr) << 8 | mr->mkey.tag;
}

int verbs_register_memory(struct call *c)
{
	struct ib_uverbs_reg_mr r;
	struct object *mr;

	INPUT(c, UVERBS_ATTR_CORE_IN, r);
	return create_region(c, by_handle(c->context, PD, r.pd_handle), (struct range){ .start = r.start, .length = r.length },
			     r.hca_va, r.access_flags, &mr) ?:
		       OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_reg_mr_resp, handle_of(mr), key_of(mr), key_of(mr));
}

int verbs_register_dmabuf(struct call *c)
{
	struct range r = { scalar(c, UVERBS_ATTR_REG_DMABUF_MR_OFFSET), scalar(c, UVERBS_ATTR_REG_DMABUF_MR_LENGTH), true,
			   scalar(c, UVERBS_ATTR_REG_DMABUF_MR_FD) };
	uint64_t iova = scalar(c, UVERBS_ATTR_REG_DMABUF_MR_IOVA);
	struct object *mr;
	int error;

	if ((iova - r.start) % PAGE_BYTES)
		return EINVAL;
	if ((error = create_region(c, object_in(c, UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, PD), r, iova,
				   scalar(c, UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS), &mr)))
		return error;
	OUTPUT(c, UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, uint32_t, key_of(mr));
	OUTPUT(c, UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, uint32_t, key_of(mr));
	return output_id(c, UVERBS_ATTR_REG_DMABUF_MR_HANDLE, handle_of(mr));
}

int devx_register_umem(struct call *c)
{
	struct range r = { scalar(c, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR), scalar(c, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN),
			   attr(c, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD), scalar(c, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD) };
	uint32_t access = scalar(c, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	struct object *o;
	uint64_t address;
	int error;

	if (attr(c, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP) && scalar(c, MLX5_IB_ATTR_DEVX_UMEM_REG_PGSZ_BITMAP) < PAGE_BYTES)
		return EINVAL;
	if ((error = pin(c, UMEM, r, access, &o, &address)))
		return error;
	o->umem.address = address;
	o->umem.length = r.length;
	o->umem.writable = access & IBV_ACCESS_LOCAL_WRITE;
	OUTPUT(c, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, uint32_t, number_of(o));
	return output_id(c, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE, handle_of(o));
}
