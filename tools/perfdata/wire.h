/* SPDX-License-Identifier: GPL-2.0-only */
/* Checked reading and building of binary data, in either byte order. */
#ifndef SOFTPMI_PERFDATA_WIRE_H
#define SOFTPMI_PERFDATA_WIRE_H

#include <byteswap.h>
#include <string.h>

#include "util/base.h"

/*
 * Reading past the end gives zeros or NULL and sets @bad, so a parser checks
 * once, before it uses what it has read.
 */
struct wire {
	const u8 *pos, *end;
	bool swap;
	bool in_place; /* with @swap: leave what is read in host order */
	bool bad;
};

static inline struct wire wire_init(const void *bytes, size_t size, bool swap)
{
	return (struct wire){ .pos = bytes,
			      .end = (const u8 *)bytes + size,
			      .swap = swap };
}

static inline size_t wire_left(const struct wire *wire)
{
	return wire->end - wire->pos;
}

static inline void wire_fail(struct wire *wire)
{
	wire->bad = true;
	wire->pos = wire->end;
}

static inline const void *wire_bytes(struct wire *wire, u64 size)
{
	const u8 *bytes = wire->pos;

	if (size > wire_left(wire)) {
		wire_fail(wire);
		return NULL;
	}
	wire->pos += size;
	return bytes;
}

#define WIRE_DEFINE_GET(bits)                                                \
	static inline u##bits wire_u##bits(struct wire *wire)                \
	{                                                                    \
		u##bits value;                                               \
		const void *from = wire_bytes(wire, sizeof(value));          \
                                                                             \
		if (!from)                                                   \
			return 0;                                            \
		memcpy(&value, from, sizeof(value));                         \
		if (__builtin_expect(wire->swap, 0)) {                       \
			value = bswap_##bits(value);                         \
			if (wire->in_place)                                  \
				memcpy((void *)from, &value, sizeof(value)); \
		}                                                            \
		return value;                                                \
	}

WIRE_DEFINE_GET(16)
WIRE_DEFINE_GET(32)
WIRE_DEFINE_GET(64)

/* A string that ends in a NUL. */
const char *wire_string(struct wire *wire);

/* A length and that many bytes, as in perf's features. The caller frees it. */
char *wire_perf_string(struct wire *wire);

/* A growing buffer in host order. Starts zeroed. */
struct wire_buf {
	u8 *bytes;
	size_t size, cap;
};

/* NULL @bytes appends zeros. */
void wire_put(struct wire_buf *buf, const void *bytes, size_t size);
void wire_put_u32(struct wire_buf *buf, u32 value);
void wire_put_u64(struct wire_buf *buf, u64 value);
/* At most @max bytes of @str, and a NUL. */
void wire_put_string(struct wire_buf *buf, const char *str, size_t max);
void wire_put_perf_string(struct wire_buf *buf, const char *str);

/* Start a record; pass the result to wire_end_record(). */
size_t wire_begin_record(struct wire_buf *buf, u32 type, u16 misc);
/* Pad it and set its size. One that is too long is taken back: false. */
bool wire_end_record(struct wire_buf *buf, size_t start);

void wire_buf_free(struct wire_buf *buf);

#endif /* SOFTPMI_PERFDATA_WIRE_H */
