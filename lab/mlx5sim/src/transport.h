/* What the sending and the receiving half of the data path share. */
#ifndef TRANSPORT_H
#define TRANSPORT_H

#include "fabric.h"

#define SEGMENT 16
#define SYNDROME(name) MLX5_CQE_SYNDROME_##name

/* A step yields DONE, one of the two waits, or a CQE syndrome. */
enum { DONE = 0, NO_ANSWER = -1, NOT_READY = -2 };

struct request {
	struct object *qp;
	struct mlx5_wqe_ctrl_seg *ctrl;
	uint8_t *next, *end; /* the segments not yet consumed */
	unsigned opcode;
	uint8_t *payload;
	uint64_t length;
	struct address to;
};

/* A byte count of zero stands for 2 GiB. */
static inline uint64_t segment_length(const struct mlx5_wqe_data_seg *s)
{
	return be32toh(s->byte_count) ?: 1ull << 31;
}

/* receive.c */
uint64_t capacity(const uint8_t *first, const uint8_t *end);
int scatter(uint32_t pdn, const uint8_t *first, const uint8_t *end, uint8_t *data, uint64_t length);
int deliver(struct request *r, struct object *peer);
void deliver_frame(struct object *qp, uint8_t *frame, size_t length, uint32_t tag);
unsigned flush_receives(struct object *qp);

/* transport.c */
void complete(struct object *qp, struct mlx5_cqe64 *cqe, unsigned kind, unsigned opcode, uint16_t index, int syndrome);

/* operations.c */
int execute(struct request *r);

#endif
