// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>
#include <stdlib.h>

#include "perfdata/wire.h"
#include "util/alloc.h"

const char *wire_string(struct wire *wire)
{
	size_t len = strnlen((const char *)wire->pos, wire_left(wire));

	return wire_bytes(wire, len + 1);
}

char *wire_perf_string(struct wire *wire)
{
	u32 len = wire_u32(wire);
	const char *str = wire_bytes(wire, len);

	return wire->bad ? NULL : xstrndup(str, len);
}

void wire_put(struct wire_buf *buf, const void *bytes, size_t size)
{
	if (!size)
		return;
	buf->bytes = xgrow(buf->bytes, &buf->cap, buf->size + size, 1);
	if (bytes)
		memcpy(buf->bytes + buf->size, bytes, size);
	else
		memset(buf->bytes + buf->size, 0, size);
	buf->size += size;
}

void wire_put_u32(struct wire_buf *buf, u32 value)
{
	wire_put(buf, &value, sizeof(value));
}

void wire_put_u64(struct wire_buf *buf, u64 value)
{
	wire_put(buf, &value, sizeof(value));
}

void wire_put_string(struct wire_buf *buf, const char *str, size_t max)
{
	wire_put(buf, str, strnlen(str, max));
	wire_put(buf, NULL, 1);
}

void wire_put_perf_string(struct wire_buf *buf, const char *str)
{
	size_t len = strlen(str), padded = (len + 8) & ~(size_t)7;

	wire_put_u32(buf, padded);
	wire_put(buf, str, len);
	wire_put(buf, NULL, padded - len);
}

size_t wire_begin_record(struct wire_buf *buf, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	wire_put(buf, &header, sizeof(header));
	return buf->size - sizeof(header);
}

bool wire_end_record(struct wire_buf *buf, size_t start)
{
	u16 size;

	wire_put(buf, NULL, (start - buf->size) & 7);
	if (buf->size - start > UINT16_MAX) {
		buf->size = start;
		return false;
	}
	size = buf->size - start;
	memcpy(buf->bytes + start + offsetof(struct perf_event_header, size),
	       &size, sizeof(size));
	return true;
}

void wire_buf_free(struct wire_buf *buf)
{
	free(buf->bytes);
	*buf = (struct wire_buf){};
}
