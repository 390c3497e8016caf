// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is the records of a trailer, in a stream that is otherwise sound.
 * One of odd size has to supply the last section too.
 */
#include "fuzz.h"
#include "perfdata/format.h"
#include "perfdata/section.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_IP };
	struct perfdata_events events = {};
	struct wire_buf buf = {};

	perfdata_events_add_id(&events,
			       perfdata_events_add(&events, &attr, "event"), 1);
	wire_put_u64(&buf, PERFDATA_MAGIC);
	wire_put_u64(&buf, PERFDATA_PIPE_HEADER_SIZE);
	perfdata_meta_put_attrs(&buf, &events);
	perfdata_section_put_begin(&buf, 1);
	wire_end_record(&buf, wire_begin_record(&buf, PERFDATA_USER_ROUND, 0));
	wire_put(&buf, data, size & ~(size_t)1);
	if (size % 2 == 0)
		perfdata_section_put_end(&buf, 1, size);
	fuzz_read_recording(fuzz_file(buf.bytes, buf.size), false);
	wire_buf_free(&buf);
	perfdata_events_free(&events);
	return 0;
}
