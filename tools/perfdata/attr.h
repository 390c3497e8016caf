/* SPDX-License-Identifier: GPL-2.0-only */
/* struct perf_event_attr as files hold it: of any size and byte order. */
#ifndef SOFTPMI_PERFDATA_ATTR_H
#define SOFTPMI_PERFDATA_ATTR_H

#include "perfdata/events.h"
#include "perfdata/wire.h"

/* Read an attr that takes up @size bytes, or as many as it says if that is 0. */
void perfdata_attr_get(struct wire *wire, u64 size,
		       struct perf_event_attr *attr);

/* The size in which to write these events' attrs. */
u32 perfdata_attr_size(const struct perfdata_events *events);

void perfdata_attr_put(struct wire_buf *buf, u32 size,
		       const struct perf_event_attr *attr);

#endif /* SOFTPMI_PERFDATA_ATTR_H */
