/* Firmware commands. DEVX passes them in directly; ordinary verbs share the QP half. */
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include "sim.h"

#define RING_ALIGNMENT 64
#define BONDED_PORTS 2

#define REQUIRE(condition, status) \
	do { \
		if (!(condition)) \
			return fw_refuse(status, __func__, #condition); \
	} while (0)

enum entry_point { GENERAL, CREATE, MODIFY, QUERY };

struct command {
	struct object *context;
	struct object *object; /* the one to modify or query, or the one that was created */
	const u8 *in;
	u8 *out;
	size_t in_bytes, out_bytes;
};

/* A range of a registered umem; the address is 0 when the range does not fit. */
struct span {
	struct object *umem;
	uint64_t address;
};

/* firmware.c */
int fw_execute(struct command *c, enum entry_point entry);
enum fw_status fw_refuse(enum fw_status status, const char *where, const char *why);
struct span umem_span(struct object *context, uint32_t umem_id, uint64_t offset, uint64_t length);

/* firmware_device.c */
enum fw_status fw_query_caps(struct command *c);
enum fw_status fw_query_vport(struct command *c);
enum fw_status fw_query_roce_address(struct command *c);
enum fw_status fw_query_lag(struct command *c);
enum fw_status fw_alloc_pd(struct command *c);
enum fw_status fw_alloc_counter(struct command *c);
enum fw_status fw_query_counter(struct command *c);

/* firmware_keys.c */
enum fw_status fw_create_mkey(struct command *c);
enum fw_status fw_export_key(struct command *c);
enum fw_status fw_create_alias(struct command *c);

/* firmware_queues.c */
enum fw_status fw_create_cq(struct command *c);
enum fw_status fw_query_cq(struct command *c);
enum fw_status fw_create_rmp(struct command *c);
enum fw_status fw_query_rmp(struct command *c);

/* firmware_qp.c */
enum fw_status fw_create_qp(struct command *c);
enum fw_status fw_modify_qp(struct command *c);
enum fw_status fw_query_qp(struct command *c);
enum fw_status qp_create(struct object *context, const u8 *qpc, uint64_t ring, uint64_t record, struct object **made);
enum fw_status qp_transition(struct object *qp, unsigned opcode, uint32_t optional, const u8 *qpc);
uint32_t qp_optional_fields(unsigned opcode, unsigned st);
uint32_t qp_negotiate_ece(struct object *qp, uint32_t requested);

#endif
