/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers as people read them. */
#ifndef SOFTPMI_OUTPUT_FIGURE_H
#define SOFTPMI_OUTPUT_FIGURE_H

#include "perfdata/events.h"
#include "profile/tally.h"

/* Returned by value, so that several can be arguments of one call. */
struct figure {
	char str[64];
};

/* 1,234,567 */
struct figure figure_grouped(u64 value);

/* Three significant digits and a prefix: 1.23M. @whole is for counts. */
struct figure figure_brief(double value, bool whole);

/* In percent, rounded outwards so that it holds the computed interval. */
struct figure figure_interval(const struct share *share);

/* A weight of @event in its unit, in six columns at most: 1.23k, 45.6m. */
struct figure figure_weight(const struct perfdata_event *event, double weight);

/* The unit of @event, short and safe to show, or @otherwise if it has none. */
struct figure figure_unit(const struct perfdata_event *event,
			  const char *otherwise);

static inline const char *figure_plural(u64 nr)
{
	return nr == 1 ? "" : "s";
}

#endif /* SOFTPMI_OUTPUT_FIGURE_H */
