/* SPDX-License-Identifier: GPL-2.0-only */
/* What an event of a recording counts, as far as a report cares. */
#ifndef SOFTPMI_PROFILE_COUNTER_H
#define SOFTPMI_PROFILE_COUNTER_H

#include "perfdata/env.h"

#define COUNTER_SHARED_CAVEAT \
	"its split among CPUs and functions is correlation, not cause"

static inline bool counter_is_shared(const struct perfdata_event *event)
{
	return event->info.flags & PERFDATA_EVENT_SHARED;
}

/* One event's weight over another's. */
struct counter_ratio {
	const char *key; /* for JSON; NULL if there is no ratio */
	const char *title; /* for a table */
	const struct perfdata_event *numerator, *denominator;
	double factor;
};

/* The ratio to show with the rows of @event. */
struct counter_ratio counter_ratio(const struct perfdata_events *events,
				   const struct perfdata_env *env,
				   const struct perfdata_event *event);

/* Whether one tick may write several samples of @event. */
bool counter_has_bursts(const struct perfdata_env *env,
			const struct perfdata_event *event);

/* Why a profile is likely to show only where time went. */
struct counter_doubt {
	const char *cause; /* NULL if it is not */
	const char *remedy;
};

/* @windowless is the share of the weight that was taken without a window. */
struct counter_doubt counter_doubt(const struct perfdata_events *events,
				   const struct perfdata_env *env,
				   const struct perfdata_event *event,
				   double windowless);

/* cpu-clock and task-clock, unless they come with a unit of their own. */
static inline bool counter_counts_ns(const struct perfdata_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config <= PERF_COUNT_SW_TASK_CLOCK && !event->unit &&
	       event->scale == 1;
}

#endif /* SOFTPMI_PROFILE_COUNTER_H */
