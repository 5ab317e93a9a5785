/* Reading and rewriting the outer headers of an Ethernet frame. */
#include <net/ethernet.h>
#include <netinet/in.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "fabric.h"
#include "frame.h"

#define VLAN_BYTES 4
#define IPV4_BYTES 20
#define IPV6_BYTES 40
#define TCP_BYTES 20
#define UDP_BYTES 8
#define TUNNEL_BYTES 8 /* VXLAN, and any other tunnel header of that size over UDP */
#define ETHERTYPE_QINQ 0x88a8
#define REFORMAT(name) MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_##name

enum layer { ETHERNET, IPV4, IPV6, TCP, UDP, LAYERS };

/* Where each layer starts. Only Ethernet starts at 0, so for the others that means "absent". */
struct layout {
	size_t at[LAYERS], after_ethernet;
	unsigned protocol;
	bool fragment;
};

/* A header field, its place in a match, and its name in a modify-header action. */
static const struct field {
	enum layer layer;
	size_t at, match_at, width;
	unsigned id;
} fields[] = {
#define MATCH(f) FIELD(fte_match_set_lyr_2_4, f)
#define ID(name) MLX5_ACTION_IN_FIELD_OUT_##name
	{ ETHERNET, 0, MATCH(dmac_47_16), ID(DMAC_47_16) },
	{ ETHERNET, 32, MATCH(dmac_15_0), ID(DMAC_15_0) },
	{ ETHERNET, 48, MATCH(smac_47_16), ID(SMAC_47_16) },
	{ ETHERNET, 80, MATCH(smac_15_0), ID(SMAC_15_0) },
	{ IPV4, 8, MATCH(ip_dscp), ID(IP_DSCP) },
	{ IPV4, 14, MATCH(ip_ecn), 0 },
	{ IPV4, 64, MATCH(ttl_hoplimit), ID(IP_TTL) },
	{ IPV4, 96, MATCH(src_ipv4_src_ipv6.ipv4_layout.ipv4), ID(SIPV4) },
	{ IPV4, 128, MATCH(dst_ipv4_dst_ipv6.ipv4_layout.ipv4), ID(DIPV4) },
	{ IPV6, 4, MATCH(ip_dscp), ID(IP_DSCP) },
	{ IPV6, 10, MATCH(ip_ecn), 0 },
	{ IPV6, 56, MATCH(ttl_hoplimit), ID(IPV6_HOPLIMIT) },
	{ TCP, 0, MATCH(tcp_sport), ID(TCP_SPORT) },
	{ TCP, 16, MATCH(tcp_dport), ID(TCP_DPORT) },
	{ TCP, 103, MATCH(tcp_flags), ID(TCP_FLAGS) },
	{ UDP, 0, MATCH(udp_sport), ID(UDP_SPORT) },
	{ UDP, 16, MATCH(udp_dport), ID(UDP_DPORT) },
#undef ID
#undef MATCH
};

#define FOR_EACH_FIELD(f) for (const struct field *f = fields; f < fields + sizeof fields / sizeof *fields; f++)

static unsigned short_at(const struct frame *frame, size_t offset)
{
	return bits_get(frame->bytes + offset, 0, 16);
}

static bool is_vlan(unsigned ethertype)
{
	return ethertype == ETHERTYPE_VLAN || ethertype == ETHERTYPE_QINQ;
}

static struct layout layout_of(const struct frame *frame)
{
	struct layout l = {};
	size_t at = ETH_HLEN;

	while (is_vlan(short_at(frame, at - 2)) && at + VLAN_BYTES <= frame->length)
		at += VLAN_BYTES;
	l.after_ethernet = at;
	if (short_at(frame, at - 2) == ETHERTYPE_IP && at + IPV4_BYTES <= frame->length) {
		l.at[IPV4] = at;
		l.protocol = frame->bytes[at + 9];
		l.fragment = short_at(frame, at + 6) & 0x3fff;
		at += 4 * (frame->bytes[at] & 0xf);
	} else if (short_at(frame, at - 2) == ETHERTYPE_IPV6 && at + IPV6_BYTES <= frame->length) {
		l.at[IPV6] = at;
		l.protocol = frame->bytes[at + 6];
		at += IPV6_BYTES;
	}
	if (!l.fragment && l.protocol == IPPROTO_TCP && at + TCP_BYTES <= frame->length)
		l.at[TCP] = at;
	if (!l.fragment && l.protocol == IPPROTO_UDP && at + UDP_BYTES <= frame->length)
		l.at[UDP] = at;
	return l;
}

static bool present(const struct layout *l, enum layer layer)
{
	return layer == ETHERNET || l->at[layer];
}

/* Fills the outer-headers part of a match with the frame's values. */
void frame_parse(const struct frame *frame, u8 *headers)
{
#define PUT(f, v) SET(fte_match_set_lyr_2_4, headers, f, v)
	struct layout l = layout_of(frame);
	unsigned first_type = short_at(frame, ETH_HLEN - 2);

	memset(headers, 0, BYTES(fte_match_set_lyr_2_4));
	FOR_EACH_FIELD(f)
		if (present(&l, f->layer))
			bits_set(headers, f->match_at, f->width, bits_get(frame->bytes + l.at[f->layer], f->at, f->width));
	if (l.after_ethernet > ETH_HLEN) {
		PUT(cvlan_tag, first_type == ETHERTYPE_VLAN);
		PUT(svlan_tag, first_type == ETHERTYPE_QINQ);
		PUT(first_prio, short_at(frame, ETH_HLEN) >> 13);
		PUT(first_cfi, short_at(frame, ETH_HLEN) >> 12);
		PUT(first_vid, short_at(frame, ETH_HLEN));
	}
	if (l.at[IPV6]) /* the two addresses are adjacent in both */
		memcpy(AT(fte_match_set_lyr_2_4, headers, src_ipv4_src_ipv6), frame->bytes + l.at[IPV6] + 8, 32);
	PUT(ethertype, short_at(frame, l.after_ethernet - 2));
	PUT(ip_version, l.at[IPV4] ? 4 : l.at[IPV6] ? 6 : 0);
	PUT(ip_protocol, l.protocol);
	PUT(frag, l.fragment);
#undef PUT
}

/* The Toeplitz hash of the wanted fields, which are the bits of ibv_rx_hash_fields in order. */
uint32_t frame_hash(const struct frame *frame, unsigned wanted, const u8 *key)
{
	static const struct { enum layer layer; size_t at, bytes; } inputs[] = {
		{ IPV4, 12, 4 }, { IPV4, 16, 4 }, { IPV6, 8, 16 }, { IPV6, 24, 16 },
		{ TCP, 0, 2 }, { TCP, 2, 2 }, { UDP, 0, 2 }, { UDP, 2, 2 },
	};
	struct layout l = layout_of(frame);
	uint32_t hash = 0;

	for (size_t i = 0, key_bit = 0; i < sizeof inputs / sizeof *inputs; i++) {
		if (!(wanted >> i & 1) || !present(&l, inputs[i].layer))
			continue;
		for (size_t bit = 0; bit < 8 * inputs[i].bytes; bit++, key_bit++)
			if (bits_get(frame->bytes + l.at[inputs[i].layer] + inputs[i].at, bit, 1))
				hash ^= bits_get(key, key_bit, 32);
	}
	return hash;
}

static void update_ip_checksum(struct frame *frame, const struct layout *l)
{
	uint8_t *ip = frame->bytes + l->at[IPV4];

	if (!l->at[IPV4])
		return;
	bits_set(ip, 80, 16, 0);
	bits_set(ip, 80, 16, be16toh(ip_checksum(ip)));
}

/* A width of 0 stands for 32 bits. */
static unsigned width_of(const u8 *step)
{
	return GET(set_action_in, step, length) ?: 32;
}

static bool step_fits(const u8 *step, const struct field *f)
{
	unsigned type = GET(set_action_in, step, action_type);

	if (!f->id || f->id != GET(set_action_in, step, field))
		return false;
	return type == MLX5_ACTION_TYPE_ADD ||
	       (type == MLX5_ACTION_TYPE_SET && GET(set_action_in, step, offset) + width_of(step) <= f->width);
}

static void modify_field(const u8 *step, const struct field *f, uint8_t *header)
{
	uint32_t data = GET(set_action_in, step, data);

	if (GET(set_action_in, step, action_type) == MLX5_ACTION_TYPE_ADD)
		bits_set(header, f->at, f->width, bits_get(header, f->at, f->width) + data);
	else /* the offset counts from the field's lowest bit */
		bits_set(header, f->at + f->width - GET(set_action_in, step, offset) - width_of(step), width_of(step), data);
}

static void modify_headers(const struct action *action, struct frame *frame)
{
	struct layout l = layout_of(frame);

	for (const u8 *step = action->data; step < action->data + action->length; step += BYTES(set_action_in))
		FOR_EACH_FIELD(f)
			if (step_fits(step, f) && present(&l, f->layer))
				modify_field(step, f, frame->bytes + l.at[f->layer]);
	update_ip_checksum(frame, &l);
}

static void replace_front(struct frame *frame, size_t removed, const struct action *action)
{
	memmove(frame->bytes + action->length, frame->bytes + removed, frame->length - removed);
	memcpy(frame->bytes, action->data, action->length);
	frame->length += action->length - removed;
}

static void update_lengths(struct frame *frame)
{
	struct layout l = layout_of(frame);

	if (l.at[IPV4])
		bits_set(frame->bytes + l.at[IPV4], 16, 16, frame->length - l.at[IPV4]);
	if (l.at[IPV6])
		bits_set(frame->bytes + l.at[IPV6], 32, 16, frame->length - l.at[IPV6] - IPV6_BYTES);
	if (l.at[UDP])
		bits_set(frame->bytes + l.at[UDP], 32, 16, frame->length - l.at[UDP]);
	update_ip_checksum(frame, &l);
}

static bool encapsulates(const struct action *action)
{
	return action->reformat == REFORMAT(L2_TO_L2_TUNNEL) || action->reformat == REFORMAT(L2_TO_L3_TUNNEL);
}

void action_apply(const struct action *action, struct frame *frame)
{
	struct layout l = layout_of(frame);
	size_t inner = l.at[UDP] + UDP_BYTES + TUNNEL_BYTES;

	if (action->modifies) {
		modify_headers(action, frame);
	} else if (encapsulates(action)) {
		replace_front(frame, action->reformat == REFORMAT(L2_TO_L3_TUNNEL) ? l.after_ethernet : 0, action);
		update_lengths(frame);
	} else if (l.at[UDP] && inner + ETH_HLEN <= frame->length) {
		replace_front(frame, inner, action);
	}
}

static bool step_supported(const u8 *step)
{
	FOR_EACH_FIELD(f)
		if (step_fits(step, f))
			return true;
	return false;
}

/* Tunnels are entered on sending and left on receiving. */
bool action_supported(const struct action *action)
{
	if (!action->modifies)
		return action->reformat <= REFORMAT(L2_TO_L3_TUNNEL) && action->egress == encapsulates(action) &&
		       (action->reformat == REFORMAT(L2_TUNNEL_TO_L2) ? !action->length : action->length >= ETH_HLEN);
	for (size_t at = 0; at < action->length; at += BYTES(set_action_in))
		if (!step_supported(action->data + at))
			return false;
	return action->length && action->length % BYTES(set_action_in) == 0;
}
