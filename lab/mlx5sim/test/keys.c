/* Interleaved keys, and keys that one function exports and another reaches through an alias. */
#include "direct.h"

static struct device owner, sibling, stranger;
static uint32_t key_index;

static void prepare_key(bool writable, uint32_t lkey)
{
	u8 *mkc = AT(create_mkey_in, in, memory_key_mkey_entry);

	prepare(MLX5_CMD_OP_CREATE_MKEY, 0);
	SET(create_mkey_in, in, translations_octword_actual_size, 1);
	SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KSM);
	SET(mkc, mkc, lr, 1);
	SET(mkc, mkc, lw, writable);
	SET(mkc, mkc, qpn, 0xffffff);
	SET(mkc, mkc, pd, owner.pdn);
	SET(mkc, mkc, len, 4096);
	SET(mkc, mkc, translations_octword_size, 1);
	SET(mkc, mkc, log_page_size, 31);
	mlx5dv_set_data_seg((void *)AT(create_mkey_in, in, klm_pas_mtt), 0, lkey, (uintptr_t)owner.memory[0]);
}

static void prepare_export(uint32_t index)
{
	prepare(CMD_OP_ALLOW_OTHER_VHCA_ACCESS, 0);
	bits_set(in, X_ALLOW_OBJECT_TYPE, OBJECT_TYPE_MKEY);
	bits_set(in, X_ALLOW_OBJECT_ID, index);
	strcpy((char *)in + X_ALLOW_TOKEN_BYTE, "token");
}

static struct mlx5dv_devx_obj *export_key(bool writable, uint32_t lkey)
{
	struct mlx5dv_devx_obj *key;

	prepare_key(writable, lkey);
	CHECK(key = create(&owner));
	prepare_export(key_index = created_number());
	CHECK(!general(&owner));
	return key;
}

static struct mlx5dv_devx_obj *import_key(struct device *d, struct device *named, const char *token)
{
	prepare(MLX5_CMD_OP_QUERY_HCA_CAP, 0);
	SET(query_hca_cap_in, in, op_mod, 1);
	CHECK(!general(named));
	prepare(MLX5_CMD_OP_CREATE_GENERAL_OBJECT, 0);
	SET(general_obj_in_cmd_hdr, in, obj_type, OBJECT_TYPE_MKEY);
	bits_set(in, X_ALIAS_FLAG, 1);
	bits_set(in, X_ALIAS_VHCA_ID, GET(query_hca_cap_out, out, capability.cmd_hca_cap.vhca_id));
	bits_set(in, X_ALIAS_OBJECT_ID, key_index);
	bits_set(in, X_ALIAS_PD, d->pdn);
	strcpy((char *)in + X_ALIAS_TOKEN_BYTE, token);
	return create(d);
}

static void alias_is_read_only(struct direct *q, bool writable, uint32_t lkey)
{
	struct mlx5dv_devx_obj *key = export_key(writable, lkey), *alias = import_key(&sibling, &owner, "token");
	struct ibv_sge remote = { 0, 64, created_number() << 8 };

	bring_up(q, true);
	CHECK(alias && copy_once(q, remote, page_of(&sibling, 1, 64)) == 0);
	CHECK(copy_once(q, page_of(&sibling, 0, 64), remote) == SYNDROME(LOCAL_PROT_ERR));
	CHECK(!mlx5dv_devx_obj_destroy(alias) && !mlx5dv_devx_obj_destroy(key));
}

static void alias_dies_with_its_target(struct direct *q)
{
	struct mlx5dv_devx_obj *key = export_key(true, owner.mr->lkey), *alias;
	uint32_t first_index = key_index;
	struct ibv_sge remote = { 0, 64, 0 };

	CHECK(!import_key(&sibling, &owner, "other") && refused_with(errno, FW_BAD_PARAM));
	CHECK(!import_key(&sibling, &sibling, "token") && refused_with(errno, FW_BAD_PARAM));
	CHECK(!import_key(&stranger, &owner, "token") && refused_with(errno, FW_BAD_RESOURCE));
	CHECK(alias = import_key(&sibling, &owner, "token"));
	remote.lkey = created_number() << 8;
	prepare_export(remote.lkey >> 8);
	CHECK(refused_with(general(&sibling), FW_BAD_PARAM));
	bring_up(q, true);
	strcpy(sibling.memory[0], "across functions");
	CHECK(copy_once(q, page_of(&sibling, 0, 64), remote) == 0 && !strcmp(owner.memory[0], sibling.memory[0]));
	CHECK(!mlx5dv_devx_obj_destroy(key));
	key = export_key(true, owner.mr->lkey);
	CHECK(key_index == first_index && copy_once(q, remote, page_of(&sibling, 1, 64)) == SYNDROME(LOCAL_PROT_ERR));
	CHECK(!mlx5dv_devx_obj_destroy(alias) && !mlx5dv_devx_obj_destroy(key));
}

static void interleaves(void)
{
	struct ibv_cq *cq = ibv_create_cq(owner.context, 4, NULL, NULL, 0);
	struct mlx5dv_mkey *key = mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){ owner.pd, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT, 4 });
	struct ibv_qp *qp = mlx5dv_create_qp(owner.context,
		&(struct ibv_qp_init_attr_ex){ .send_cq = cq, .recv_cq = cq, .cap = { 4, 4, 1, 1, 128 }, .qp_type = IBV_QPT_RC,
					       .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS, .pd = owner.pd },
		&(struct mlx5dv_qp_init_attr){ .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
					       .send_ops_flags = MLX5DV_QP_EX_WITH_MR_INTERLEAVED });
	struct mlx5dv_mr_interleaved parts[] = { { (uintptr_t)owner.memory[0], 2, 1, owner.mr->lkey },
						 { (uintptr_t)owner.memory[1], 1, 2, owner.mr->lkey } };
	struct ibv_qp_ex *extended;

	CHECK(key && qp && (extended = ibv_qp_to_qp_ex(qp)));
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ALL_ACCESS },
			     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
	CHECK(!connect_qp(qp, address_of(&owner, default_gid_index()), qp->qp_num));
	ibv_wr_start(extended);
	extended->wr_flags = IBV_SEND_INLINE | IBV_SEND_SIGNALED;
	mlx5dv_wr_mr_interleaved(mlx5dv_qp_ex_from_ibv_qp_ex(extended), key, IBV_ACCESS_LOCAL_WRITE, 3, 2, parts);
	CHECK(!ibv_wr_complete(extended) && !next_completion(cq).status);
	strcpy(owner.memory[0], "ab.de.gh");
	strcpy(owner.memory[1], "c..f..i");
	post_send(qp, IBV_WR_RDMA_WRITE, (struct ibv_sge){ 1, 8, key->lkey }, owner.memory[2], owner.mr->rkey);
	CHECK(!next_completion(cq).status && !strcmp(owner.memory[2], "bcdefghi"));
	CHECK(!ibv_destroy_qp(qp) && !mlx5dv_destroy_mkey(key) && !ibv_destroy_cq(cq));
}

int main(void)
{
	struct ibv_mr *read_only;
	struct direct q;

	owner = open_device(0);
	sibling = open_device(1);
	stranger = open_device(2);
	q = open_direct(&sibling);
	interleaves();
	alias_dies_with_its_target(&q);
	alias_is_read_only(&q, false, owner.mr->lkey);
	CHECK(read_only = ibv_reg_mr(owner.pd, owner.memory, 4096, 0));
	alias_is_read_only(&q, true, read_only->lkey);

	prepare_key(true, owner.mr->lkey);
	SET(create_mkey_in, in, memory_key_mkey_entry.qpn, 0);
	CHECK(!create(&owner) && refused_with(errno, FW_BAD_PARAM));
	prepare_key(true, owner.mr->lkey);
	SET(create_mkey_in, in, memory_key_mkey_entry.translations_octword_size, 0);
	CHECK(!create(&owner) && refused_with(errno, FW_BAD_PARAM));

	CHECK(!ibv_dereg_mr(read_only));
	close_direct(&q);
	close_device(&owner);
	close_device(&sibling);
	close_device(&stranger);
	puts("keys ok");
}
