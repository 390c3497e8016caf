// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "perfdata/format.h"
#include "unit/layout.h"

struct perf_event_attr layout_attr(u64 *seed)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_id_all = 1 };

	attr.type = PERF_TYPE_RAW;
	attr.config = scratch_random(seed);
	attr.sample_period = 1 + scratch_random(seed) % 1000;
	attr.sample_type =
		scratch_random(seed) % (2 * PERFDATA_SAMPLE_WEIGHT_STRUCT);
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME;
	attr.read_format = scratch_random(seed) % (2 * PERFDATA_FORMAT_LOST);
	attr.branch_sample_type =
		scratch_random(seed) &
		(PERFDATA_BRANCH_HW_INDEX | PERFDATA_BRANCH_COUNTERS);
	attr.sample_regs_user = scratch_random(seed);
	attr.sample_regs_intr = scratch_random(seed) % 256;
	attr.exclude_kernel = scratch_random(seed);
	attr.precise_ip = scratch_random(seed);
	return attr;
}

static u64 layout_pick(struct layout *layout, u64 limit)
{
	return scratch_random(&layout->seed) % limit;
}

static u64 layout_put(struct layout *layout, u64 value, size_t size)
{
	scratch_put(layout->buf, layout->swap, value, size);
	return value;
}

/* Append @nr random numbers of @size bytes, and return the last. */
static u64 layout_fill(struct layout *layout, size_t nr, size_t size)
{
	u64 last = 0;

	while (nr--)
		last = layout_put(layout, scratch_random(&layout->seed), size);
	return last;
}

static bool layout_has(const struct layout *layout, u64 field)
{
	return layout->attr->sample_type & field;
}

static u64 layout_word_if(struct layout *layout, u64 field)
{
	return layout_fill(layout, layout_has(layout, field), 8);
}

static size_t layout_begin(struct layout *layout, u32 type, u16 misc)
{
	layout_put(layout, type, 4);
	layout_put(layout, misc, 2);
	layout_put(layout, 0, 2);
	return layout->buf->size - 8;
}

static void layout_end(struct layout *layout, size_t start)
{
	size_t end = layout->buf->size;

	layout->buf->size = start + 6;
	layout_put(layout, end - start, 2);
	layout->buf->size = end;
}

static void layout_put_tid_time(struct layout *layout)
{
	layout->pid = PERFDATA_NONE;
	if (layout_has(layout, PERF_SAMPLE_TID)) {
		layout->pid = layout_fill(layout, 1, 4);
		layout_fill(layout, 1, 4);
	}
	layout_put(layout, layout->time, 8);
}

static void layout_put_id_cpu(struct layout *layout)
{
	if (layout_has(layout, PERF_SAMPLE_ID))
		layout_put(layout, layout->id, 8);
	layout_word_if(layout, PERF_SAMPLE_STREAM_ID);
	if (layout_has(layout, PERF_SAMPLE_CPU)) {
		layout_fill(layout, 1, 4);
		layout_put(layout, 0, 4);
	}
}

static void layout_put_read(struct layout *layout)
{
	u64 format = layout->attr->read_format, nr = 1;
	size_t member = 1 + !!(format & PERF_FORMAT_ID) +
			!!(format & PERFDATA_FORMAT_LOST);

	if (format & PERF_FORMAT_GROUP)
		nr = layout_put(layout, layout_pick(layout, 5), 8);
	layout_fill(layout, !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED), 8);
	layout_fill(layout, !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING), 8);
	layout_fill(layout, nr * member, 8);
}

static void layout_put_regs(struct layout *layout, u64 field, u64 mask)
{
	if (layout_has(layout, field) &&
	    layout_put(layout, layout_pick(layout, 3), 8))
		layout_fill(layout, __builtin_popcountll(mask), 8);
}

static void layout_put_branches(struct layout *layout)
{
	u64 type = layout->attr->branch_sample_type;
	u64 nr = layout_put(layout, layout_pick(layout, 4), 8);

	layout_fill(layout, !!(type & PERFDATA_BRANCH_HW_INDEX), 8);
	layout_fill(layout, nr * (type & PERFDATA_BRANCH_COUNTERS ? 4 : 3), 8);
}

static u64 layout_put_blob(struct layout *layout)
{
	u64 size = layout_put(layout, 8 * layout_pick(layout, 4), 8);

	layout_fill(layout, size, 1);
	return size;
}

static void layout_put_sample_tail(struct layout *layout)
{
	if (layout_has(layout, PERF_SAMPLE_RAW))
		layout_fill(layout,
			    layout_put(layout, 4 + 8 * layout_pick(layout, 4),
				       4),
			    1);
	if (layout_has(layout, PERF_SAMPLE_BRANCH_STACK))
		layout_put_branches(layout);
	layout_put_regs(layout, PERF_SAMPLE_REGS_USER,
			layout->attr->sample_regs_user);
	if (layout_has(layout, PERF_SAMPLE_STACK_USER) &&
	    layout_put_blob(layout))
		layout_put(layout, layout_pick(layout, 9), 8);
	layout_word_if(layout,
		       PERF_SAMPLE_WEIGHT | PERFDATA_SAMPLE_WEIGHT_STRUCT);
	layout_word_if(layout, PERF_SAMPLE_DATA_SRC);
	layout_word_if(layout, PERF_SAMPLE_TRANSACTION);
	layout_put_regs(layout, PERF_SAMPLE_REGS_INTR,
			layout->attr->sample_regs_intr);
	layout_word_if(layout, PERF_SAMPLE_PHYS_ADDR);
	layout_word_if(layout, PERFDATA_SAMPLE_CGROUP);
	layout_word_if(layout, PERFDATA_SAMPLE_DATA_PAGE_SIZE);
	layout->code_page_size =
		layout_word_if(layout, PERFDATA_SAMPLE_CODE_PAGE_SIZE);
	if (layout_has(layout, PERFDATA_SAMPLE_AUX))
		layout_put_blob(layout);
}

void layout_put_sample(struct layout *layout)
{
	size_t start =
		layout_begin(layout, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	layout_put(layout, layout->id, 8);
	layout->ip = layout_word_if(layout, PERF_SAMPLE_IP);
	layout_put_tid_time(layout);
	layout_word_if(layout, PERF_SAMPLE_ADDR);
	layout_put_id_cpu(layout);
	layout->period = layout_word_if(layout, PERF_SAMPLE_PERIOD) ?:
				 layout->attr->sample_period;
	if (layout_has(layout, PERF_SAMPLE_READ))
		layout_put_read(layout);
	layout->last_frame = 0;
	if (layout_has(layout, PERF_SAMPLE_CALLCHAIN))
		layout->last_frame = layout_fill(
			layout, layout_put(layout, layout_pick(layout, 20), 8),
			8);
	layout_put_sample_tail(layout);
	layout_end(layout, start);
}

static void layout_put_string(struct layout *layout)
{
	size_t len = layout_pick(layout, 16);

	for (size_t i = 0; i < len; i++)
		layout_put(layout, 1 + layout_pick(layout, 255), 1);
	wire_put(layout->buf, NULL, 8 - len % 8);
}

void layout_put_sideband(struct layout *layout)
{
	/* A digit is a number of that many bytes, s a string and b a build id. */
	static const struct {
		u32 type;
		u16 misc;
		const char *fields;
	} kinds[] = {
		{ PERF_RECORD_MMAP, 0, "44888s" },
		{ PERF_RECORD_MMAP2, 0, "44888448844s" },
		{ PERF_RECORD_MMAP2, PERFDATA_MISC_MMAP_BUILD_ID, "44888b44s" },
		{ PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, "44s" },
		{ PERF_RECORD_FORK, 0, "44448" },
		{ PERF_RECORD_EXIT, 0, "44448" },
		{ PERF_RECORD_LOST, 0, "88" },
		{ PERF_RECORD_LOST_SAMPLES, 0, "8" },
		{ PERF_RECORD_THROTTLE, 0, "888" },
		{ PERF_RECORD_SWITCH, 0, "" },
		{ PERF_RECORD_SWITCH_CPU_WIDE, 0, "44" },
		{ PERF_RECORD_KSYMBOL, 0, "8422s" },
	};
	size_t kind = layout_pick(layout, ARRAY_SIZE(kinds));
	size_t start = layout_begin(layout, kinds[kind].type, kinds[kind].misc);

	for (const char *field = kinds[kind].fields; *field; field++) {
		if (*field == 's') {
			layout_put_string(layout);
		} else if (*field == 'b') {
			wire_put(layout->buf, "\24\0\0", 4);
			layout_fill(layout, 20, 1);
		} else {
			layout_fill(layout, 1, *field - '0');
		}
	}
	layout_put_tid_time(layout);
	layout_put_id_cpu(layout);
	layout_put(layout, layout->id, 8);
	layout_end(layout, start);
}

/* A big-endian compiler fills a word of bit-fields from its top. */
static u64 layout_bits(const struct layout *layout, u64 value, int first,
		       int width)
{
	bool big = (BYTE_ORDER == BIG_ENDIAN) != layout->swap;

	return value << (big ? 64 - first - width : first);
}

void layout_put_attr(struct layout *layout, u32 size)
{
	const struct perf_event_attr *attr = layout->attr;
	size_t start = layout->buf->size;

	layout_put(layout, attr->type, 4);
	layout_put(layout, size, 4);
	layout_put(layout, attr->config, 8);
	layout_put(layout, attr->sample_period, 8);
	layout_put(layout, attr->sample_type, 8);
	layout_put(layout, attr->read_format, 8);
	layout_put(layout,
		   layout_bits(layout, attr->exclude_kernel, 5, 1) |
			   layout_bits(layout, attr->precise_ip, 15, 2) |
			   layout_bits(layout, attr->sample_id_all, 18, 1),
		   8);
	wire_put(layout->buf, NULL, 24);
	layout_put(layout, attr->branch_sample_type, 8);
	layout_put(layout, attr->sample_regs_user, 8);
	layout_put(layout, 0, 8);
	layout_put(layout, attr->sample_regs_intr, 8);
	wire_put(layout->buf, NULL, size);
	layout->buf->size = start + size;
}
