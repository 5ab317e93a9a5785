/* The root flow tables. A frame passes its sender's transmit table, then the receive table of every function. */
#include "frame.h"
#include "transport.h"

/* The model parses only outer headers, so every other field of a frame reads as 0. */
static bool matches(const struct flow *flow, const u8 *headers)
{
	for (size_t i = 0; i < MATCH_BYTES; i++)
		if ((i < sizeof flow->mask ? headers[i] & flow->mask[i] : 0) != flow->value[i])
			return false;
	return true;
}

static bool in_table(struct object *o, unsigned function, bool egress)
{
	return o->kind == FLOW && o->function == function && o->flow.egress == egress;
}

/* The lowest priority number wins, and among equals the oldest rule. */
static struct object *first_match(unsigned function, bool egress, const struct frame *frame)
{
	u8 headers[BYTES(fte_match_set_lyr_2_4)];
	struct object *best = NULL;

	frame_parse(frame, headers);
	for (struct object *o = NULL; (o = object_next(o));)
		if (in_table(o, function, egress) && matches(&o->flow, headers) &&
		    (!best || o->flow.priority < best->flow.priority ||
		     (o->flow.priority == best->flow.priority && o->serial < best->serial)))
			best = o;
	return best;
}

/* Rules with the same priority and match are one entry of the table, with several destinations. */
struct object *flow_next_twin(struct object *previous, unsigned function, const struct flow *flow)
{
	for (struct object *o = previous; (o = object_next(o));)
		if (in_table(o, function, flow->egress) && o->flow.priority == flow->priority &&
		    !memcmp(o->flow.mask, flow->mask, sizeof flow->mask) && !memcmp(o->flow.value, flow->value, MATCH_BYTES))
			return o;
	return NULL;
}

static struct object *receiver(struct object *qp, const struct frame *frame)
{
	struct object *o = by_handle(NULL, WQ_TABLE, qp->qp.rss.table);

	return o ? by_handle(NULL, QP, o->table.handles[frame_hash(frame, qp->qp.rss.fields, qp->qp.rss.key) % o->table.count]) : qp;
}

/* A rule's actions are the objects that it uses, in order. */
static void apply(struct object *rule, struct frame *frame)
{
	size_t length = frame->length;

	for (int i = 0; i < MAX_USES; i++) {
		struct object *o = by_handle(NULL, FREE, rule->uses[i]);

		if (o && o->kind == COUNTER) {
			o->counter.packets++;
			o->counter.bytes += length;
		} else if (o && o->kind == ACTION) {
			action_apply(&o->action, frame);
		} else if (o && o->kind == QP) {
			deliver_frame(receiver(o, frame), frame->bytes, frame->length, rule->flow.tag);
		}
	}
}

static void copy_frame(struct frame *to, const uint8_t *bytes, size_t length)
{
	memcpy(to->bytes, bytes, length);
	to->length = length;
}

void steer(unsigned sender, const uint8_t *bytes, size_t length)
{
	static struct frame sent, received; /* guarded by the state lock */
	struct object *rule;

	copy_frame(&sent, bytes, length);
	if ((rule = first_match(sender, true, &sent)))
		apply(rule, &sent);
	if ((rule && rule->flow.drops) || !port_active(sender) || sent.length > 1 << LOG_MAX_FRAME)
		return;
	for (unsigned function = 0; function < MAX_FUNCTIONS; function++) {
		rule = first_match(function, false, &sent);
		for (struct object *twin = NULL; rule && (twin = flow_next_twin(twin, function, &rule->flow));) {
			copy_frame(&received, sent.bytes, sent.length);
			apply(twin, &received);
		}
	}
}
