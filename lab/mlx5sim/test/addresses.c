/* Which addresses reach whom, and what a datagram says about its sender. */
#include "direct.h"

#define GRH_BYTES 40

static struct device a, b;
static struct ibv_cq *a_cq, *b_cq;

static void spoiled_path_reaches_nobody(size_t bit)
{
	struct direct q = open_direct(&a);

	to_init(&q);
	prepare_rtr(&q);
	bits_set(AT(rst2init_qp_in, in, qpc.primary_address_path), bit, 8, 2); /* that byte of the second function */
	CHECK(!modify(&q));
	prepare_rts(&q);
	CHECK(!modify(&q) && write_once(&q) == SYNDROME(TRANSPORT_RETRY_EXC_ERR));
	close_direct(&q);
}

static void needs_a_way_back(struct ibv_ah_attr back)
{
	struct ibv_qp *from = create_qp(&a, IBV_QPT_RC, a_cq, NULL), *to = create_qp(&b, IBV_QPT_RC, b_cq, NULL);
	struct ibv_ah_attr there = address_of(&b, default_gid_index());
	struct ibv_qp_attr attr;

	CHECK(!connect_qp(from, there, to->qp_num) && !connect_qp(to, back, from->qp_num));
	CHECK(!ibv_query_qp(from, &attr, IBV_QP_AV, &(struct ibv_qp_init_attr){}));
	CHECK(attr.ah_attr.is_global && !memcmp(&attr.ah_attr.grh.dgid, &there.grh.dgid, 16) && attr.ah_attr.grh.hop_limit == 9);
	post_send(from, IBV_WR_RDMA_WRITE, page_of(&a, 0, 8), b.memory[0], b.mr->rkey);
	CHECK(next_completion(a_cq).status == IBV_WC_RETRY_EXC_ERR && !ibv_destroy_qp(from) && !ibv_destroy_qp(to));
}

static int send_datagram(struct device *d, struct ibv_qp *qp, struct ibv_ah *ah, uint32_t qpn)
{
	struct ibv_sge sge = page_of(d, 1, 100);
	struct ibv_send_wr *bad, wr = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED,
					.wr.ud = { ah, qpn, 1 } };

	CHECK(ah && !ibv_post_send(qp, &wr, &bad));
	return next_completion(qp->send_cq).status;
}

static void datagram_can_be_answered(int gid_index)
{
	struct ibv_qp *from = create_qp(&a, IBV_QPT_UD, a_cq, NULL), *to = create_qp(&b, IBV_QPT_UD, b_cq, NULL);
	struct ibv_ah_attr there = address_of(&b, gid_index), expected = address_of(&a, gid_index), back;
	struct ibv_ah *ah = ibv_create_ah(a.pd, &there), *reply;
	struct mlx5dv_ah dv = {};
	struct ibv_wc wc;

	post_receive(to, page_of(&b, 0, 200));
	CHECK(send_datagram(&a, from, ah, to->qp_num) == IBV_WC_SUCCESS);
	wc = next_completion(b_cq);
	CHECK(!wc.status && wc.wc_flags & IBV_WC_GRH && wc.byte_len == GRH_BYTES + 100 && wc.src_qp == from->qp_num);
	CHECK(!roce() || wc.sl == (gid_index == 3 ? 2 : gid_index == 1));
	CHECK(!ibv_init_ah_from_wc(b.context, 1, &wc, (void *)b.memory[0], &back));
	CHECK(back.grh.sgid_index == gid_index && !memcmp(&back.grh.dgid, &expected.grh.dgid, 16));
	post_receive(from, page_of(&a, 0, 200));
	CHECK(send_datagram(&b, to, reply = ibv_create_ah(b.pd, &back), wc.src_qp) == IBV_WC_SUCCESS);
	CHECK(!next_completion(a_cq).status);

	CHECK(!mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { ah, &dv } }, MLX5DV_OBJ_AH));
	post_receive(to, page_of(&b, 0, 200));
	dv.av->rgid[15]++;
	CHECK(send_datagram(&a, from, ah, to->qp_num) == IBV_WC_SUCCESS && !ibv_poll_cq(b_cq, 1, &wc));
	dv.av->grh_gid_fl |= htobe32(4 << 20);
	CHECK(send_datagram(&a, from, ah, to->qp_num) == IBV_WC_LOC_QP_OP_ERR);
	CHECK(!ibv_destroy_ah(ah) && !ibv_destroy_ah(reply) && !ibv_destroy_qp(from) && !ibv_destroy_qp(to));
}

static void unknown_neighbour_is_an_error(void)
{
	struct ibv_qp *qp = create_qp(&a, IBV_QPT_RC, a_cq, NULL);
	struct ibv_ah_attr address = address_of(&b, 3);

	address.grh.dgid.raw[15] = 99;
	CHECK(!ibv_create_ah(a.pd, &address) && connect_qp(qp, address, 1) == ETIMEDOUT);
	address = address_of(&b, 3);
	address.is_global = 0;
	CHECK(connect_qp(qp, address, 1) == EINVAL && !ibv_destroy_qp(qp));
}

int main(void)
{
#define LAST_BYTE(f) (offsetof(struct mlx5_ifc_ads_bits, f) + sizeof(((struct mlx5_ifc_ads_bits *)0)->f) - 8)
	a = open_device(0);
	b = open_device(2);
	CHECK((a_cq = ibv_create_cq(a.context, 8, NULL, NULL, 0)) && (b_cq = ibv_create_cq(b.context, 8, NULL, NULL, 0)));
	spoiled_path_reaches_nobody(LAST_BYTE(rgid_rip));
	spoiled_path_reaches_nobody(roce() ? LAST_BYTE(rmac_31_0) : LAST_BYTE(rlid));
	needs_a_way_back(address_of(&b, default_gid_index()));
	for (int index = 0; index <= default_gid_index(); index++)
		datagram_can_be_answered(index);
	if (roce()) {
		needs_a_way_back(address_of(&a, 2));
		unknown_neighbour_is_an_error();
	}
	CHECK(!ibv_destroy_cq(a_cq) && !ibv_destroy_cq(b_cq));
	close_device(&a);
	close_device(&b);
	puts("addresses ok");
}
