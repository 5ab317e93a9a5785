/* Who the functions are, and which of them an address reaches. */
#ifndef FABRIC_H
#define FABRIC_H

#include <infiniband/mlx5dv.h>

#include "sim.h"

#define MAC_BYTES 6
#define PKEYS 3
#define FULL_MEMBER 0x8000
#define SMALL_SWITCH_MTU 1024

/* The functions that differ from the rest. make-sysfs.sh has further differences. */
enum { PARTITIONED = 3, LIMITED = 4, SLOW_AND_GLOBAL = 5, BAD_GID = 6 };

/* What a QP's path and a datagram's address vector have in common. */
struct address {
	bool grh;
	uint16_t lid, udp_port;
	uint8_t sl, source_index, hop_limit, traffic_class, mac[MAC_BYTES];
	uint32_t flow_label;
	union ibv_gid gid;
};

static inline unsigned adapter_of(unsigned function)
{
	return function / 2;
}

static inline unsigned vhca_id_of(unsigned function)
{
	return 7 + function;
}

static inline unsigned lid_of(unsigned function)
{
	return config.roce ? 0 : 1 + function;
}

static inline uint64_t guid_of(unsigned function)
{
	return 0x0200000000000001ull + function;
}

static inline unsigned gid_count(void)
{
	return config.roce ? 4 : 1;
}

static inline bool is_roce_v2(unsigned gid_index)
{
	return config.roce && gid_index % 2;
}

static inline bool needs_grh(unsigned function)
{
	return config.roce || function == SLOW_AND_GLOBAL;
}

uint16_t pkey_of(unsigned function, unsigned index);
void mac_of(unsigned function, uint8_t *mac);
union ibv_gid gid_of(unsigned function, unsigned index);
bool is_ipv4(const union ibv_gid *gid);
int resolve_mac(unsigned source_index, const void *gid, uint8_t *mac);
struct address address_of_path(const u8 *qpc);
struct address address_of_vector(const struct mlx5_wqe_av *av);
const char *address_fault(const struct address *a);
bool reaches(const struct address *a, unsigned function);
uint16_t ip_checksum(const void *header);
void write_grh(uint8_t *grh, unsigned sender, const struct address *a, size_t payload_bytes);

#endif
