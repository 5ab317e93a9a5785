/* Addresses on InfiniBand and RoCE. make-sysfs.sh repeats the identities. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/ip.h>

#include "fabric.h"

#define NEXT_HEADER_IB 0x1b
#define DATAGRAM_OVERHEAD 24 /* transport headers and checksum */
#define UDP_HEADER_BYTES 8
#define FIRST_IPV4_INDEX 2

uint16_t pkey_of(unsigned function, unsigned index)
{
	static const uint16_t usual[PKEYS] = { 0xffff }, partitioned[PKEYS] = { 0x7fff, 0x8012 },
			      limited[PKEYS] = { 0x7fff, 0x0013, 0x0012 };

	return (config.roce ? usual : function == PARTITIONED ? partitioned : function == LIMITED ? limited : usual)[index];
}

void mac_of(unsigned function, uint8_t *mac)
{
	memcpy(mac, (uint8_t[MAC_BYTES]){ 2, 0, 0, 0, 0, 1 + function }, MAC_BYTES);
}

union ibv_gid gid_of(unsigned function, unsigned index)
{
	if (!config.roce)
		return (union ibv_gid){ .global = { htobe64(0xfe80ull << 48), htobe64(guid_of(function)) } };
	if (index < FIRST_IPV4_INDEX)
		return (union ibv_gid){ .raw = { 0xfe, 0x80, [11] = 0xff, 0xfe, 0, 0, 1 + function } };
	return (union ibv_gid){ .raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 + function } };
}

bool is_ipv4(const union ibv_gid *gid)
{
	return !gid->global.subnet_prefix && be64toh(gid->global.interface_id) >> 32 == 0xffff;
}

static bool owns_gid(unsigned function, unsigned index, const void *gid)
{
	union ibv_gid own = gid_of(function, index);

	return !memcmp(&own, gid, sizeof own);
}

/* The kernel's neighbour look-up. */
int resolve_mac(unsigned source_index, const void *gid, uint8_t *mac)
{
	union ibv_gid wanted;

	memcpy(&wanted, gid, sizeof wanted);
	if (source_index >= gid_count() || is_ipv4(&wanted) != (source_index >= FIRST_IPV4_INDEX))
		return EINVAL;
	for (unsigned function = 0; function < MAX_FUNCTIONS; function++)
		if (owns_gid(function, source_index, gid)) {
			mac_of(function, mac);
			return 0;
		}
	return ETIMEDOUT;
}

struct address address_of_path(const u8 *qpc)
{
	const u8 *path = AT(qpc, qpc, primary_address_path);
	struct address a = {
		.grh = GET(ads, path, grh), .lid = GET(ads, path, rlid), .udp_port = GET(ads, path, udp_sport),
		.sl = config.roce ? GET(ads, path, eth_prio) : GET(ads, path, sl),
		.source_index = GET(ads, path, src_addr_index), .hop_limit = GET(ads, path, hop_limit),
		.traffic_class = GET(ads, path, tclass), .flow_label = GET(ads, path, flow_label),
	};

	memcpy(a.mac, AT(ads, path, rmac_47_32), sizeof a.mac);
	memcpy(&a.gid, AT(ads, path, rgid_rip), sizeof a.gid);
	return a;
}

struct address address_of_vector(const struct mlx5_wqe_av *av)
{
	struct address a = { .sl = av->stat_rate_sl & 0xf };

	*(config.roce ? &a.udp_port : &a.lid) = be16toh(av->rlid);
	if (!(be32toh(av->dqp_dct) & MLX5_EXTENDED_UD_AV))
		return a; /* a compact vector ends here */
	a.grh = be32toh(av->grh_gid_fl) >> 30 & 1;
	a.source_index = be32toh(av->grh_gid_fl) >> 20;
	a.flow_label = be32toh(av->grh_gid_fl) & 0xfffff;
	a.hop_limit = av->hop_limit;
	a.traffic_class = av->tclass;
	memcpy(a.mac, av->rmac, sizeof a.mac);
	memcpy(&a.gid, av->rgid, sizeof a.gid);
	return a;
}

/* Why no packet could be built from an address, or null. */
const char *address_fault(const struct address *a)
{
	if (!config.roce && !a->grh)
		return NULL;
	if (a->source_index >= gid_count())
		return "the source GID index is outside the table";
	if (!config.roce)
		return NULL;
	if (a->grh || a->lid)
		return "grh and rlid are reserved on RoCE";
	if (!a->gid.global.subnet_prefix && !a->gid.global.interface_id)
		return "the destination GID is missing";
	if (is_ipv4(&a->gid) != (a->source_index >= FIRST_IPV4_INDEX))
		return "the two GIDs are of different families";
	if (!memcmp(a->mac, (uint8_t[MAC_BYTES]){}, MAC_BYTES))
		return "the destination MAC is missing";
	if (!a->hop_limit)
		return "the hop limit is 0";
	if (is_roce_v2(a->source_index) && a->udp_port < MIN_UDP_PORT)
		return "the UDP source port is out of range";
	return NULL;
}

bool reaches(const struct address *a, unsigned function)
{
	uint8_t mac[MAC_BYTES];

	if (!port_active(function))
		return false;
	if (!config.roce)
		return a->lid == lid_of(function) && (a->grh ? owns_gid(function, 0, &a->gid) : !needs_grh(function));
	mac_of(function, mac);
	return !memcmp(mac, a->mac, sizeof mac) && owns_gid(function, a->source_index, &a->gid);
}

uint16_t ip_checksum(const void *header)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < sizeof(struct iphdr) / 2; i++)
		sum += ((const uint16_t *)header)[i];
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* The 40 bytes in front of a received datagram. An IPv4 header fills only the last 20. */
void write_grh(uint8_t *to, unsigned sender, const struct address *a, size_t payload_bytes)
{
	bool v2 = is_roce_v2(a->source_index);
	size_t length = (v2 ? UDP_HEADER_BYTES : 0) + DATAGRAM_OVERHEAD + ((payload_bytes + 3) & -4);
	struct ibv_grh grh = {
		.version_tclass_flow = htobe32(6u << 28 | a->traffic_class << 20 | a->flow_label), .paylen = htobe16(length),
		.next_hdr = v2 ? IPPROTO_UDP : NEXT_HEADER_IB, .hop_limit = a->hop_limit,
		.sgid = gid_of(sender, a->source_index), .dgid = a->gid,
	};
	struct iphdr ip = { .version = 4, .ihl = 5, .tos = a->traffic_class, .tot_len = htobe16(sizeof ip + length),
			    .frag_off = htobe16(IP_DF), .ttl = a->hop_limit, .protocol = IPPROTO_UDP };

	if (!v2 || !is_ipv4(&a->gid)) {
		memcpy(to, &grh, sizeof grh);
		return;
	}
	memcpy(&ip.saddr, &grh.sgid.raw[12], sizeof ip.saddr);
	memcpy(&ip.daddr, &grh.dgid.raw[12], sizeof ip.daddr);
	ip.check = ip_checksum(&ip);
	memcpy(to + GRH_BYTES - sizeof ip, &ip, sizeof ip);
}
