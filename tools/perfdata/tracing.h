/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracing data that perf needs before it reads a tracepoint's samples. */
#ifndef SOFTPMI_PERFDATA_TRACING_H
#define SOFTPMI_PERFDATA_TRACING_H

#include "perfdata/events.h"
#include "perfdata/wire.h"

/* Append it, from tracefs, if there are tracepoints. Warns on failure. */
void perfdata_tracing_put(struct wire_buf *buf,
			  const struct perfdata_events *events);

/* Name the nameless tracepoints. */
void perfdata_tracing_parse(struct perfdata_events *events, struct wire *wire);

#endif /* SOFTPMI_PERFDATA_TRACING_H */
