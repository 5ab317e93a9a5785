/* Direct rules on the root table, work queues and wide CQEs. Needs the Ethernet port. */
#include <netinet/in.h>

#include "direct.h"

#define FRAME_BYTES 64
#define OUTER_HEADERS 1
#define MATCH(m, f, v) SET(fte_match_set_lyr_2_4, (m).bytes, f, v)

struct match {
	size_t size;
	u8 bytes[BYTES(fte_match_set_lyr_2_4)];
};

static struct device d;
static struct ibv_cq_ex *cq;
static struct ibv_qp *sender, *receiver;
static struct mlx5dv_dr_domain *domain;
static struct mlx5dv_dr_table *table;

static struct mlx5dv_dr_matcher *matcher_for(struct match *mask, int priority)
{
	mask->size = sizeof mask->bytes;
	return mlx5dv_dr_matcher_create(table, priority, OUTER_HEADERS, (void *)mask);
}

static struct mlx5dv_dr_rule *rule_for(struct mlx5dv_dr_matcher *matcher, struct match *value, struct mlx5dv_dr_action *first,
				       struct mlx5dv_dr_action *second)
{
	value->size = sizeof value->bytes;
	return mlx5dv_dr_rule_create(matcher, (void *)value, second ? 2 : 1, (struct mlx5dv_dr_action *[]){ first, second });
}

/* Sends an IPv4 frame, in a VLAN unless that is 0. Returns its flow tag if it arrives. */
static int send_frame(unsigned vlan, unsigned protocol, unsigned port)
{
	u8 *frame = memset(d.memory[0], 0, FRAME_BYTES), *ip = frame + (vlan ? 18 : 14);
	int tag = NO_COMPLETION;

	bits_set(frame, 96, 32, 0x8100u << 16 | vlan);
	bits_set(ip - 2, 0, 32, 0x08004500);
	ip[8] = 64;
	ip[9] = protocol;
	bits_set(ip + 20, 16, 16, port);
	post_send(sender, IBV_WR_SEND, page_of(&d, 0, FRAME_BYTES), NULL, 0);
	SIM(step)();
	CHECK(!ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}) && !cq->status);
	if (ibv_wc_read_opcode(cq) == IBV_WC_RECV) {
		tag = ibv_wc_read_flow_tag(cq);
		CHECK(ibv_wc_read_byte_len(cq) == FRAME_BYTES && !ibv_next_poll(cq));
		post_receive(receiver, page_of(&d, 1, FRAME_BYTES));
	}
	ibv_end_poll(cq);
	return tag;
}

static void counts_and_drops_dns(void)
{
	struct mlx5dv_dr_action *drop = mlx5dv_dr_action_create_drop(), *tag = mlx5dv_dr_action_create_tag(7), *count;
	struct mlx5dv_dr_action *queue = mlx5dv_dr_action_create_dest_ibv_qp(receiver);
	struct mlx5dv_dr_matcher *by_port, *any, *too_low;
	struct match mask = {}, dns = {}, nothing = {};
	struct mlx5dv_dr_rule *dropped, *rest;
	struct mlx5dv_devx_obj *counter;
	uint32_t counter_id;

	prepare(MLX5_CMD_OP_ALLOC_FLOW_COUNTER, 0);
	CHECK((counter = create(&d)) && (count = mlx5dv_dr_action_create_flow_counter(counter, 0)));
	counter_id = GET(alloc_flow_counter_out, out, flow_counter_id);
	MATCH(mask, ip_protocol, 0xff);
	MATCH(mask, udp_dport, 0xffff);
	MATCH(dns, ip_protocol, IPPROTO_UDP);
	MATCH(dns, udp_dport, 53);
	CHECK((any = matcher_for(&nothing, 1)) && (by_port = matcher_for(&mask, 0)) && (too_low = matcher_for(&nothing, 16)));
	CHECK(send_frame(0, IPPROTO_UDP, 54) == NO_COMPLETION);
	CHECK((rest = rule_for(any, &nothing, tag, queue)) && (dropped = rule_for(by_port, &dns, count, drop)));
	CHECK(send_frame(0, IPPROTO_UDP, 53) == NO_COMPLETION && send_frame(5, IPPROTO_UDP, 53) == NO_COMPLETION);
	CHECK(send_frame(0, IPPROTO_TCP, 53) == 7 && send_frame(0, IPPROTO_UDP, 54) == 7);
	CHECK(!memcmp(d.memory[0], d.memory[1], FRAME_BYTES));

	prepare(MLX5_CMD_OP_QUERY_FLOW_COUNTER, 0);
	SET(query_flow_counter_in, in, flow_counter_id, counter_id);
	CHECK(!mlx5dv_devx_obj_query(counter, in, sizeof in, out, sizeof out));
	CHECK(GET(query_flow_counter_out, out, flow_statistics[0].packets) == 2);
	CHECK(GET(query_flow_counter_out, out, flow_statistics[0].octets) == 2 * FRAME_BYTES);

	CHECK(!rule_for(by_port, &dns, queue, NULL) && errno == EEXIST);
	CHECK(!rule_for(any, &dns, drop, NULL) && errno == EINVAL);
	CHECK(!rule_for(by_port, &nothing, count, NULL) && errno == EINVAL);
	CHECK(!rule_for(too_low, &nothing, drop, NULL) && errno == ENOMEM);
	CHECK(!mlx5dv_dr_matcher_create(table, 0, 0, (void *)&mask) && errno == EINVAL);
	CHECK(mlx5dv_devx_obj_destroy(counter) == EBUSY);

	CHECK(!mlx5dv_dr_rule_destroy(dropped) && send_frame(0, IPPROTO_UDP, 53) == 7 && !mlx5dv_dr_rule_destroy(rest));
	CHECK(!mlx5dv_dr_matcher_destroy(by_port) && !mlx5dv_dr_matcher_destroy(any) && !mlx5dv_dr_matcher_destroy(too_low));
	CHECK(!mlx5dv_dr_action_destroy(drop) && !mlx5dv_dr_action_destroy(tag) && !mlx5dv_dr_action_destroy(count));
	CHECK(!mlx5dv_dr_action_destroy(queue) && !mlx5dv_devx_obj_destroy(counter));
}

static void rewrites_one_vlan(void)
{
	struct mlx5dv_dr_action *queue = mlx5dv_dr_action_create_dest_ibv_qp(receiver), *rewrite;
	struct mlx5dv_dr_action *miss = mlx5dv_dr_action_create_default_miss();
	struct match mask = {}, five = {}, six = {};
	struct mlx5dv_dr_rule *taken, *missed;
	struct mlx5dv_dr_matcher *by_vlan;
	__be64 step = 0;

	SET(set_action_in, &step, action_type, MLX5_ACTION_TYPE_SET);
	SET(set_action_in, &step, field, MLX5_ACTION_IN_FIELD_OUT_IP_TTL);
	SET(set_action_in, &step, data, 3);
	CHECK(!mlx5dv_dr_action_create_modify_header(domain, MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL, sizeof step, &step));
	SET(set_action_in, &step, length, 8);
	CHECK(rewrite = mlx5dv_dr_action_create_modify_header(domain, MLX5DV_DR_ACTION_FLAGS_ROOT_LEVEL, sizeof step, &step));
	MATCH(mask, first_vid, 0xfff);
	MATCH(five, first_vid, 5);
	MATCH(six, first_vid, 6);
	CHECK((by_vlan = matcher_for(&mask, 0)) && (taken = rule_for(by_vlan, &five, rewrite, queue)));
	CHECK(missed = rule_for(by_vlan, &six, miss, NULL));
	CHECK(send_frame(6, IPPROTO_UDP, 1) == NO_COMPLETION && send_frame(5, IPPROTO_UDP, 1) == 0 && d.memory[1][18 + 8] == 3);
	CHECK(!mlx5dv_dr_rule_destroy(taken) && !mlx5dv_dr_rule_destroy(missed) && !mlx5dv_dr_matcher_destroy(by_vlan));
	CHECK(!mlx5dv_dr_action_destroy(queue) && !mlx5dv_dr_action_destroy(rewrite) && !mlx5dv_dr_action_destroy(miss));
}

static int move_wq(struct ibv_wq *wq, enum ibv_wq_state state)
{
	return ibv_modify_wq(wq, &(struct ibv_wq_attr){ .attr_mask = IBV_WQ_ATTR_STATE, .wq_state = state });
}

static void striding_wq_has_states(void)
{
	struct ibv_wq *wq = mlx5dv_create_wq(d.context,
		&(struct ibv_wq_init_attr){ .wq_type = IBV_WQT_RQ, .max_wr = 4, .max_sge = 1, .pd = d.pd, .cq = ibv_cq_ex_to_cq(cq) },
		&(struct mlx5dv_wq_init_attr){ .comp_mask = MLX5DV_WQ_INIT_ATTR_MASK_STRIDING_RQ, .striding_rq_attrs = { 6, 9, 0 } });

	CHECK(wq && !move_wq(wq, IBV_WQS_RDY) && !move_wq(wq, IBV_WQS_ERR) && move_wq(wq, IBV_WQS_RDY) == EINVAL);
	CHECK(!move_wq(wq, IBV_WQS_RESET) && !ibv_destroy_wq(wq));
}

int main(void)
{
	d = open_device(0);
	CHECK(cq = mlx5dv_create_cq(d.context,
		&(struct ibv_cq_init_attr_ex){ .cqe = 3, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_FLOW_TAG },
		&(struct mlx5dv_cq_init_attr){ .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE | MLX5DV_CQ_INIT_ATTR_MASK_FLAGS,
					       .cqe_size = 128, .flags = MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD }));
	sender = create_qp(&d, IBV_QPT_RAW_PACKET, ibv_cq_ex_to_cq(cq), NULL);
	receiver = create_qp(&d, IBV_QPT_RAW_PACKET, ibv_cq_ex_to_cq(cq), NULL);
	post_receive(receiver, page_of(&d, 1, FRAME_BYTES));
	CHECK((domain = mlx5dv_dr_domain_create(d.context, MLX5DV_DR_DOMAIN_TYPE_NIC_RX)) && (table = mlx5dv_dr_table_create(domain, 0)));
	counts_and_drops_dns();
	rewrites_one_vlan();
	striding_wq_has_states();
	CHECK(!mlx5dv_pp_alloc(d.context, sizeof(uint32_t), &(uint32_t){ 0 }, 0) && errno == EINVAL);
	CHECK(!mlx5dv_dr_table_destroy(table) && !mlx5dv_dr_domain_destroy(domain));
	CHECK(!ibv_destroy_qp(sender) && !ibv_destroy_qp(receiver) && !ibv_destroy_cq(ibv_cq_ex_to_cq(cq)));
	close_device(&d);
	puts("steering ok");
}
