/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the parts of a file or stream, and loads all but the records. */
#ifndef SOFTPMI_PERFDATA_CONTAINER_H
#define SOFTPMI_PERFDATA_CONTAINER_H

#include "perfdata/meta.h"
#include "perfdata/stream.h"

/* Fill in @meta and leave @stream at the first record. 0 or -errno. */
int perfdata_container_open(struct perfdata_stream *stream,
			    struct perfdata_meta *meta);

/*
 * Take in one of perf's own records, which @stream has just handed out, and any
 * data that follows it.
 */
void perfdata_container_consume(struct perfdata_stream *stream,
				struct perfdata_meta *meta,
				const struct perf_event_header *header);

/* Warn if the records have ended where they should not. */
void perfdata_container_check_end(struct perfdata_stream *stream,
				  const struct perfdata_meta *meta);

static inline struct wire
perfdata_container_body(const struct perfdata_stream *stream,
			const struct perf_event_header *header)
{
	return wire_init(header + 1, header->size - sizeof(*header),
			 stream->swap);
}

#endif /* SOFTPMI_PERFDATA_CONTAINER_H */
