// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/attr.h"

/* The size that perf 6.1 knows. It refuses a file with larger attrs. */
#define ATTR_COMMON_SIZE 128
#define ATTR_FLAGS_OFFSET 40

/* The width in bytes of each field, in order. Later ones are taken as 8. */
static const u8 attr_widths[] = { 4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8,
				  8, 8, 4, 4, 8, 4, 2, 2, 4, 4 };

static u8 attr_reverse_bits(u8 byte)
{
	byte = byte >> 4 | byte << 4;
	byte = (byte & 0xcc) >> 2 | (byte & 0x33) << 2;
	return (byte & 0xaa) >> 1 | (byte & 0x55) << 1;
}

static void attr_swap(struct perf_event_attr *attr)
{
	u8 *bytes = (u8 *)attr;

	for (size_t i = 0, at = 0; at < sizeof(*attr); i++) {
		size_t width = i < ARRAY_SIZE(attr_widths) ? attr_widths[i] : 8;
		u8 field[8];

		/* Bit-fields fill each byte from its other end. */
		memcpy(field, bytes + at, width);
		for (size_t j = 0; j < width; j++)
			bytes[at + j] = at == ATTR_FLAGS_OFFSET ?
						attr_reverse_bits(field[j]) :
						field[width - 1 - j];
		at += width;
	}
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
}

void perfdata_attr_get(struct wire *wire, u64 size,
		       struct perf_event_attr *attr)
{
	const void *bytes;

	memset(attr, 0, sizeof(*attr));
	if (!size) {
		struct wire peek = *wire;

		wire_u32(&peek);
		size = wire_u32(&peek) ?: PERF_ATTR_SIZE_VER0;
	}
	if (size < PERF_ATTR_SIZE_VER0)
		wire_fail(wire);
	bytes = wire_bytes(wire, size);
	if (wire->bad)
		return;
	memcpy(attr, bytes, size < sizeof(*attr) ? size : sizeof(*attr));
	if (wire->swap)
		attr_swap(attr);
	attr->size = sizeof(*attr);
}

u32 perfdata_attr_size(const struct perfdata_events *events)
{
	for (size_t i = 0; i < events->nr; i++) {
		const u8 *bytes = (const u8 *)&events->event[i]->attr;

		for (size_t at = ATTR_COMMON_SIZE;
		     at < sizeof(struct perf_event_attr); at++)
			if (bytes[at])
				return sizeof(struct perf_event_attr);
	}
	return ATTR_COMMON_SIZE;
}

void perfdata_attr_put(struct wire_buf *buf, u32 size,
		       const struct perf_event_attr *attr)
{
	size_t known = size < sizeof(*attr) ? size : sizeof(*attr);
	struct perf_event_attr copy = *attr;

	copy.size = size;
	wire_put(buf, &copy, known);
	wire_put(buf, NULL, size - known);
}
