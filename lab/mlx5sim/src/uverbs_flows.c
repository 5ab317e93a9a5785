/* Flow matchers, flows and flow actions. Direct rules on a root table arrive as these too. */
#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "call.h"
#include "frame.h"

#define MATCH_SECTION_BYTES 64
#define LAST_PRIORITY 15
#define MAX_TAG 0xffffff
#define MAX_ACTIONS 2

static bool all_zero(const u8 *bytes, size_t count)
{
	return !count || (!bytes[0] && !memcmp(bytes, bytes + 1, count - 1));
}

/* A match may be shorter than the model's, or longer if the rest is zero. */
static bool input_match(struct call *c, unsigned id, u8 *to)
{
	struct ib_uverbs_attr *a = attr(c, id);

	input(c, id, to, MATCH_BYTES);
	return a && a->len && (a->len <= MATCH_BYTES || all_zero((u8 *)a->data + MATCH_BYTES, a->len - MATCH_BYTES));
}

static int direction_of(uint64_t table_type, bool *egress)
{
	*egress = table_type == MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX;
	return table_type <= MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX ? 0 : EOPNOTSUPP;
}

int driver_create_matcher(struct call *c)
{
	unsigned criteria = scalar(c, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	struct matcher m = { .priority = scalar(c, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE) };
	int error = direction_of(scalar(c, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE), &m.egress);
	struct object *o;

	if (error)
		return error;
	if (!input_match(c, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK, m.mask))
		return EINVAL;
	for (unsigned section = 0; section < MATCH_BYTES / MATCH_SECTION_BYTES; section++)
		if (!(criteria >> section & 1) && !all_zero(m.mask + section * MATCH_SECTION_BYTES, MATCH_SECTION_BYTES))
			return EINVAL;
	m.egress |= !!(scalar(c, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS) & IBV_FLOW_ATTR_FLAGS_EGRESS);
	if (!(o = object_new(c->context, MATCHER)))
		return ENOMEM;
	o->matcher = m;
	return output_id(c, MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE, handle_of(o));
}

static int add_flow(struct call *c, struct flow *flow, struct object *qp, struct object **made)
{
	struct object *twin = flow_next_twin(NULL, c->context->function, flow);

	if (!config.roce)
		return EOPNOTSUPP;
	if (qp && (flow->egress || (QPC(qp, st) != ST_RSS && (QPC(qp, st) != ST_RAW_PACKET || QPC(qp, rq_type) != RQ_OWN))))
		return EINVAL;
	if (flow->priority > LAST_PRIORITY)
		return ENOMEM; /* the kernel's answer */
	flow->destination = qp ? number_of(qp) : 0;
	for (; twin; twin = flow_next_twin(twin, c->context->function, flow))
		if (!qp || !twin->flow.destination || twin->flow.destination == flow->destination || twin->flow.tag != flow->tag)
			return EEXIST;
	if (!(*made = object_new(c->context, FLOW)))
		return ENOMEM;
	(*made)->flow = *flow;
	return 0;
}

/* Looks up an array of handles. Unused places stay null. */
static bool objects_in(struct call *c, unsigned id, enum kind kind, struct object **objects, size_t room)
{
	size_t count = attr(c, id) ? attr(c, id)->len / sizeof(uint32_t) : 0;
	uint32_t handles[room];

	INPUT(c, id, handles);
	for (size_t i = 0; i < count; i++)
		if (i == room || !(objects[i] = by_handle(c->context, kind, handles[i])))
			return false;
	return true;
}

int driver_create_flow(struct call *c)
{
#define ATTR(name) MLX5_IB_ATTR_CREATE_FLOW_##name
	struct object *matcher = object_in(c, ATTR(MATCHER), MATCHER), *qp = object_in(c, ATTR(DEST_QP), QP);
	struct object *counter = NULL, *actions[MAX_ACTIONS] = {}, *o;
	struct flow flow = { .tag = scalar(c, ATTR(TAG)), .drops = scalar(c, ATTR(FLAGS)) & ATTR(FLAGS_DROP) };
	int error;

	if (!matcher || !input_match(c, ATTR(MATCH_VALUE), flow.value) || flow.tag > MAX_TAG ||
	    (attr(c, ATTR(DEST_QP)) && !qp) || attr(c, ATTR(DEST_DEVX)) || scalar(c, ATTR(ARR_COUNTERS_DEVX_OFFSET)) ||
	    !objects_in(c, ATTR(ARR_COUNTERS_DEVX), COUNTER, &counter, 1) ||
	    !objects_in(c, ATTR(ARR_FLOW_ACTIONS), ACTION, actions, MAX_ACTIONS))
		return EINVAL;
	flow.egress = matcher->matcher.egress;
	flow.priority = matcher->matcher.priority;
	memcpy(flow.mask, matcher->matcher.mask, sizeof flow.mask);
	if (!flow.egress && !qp && !scalar(c, ATTR(FLAGS))) /* a received frame needs a fate */
		return EINVAL;
	for (size_t i = 0; i < MATCH_BYTES; i++)
		if (flow.value[i] & ~matcher->matcher.mask[i])
			return EINVAL;
	for (int i = 0; i < MAX_ACTIONS; i++)
		if (actions[i] && actions[i]->action.egress != flow.egress)
			return EINVAL;
	if ((error = add_flow(c, &flow, qp, &o)))
		return error;
	object_use(o, matcher);
	object_use(o, counter);
	for (int i = 0; i < MAX_ACTIONS; i++)
		object_use(o, actions[i]);
	object_use(o, qp);
	return output_id(c, ATTR(HANDLE), handle_of(o));
#undef ATTR
}

/* Copies big-endian bytes of a verbs specification into the rule, starting at a field of the match. */
#define COPY(field, spec, member) \
	do { \
		memcpy(AT(fte_match_set_lyr_2_4, flow->mask, field), &(spec).mask.member, sizeof(spec).mask.member); \
		memcpy(AT(fte_match_set_lyr_2_4, flow->value, field), &(spec).val.member, sizeof(spec).val.member); \
	} while (0)
#define DEMAND(field, wanted) \
	do { \
		SET(fte_match_set_lyr_2_4, flow->mask, field, ~0ull); \
		SET(fte_match_set_lyr_2_4, flow->value, field, wanted); \
	} while (0)

/* Returns false for a specification that the model does not translate. */
static bool translate(const struct ib_uverbs_flow_spec_hdr *header, struct flow *flow)
{
	union {
		struct ib_uverbs_flow_spec_eth eth;
		struct ib_uverbs_flow_spec_ipv4 ipv4;
		struct ib_uverbs_flow_spec_ipv6 ipv6;
		struct ib_uverbs_flow_spec_tcp_udp ports;
		struct ib_uverbs_flow_spec_action_tag tag;
	} s = {};

	memcpy(&s, header, header->size < sizeof s ? header->size : sizeof s);
	switch (header->type) {
	case IBV_FLOW_SPEC_ETH:
		COPY(dmac_47_16, s.eth, dst_mac);
		COPY(smac_47_16, s.eth, src_mac);
		COPY(ethertype, s.eth, ether_type);
		COPY(first_prio, s.eth, vlan_tag);
		if (s.eth.mask.vlan_tag)
			DEMAND(cvlan_tag, 1);
		return true;
	case IBV_FLOW_SPEC_IPV4:
		COPY(ip_protocol, s.ipv4, proto);
		COPY(ip_dscp, s.ipv4, tos);
		COPY(src_ipv4_src_ipv6.ipv4_layout.ipv4, s.ipv4, src_ip);
		COPY(dst_ipv4_dst_ipv6.ipv4_layout.ipv4, s.ipv4, dst_ip);
		DEMAND(ip_version, 4);
		return true;
	case IBV_FLOW_SPEC_IPV6:
		COPY(ip_protocol, s.ipv6, next_hdr);
		COPY(ip_dscp, s.ipv6, traffic_class);
		COPY(src_ipv4_src_ipv6, s.ipv6, src_ip);
		COPY(dst_ipv4_dst_ipv6, s.ipv6, dst_ip);
		DEMAND(ip_version, 6);
		return true;
	case IBV_FLOW_SPEC_TCP:
		COPY(tcp_sport, s.ports, src_port);
		COPY(tcp_dport, s.ports, dst_port);
		DEMAND(ip_protocol, IPPROTO_TCP);
		return true;
	case IBV_FLOW_SPEC_UDP:
		COPY(udp_sport, s.ports, src_port);
		COPY(udp_dport, s.ports, dst_port);
		DEMAND(ip_protocol, IPPROTO_UDP);
		return true;
	case IBV_FLOW_SPEC_ACTION_TAG:
		flow->tag = s.tag.tag_id;
		return flow->tag <= MAX_TAG;
	case IBV_FLOW_SPEC_ACTION_DROP:
		flow->drops = true;
		return true;
	}
	return false;
}

/* The short IPv4 specification holds two addresses and their masks. */
static void translate_short_ipv4(const struct ib_uverbs_flow_spec_hdr *header, struct flow *flow)
{
	const struct ibv_flow_spec_ipv4 *s = (const void *)header;

	COPY(src_ipv4_src_ipv6.ipv4_layout.ipv4, *s, src_ip);
	COPY(dst_ipv4_dst_ipv6.ipv4_layout.ipv4, *s, dst_ip);
	DEMAND(ip_version, 4);
}

int verbs_create_flow(struct call *c)
{
	const struct ib_uverbs_create_flow *r = (const void *)attr(c, UVERBS_ATTR_CORE_IN)->data;
	struct object *qp = by_handle(c->context, QP, r->qp_handle), *o;
	const struct ib_uverbs_flow_spec_hdr *spec = r->flow_attr.flow_specs;
	struct flow flow = { .priority = r->flow_attr.priority };
	int error;

	if (!qp || r->flow_attr.port > 1)
		return EINVAL;
	if (r->flow_attr.type != IBV_FLOW_ATTR_NORMAL || r->flow_attr.flags)
		return EOPNOTSUPP;
	for (unsigned i = 0; i < r->flow_attr.num_of_specs; i++, spec = (const void *)((const u8 *)spec + spec->size))
		if (spec->type == IBV_FLOW_SPEC_IPV4 && spec->size == sizeof(struct ibv_flow_spec_ipv4))
			translate_short_ipv4(spec, &flow);
		else if (!translate(spec, &flow))
			return EOPNOTSUPP;
	for (size_t i = 0; i < sizeof flow.mask; i++)
		flow.value[i] &= flow.mask[i];
	if ((error = add_flow(c, &flow, flow.drops ? NULL : qp, &o)))
		return error;
	object_use(o, flow.drops ? NULL : qp);
	return OUTPUT(c, UVERBS_ATTR_CORE_OUT, struct ib_uverbs_create_flow_resp, .flow_handle = handle_of(o));
}

static int create_action(struct call *c, struct action action, unsigned table_id, unsigned data_id, unsigned handle_id)
{
	int error = direction_of(scalar(c, table_id), &action.egress);
	struct object *o;

	if (error || !config.roce)
		return EOPNOTSUPP;
	action.length = attr(c, data_id) ? attr(c, data_id)->len : 0;
	INPUT(c, data_id, action.data);
	if (action.length > sizeof action.data || !action_supported(&action))
		return EINVAL;
	if (!(o = object_new(c->context, ACTION)))
		return ENOMEM;
	o->action = action;
	return output_id(c, handle_id, handle_of(o));
}

int driver_create_modify_header(struct call *c)
{
	return create_action(c, (struct action){ .modifies = true }, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_FT_TYPE,
			     MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_HANDLE);
}

int driver_create_reformat(struct call *c)
{
	return create_action(c, (struct action){ .reformat = scalar(c, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_TYPE) },
			     MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_FT_TYPE, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF,
			     MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_HANDLE);
}
