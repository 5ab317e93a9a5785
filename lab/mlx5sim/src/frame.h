/* Ethernet frames: parsing them, rewriting them, and steering them. */
#ifndef FRAME_H
#define FRAME_H

#include "sim.h"

#define LOG_MAX_FRAME 14
#define MAX_FRAME_BYTES ((1 << LOG_MAX_FRAME) + MAX_USES * MAX_ACTION_BYTES)

struct frame {
	size_t length;
	uint8_t bytes[MAX_FRAME_BYTES];
};

/* frame.c */
void frame_parse(const struct frame *frame, u8 *headers);
uint32_t frame_hash(const struct frame *frame, unsigned wanted, const u8 *key);
bool action_supported(const struct action *action);
void action_apply(const struct action *action, struct frame *frame);

/* steering.c */
struct object *flow_next_twin(struct object *previous, unsigned function, const struct flow *flow);
void steer(unsigned sender, const uint8_t *bytes, size_t length);

#endif
