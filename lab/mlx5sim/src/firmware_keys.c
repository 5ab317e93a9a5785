/* Firmware commands for indirect keys and for sharing keys between functions. */
#include "fabric.h"
#include "firmware.h"

#define NO_QP 0xffffff

/* Indirect keys only: KLM entries carry their own length, KSM entries share one. */
enum fw_status fw_create_mkey(struct command *c)
{
	const u8 *mkc = AT(create_mkey_in, c->in, memory_key_mkey_entry), *entry = AT(create_mkey_in, c->in, klm_pas_mtt);
	unsigned mode = GET(mkc, mkc, access_mode_1_0);
	struct object *pd;
	struct mkey m = {
		.mode = INDIRECT, .klm_count = GET(create_mkey_in, c->in, translations_octword_actual_size),
		.pdn = GET(mkc, mkc, pd), .tag = GET(mkc, mkc, mkey_7_0), .iova = GET(mkc, mkc, start_addr),
		.length = GET(mkc, mkc, len), .rights = mkc_rights(mkc), .free = GET(mkc, mkc, free),
		.updatable = GET(mkc, mkc, umr_en), .remote_may_invalidate = GET(mkc, mkc, en_rinval),
		.klm_room = GET(mkc, mkc, translations_octword_size),
	};

	REQUIRE(mode == MLX5_MKC_ACCESS_MODE_KLMS || mode == MLX5_MKC_ACCESS_MODE_KSM, FW_BAD_PARAM);
	REQUIRE(m.klm_count <= MAX_KLMS && m.klm_count <= m.klm_room, FW_BAD_PARAM);
	REQUIRE(c->in_bytes >= BYTES(create_mkey_in) + m.klm_count * 16, FW_BAD_INPUT_LENGTH);
	REQUIRE(GET(mkc, mkc, qpn) == NO_QP, FW_BAD_PARAM);
	REQUIRE(!with(RELAXED_ONLY) || GET(mkc, mkc, relaxed_ordering_write), FW_BAD_PARAM);
	REQUIRE(pd = by_number(c->context, PD, m.pdn), FW_BAD_RESOURCE);
	for (unsigned i = 0; i < m.klm_count; i++, entry += 16)
		m.klms[i] = klm_at(entry);
	for (unsigned i = 0; mode == MLX5_MKC_ACCESS_MODE_KSM && i < m.klm_count; i++)
		m.klms[i].length = 1ull << GET(mkc, mkc, log_page_size);
	REQUIRE(c->object = object_new(c->context, MKEY), FW_NO_RESOURCES);
	c->object->mkey = m;
	object_use(c->object, pd);
	return FW_OK;
}

enum fw_status fw_export_key(struct command *c)
{
	struct object *key;

	REQUIRE(has(ALIAS_KEYS), FW_BAD_OP);
	REQUIRE(has(EXPORT_KEYS), FW_BAD_PARAM);
	REQUIRE(bits_get(c->in, X_ALLOW_OBJECT_TYPE) == OBJECT_TYPE_MKEY, FW_BAD_PARAM);
	REQUIRE(key = by_number(c->context, MKEY, bits_get(c->in, X_ALLOW_OBJECT_ID)), FW_BAD_RESOURCE);
	REQUIRE(key->mkey.mode != ALIAS, FW_BAD_PARAM);
	key->mkey.exported = true;
	memcpy(key->mkey.token, c->in + X_ALLOW_TOKEN_BYTE, TOKEN_BYTES);
	return FW_OK;
}

/* A local name for a key that a function of the same adapter has exported. It does not keep the key alive. */
enum fw_status fw_create_alias(struct command *c)
{
	struct object *target, *pd;

	REQUIRE(GET(general_obj_in_cmd_hdr, c->in, obj_type) == OBJECT_TYPE_MKEY && bits_get(c->in, X_ALIAS_FLAG), FW_BAD_PARAM);
	REQUIRE(has(ALIAS_KEYS), FW_BAD_PARAM);
	REQUIRE(c->in_bytes >= X_ALIAS_BYTES, FW_BAD_INPUT_LENGTH);
	REQUIRE(pd = by_number(c->context, PD, bits_get(c->in, X_ALIAS_PD)), FW_BAD_RESOURCE);
	REQUIRE(target = by_number(NULL, MKEY, bits_get(c->in, X_ALIAS_OBJECT_ID)), FW_BAD_RESOURCE);
	REQUIRE(adapter_of(target->function) == adapter_of(pd->function), FW_BAD_RESOURCE);
	REQUIRE(bits_get(c->in, X_ALIAS_VHCA_ID) == vhca_id_of(target->function), FW_BAD_PARAM);
	REQUIRE(target->mkey.exported && !memcmp(target->mkey.token, c->in + X_ALIAS_TOKEN_BYTE, TOKEN_BYTES), FW_BAD_PARAM);
	REQUIRE(c->object = object_new(c->context, MKEY), FW_NO_RESOURCES);
	c->object->mkey = (struct mkey){ .mode = ALIAS, .pdn = number_of(pd), .target = number_of(target),
					 .target_serial = target->serial };
	object_use(c->object, pd);
	return FW_OK;
}
