/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Random events and records, laid out from the text of perf_event.h and without
 * the codec, in either byte order. One seed gives one record in both.
 */
#ifndef SOFTPMI_SELFTESTS_LAYOUT_H
#define SOFTPMI_SELFTESTS_LAYOUT_H

#include "perfdata/record.h"
#include "unit/scratch.h"

struct layout {
	struct wire_buf *buf;
	bool swap;
	u64 seed;
	const struct perf_event_attr *attr;
	u64 id, time;

	/* What went into the last record. */
	u32 pid;
	u64 ip, period, last_frame, code_page_size;
};

/* Has an identifier, a time and sample_id_all; any other field by chance. */
struct perf_event_attr layout_attr(u64 *seed);

void layout_put_sample(struct layout *layout);

/* One of the kinds that the codec knows. */
void layout_put_sideband(struct layout *layout);

/* An attr of @size bytes, of which those past 128 are zero. */
void layout_put_attr(struct layout *layout, u32 size);

#endif /* SOFTPMI_SELFTESTS_LAYOUT_H */
