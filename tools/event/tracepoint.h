/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints by name, from tracefs. */
#ifndef SOFTPMI_EVENT_TRACEPOINT_H
#define SOFTPMI_EVENT_TRACEPOINT_H

#include "event/problem.h"

typedef int tracepoint_fn(void *arg, const char *system, const char *name,
			  u64 id);

/*
 * Call @fn for each tracepoint that matches the two shell patterns, until it
 * fails. That none matches is a problem too.
 */
int tracepoint_for_each(const char *systems, const char *names,
			tracepoint_fn *fn, void *arg, struct problem *problem);

#endif /* SOFTPMI_EVENT_TRACEPOINT_H */
