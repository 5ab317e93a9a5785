/* The kernel's answers about the device, its port and its GIDs. */
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "call.h"
#include "fabric.h"

#define LOOPBACK_IFINDEX 1
enum { PHYSICAL_DISABLED = 3, PHYSICAL_LINK_UP = 5 };

int verbs_get_context(struct call *c)
{
	struct mlx5_ib_alloc_ucontext_req_v2 request;

	INPUT(c, UVERBS_ATTR_UHW_IN, request);
	if (request.flags & MLX5_IB_ALLOC_UCTX_DEVX && !has(DEVX))
		return EINVAL;
	if (!(request.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		return EOPNOTSUPP;
	c->context->devx = request.flags & MLX5_IB_ALLOC_UCTX_DEVX;
	OUTPUT(c, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, uint32_t, 1);
	OUTPUT(c, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, uint64_t, IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS);
	/* tot_bfregs stays 0, which makes libmlx5 allocate every UAR by ioctl. */
	return OUTPUT(c, UVERBS_ATTR_UHW_OUT, struct mlx5_ib_alloc_ucontext_resp,
		      .qp_tab_size = MAX_OBJECTS, .bf_reg_size = has(BLUEFLAME) ? BF_REGISTER_BYTES : 0, .cache_line_size = 64,
		      .max_sq_desc_sz = MAX_WQE_BYTES, .max_rq_desc_sz = MAX_RECV_WQE_BYTES,
		      .max_send_wqebb = 1 << LOG_MAX_QUEUE, .max_recv_wr = 1 << LOG_MAX_QUEUE,
		      .max_srq_recv_wr = 1 << LOG_MAX_QUEUE, .num_ports = 1, .cqe_version = 1,
		      .comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_MKEY_UPDATE_TAG |
				   (has(ECE) ? MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE : 0),
		      .eth_min_inline = config.roce ? MLX5_USER_INLINE_MODE_NONE : MLX5_USER_INLINE_MODE_NA,
		      .response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
		      .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		      .log_uar_size = 12, .num_uars_per_page = 1);
}

int verbs_query_device(struct call *c)
{
	struct ib_uverbs_attr *reply = attr(c, UVERBS_ATTR_CORE_OUT);
	unsigned function = c->context->function;
	struct ib_uverbs_ex_query_device_resp r = { .base = {
		.fw_ver = 22ull << 32 | 36 << 16 | 1000, .node_guid = htobe64(guid_of(function)),
		.sys_image_guid = htobe64(guid_of(2 * adapter_of(function))), .max_mr_size = ~0ull, .page_size_cap = ~0xfffull,
		.vendor_id = 0x02c9, .vendor_part_id = 0x101b, .max_qp = MAX_OBJECTS, .max_qp_wr = 1 << LOG_MAX_QUEUE,
		.device_cap_flags = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_PORT_ACTIVE_EVENT,
		.max_sge = 30, .max_sge_rd = 30, .max_cq = MAX_OBJECTS, .max_cqe = (1 << LOG_MAX_CQ) - 1,
		.max_mr = MAX_OBJECTS, .max_pd = MAX_OBJECTS, .max_qp_rd_atom = 1 << LOG_MAX_READS,
		.max_qp_init_rd_atom = 1 << LOG_MAX_READS, .max_res_rd_atom = MAX_OBJECTS << LOG_MAX_READS,
		.atomic_cap = IBV_ATOMIC_HCA, .max_ah = INT32_MAX,
		.max_srq = MAX_OBJECTS, .max_srq_wr = (1 << LOG_MAX_QUEUE) - 1, .max_srq_sge = 31,
		.max_pkeys = PKEYS, .local_ca_ack_delay = 16, .phys_port_cnt = 1 } };
	struct mlx5_ib_query_device_resp driver = { .response_length = sizeof driver,
						    .flags = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD };

	if (!reply) /* libibverbs sends an empty request to learn whether INVOKE_WRITE exists */
		return ENOSPC;
	if (config.roce) {
		r.base.device_cap_flags |= IBV_DEVICE_MANAGED_FLOW_STEERING;
		r.rss_caps = (struct ib_uverbs_rss_caps){ 1 << IBV_QPT_RAW_PACKET, MAX_OBJECTS, MAX_TABLE_WQS, 0 };
		driver.rss_caps = (struct mlx5_ib_rss_caps){ .rx_hash_fields_mask = HASHED_FIELDS,
							     .rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ };
		r.max_wq_type_rq = MAX_OBJECTS;
		driver.striding_rq_caps = (struct mlx5_ib_striding_rq_caps){
			LOG_MIN_STRIDE_BYTES, LOG_MAX_STRIDE_BYTES, LOG_MIN_STRIDES, LOG_MAX_STRIDES, 1 << IBV_QPT_RAW_PACKET, 0 };
	}
	r.response_length = reply->len < sizeof r ? reply->len : sizeof r;
	r.device_cap_flags_ex = r.base.device_cap_flags;
	output(c, UVERBS_ATTR_UHW_OUT, &driver, sizeof driver);
	return output(c, UVERBS_ATTR_CORE_OUT, &r, sizeof r);
}

int verbs_query_port(struct call *c)
{
	if (scalar(c, UVERBS_ATTR_QUERY_PORT_PORT_NUM) != 1)
		return EINVAL;
	return OUTPUT(c, UVERBS_ATTR_QUERY_PORT_RESP, struct ib_uverbs_query_port_resp,
		      .port_cap_flags = config.roce ? IBV_PORT_IP_BASED_GIDS : 0,
		      .flags = needs_grh(c->context->function) ? IBV_QPF_GRH_REQUIRED : 0,
		      .max_msg_sz = 1 << LOG_MAX_MESSAGE, .gid_tbl_len = gid_count(), .pkey_tbl_len = PKEYS,
		      .lid = lid_of(c->context->function), .sm_lid = lid_of(0),
		      .state = port_active(c->context->function) ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
		      .phys_state = port_active(c->context->function) ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED,
		      .max_mtu = IBV_MTU_4096, .active_mtu = IBV_MTU_4096, .max_vl_num = 3, .subnet_timeout = 18,
		      .active_width = 2, .active_speed = c->context->function == SLOW_AND_GLOBAL ? 16 : 32,
		      .link_layer = config.roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND);
}

/* Only a port of an embedded switch has anything to report here. The Ethernet port poses as one. */
int driver_query_port(struct call *c)
{
	unsigned function = c->context->function;
	struct mlx5_ib_uapi_query_port port = {
		.flags = MLX5_IB_UAPI_QUERY_PORT_VPORT | MLX5_IB_UAPI_QUERY_PORT_VPORT_VHCA_ID |
			 MLX5_IB_UAPI_QUERY_PORT_ESW_OWNER_VHCA_ID,
		.vport = function % 2, .vport_vhca_id = vhca_id_of(function),
		.esw_owner_vhca_id = vhca_id_of(2 * adapter_of(function)),
	};

	if (scalar(c, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM) != 1)
		return EINVAL;
	return output(c, MLX5_IB_ATTR_QUERY_PORT, &port, config.roce ? sizeof port : 0);
}

static struct ib_uverbs_gid_entry gid_entry(struct call *c, unsigned index)
{
	union ibv_gid gid = gid_of(c->context->function, index);

	return (struct ib_uverbs_gid_entry){
		.gid = { gid.global.subnet_prefix, gid.global.interface_id }, .gid_index = index, .port_num = 1,
		.gid_type = !config.roce ? IB_UVERBS_GID_TYPE_IB :
			    is_roce_v2(index) ? IB_UVERBS_GID_TYPE_ROCE_V2 : IB_UVERBS_GID_TYPE_ROCE_V1,
		.netdev_ifindex = config.roce ? LOOPBACK_IFINDEX : 0,
	};
}

int verbs_query_gid(struct call *c)
{
	uint64_t index = scalar(c, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX);
	struct ib_uverbs_gid_entry entry = gid_entry(c, index);

	if (scalar(c, UVERBS_ATTR_QUERY_GID_ENTRY_PORT) != 1 || index >= gid_count())
		return EINVAL;
	if (config.roce && c->context->function == BAD_GID && index == 0)
		return EINVAL; /* as for an entry that is being removed */
	return output(c, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, &entry, sizeof entry);
}

int verbs_query_gid_table(struct call *c)
{
	struct ib_uverbs_attr *room = attr(c, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES);
	struct ib_uverbs_gid_entry entries[gid_count()];

	if (!room || room->len < sizeof entries)
		return EINVAL;
	for (unsigned i = 0; i < gid_count(); i++)
		entries[i] = gid_entry(c, i);
	OUTPUT(c, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, uint64_t, gid_count());
	return output(c, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, entries, sizeof entries);
}

/* libmlx5 sends this only on RoCE, to learn the MAC. */
int verbs_create_ah(struct call *c)
{
	struct mlx5_ib_create_ah_resp reply = { .response_length = sizeof reply };
	struct ib_uverbs_create_ah r;
	struct object *pd, *ah;
	int error;

	INPUT(c, UVERBS_ATTR_CORE_IN, r);
	if (!(pd = by_handle(c->context, PD, r.pd_handle)) || r.attr.port_num != 1 || !r.attr.is_global)
		return EINVAL;
	if ((error = resolve_mac(r.attr.grh.sgid_index, r.attr.grh.dgid, reply.dmac)))
		return error;
	if (!(ah = object_new(c->context, AH)))
		return ENOMEM;
	object_use(ah, pd);
	output(c, UVERBS_ATTR_UHW_OUT, &reply, sizeof reply);
	return OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_create_ah_resp, .ah_handle = handle_of(ah));
}
