/* SPDX-License-Identifier: GPL-2.0-only */
/* The clocks that can stamp samples, by name. */
#ifndef SOFTPMI_EVENT_CLOCKID_H
#define SOFTPMI_EVENT_CLOCKID_H

#include <linux/perf_event.h>

#include "util/base.h"

/* perf's own clock. The others go by their clockid_t. */
#define CLOCKID_PERF (-1)
#define CLOCKID_NAMES \
	"monotonic, monotonic_raw, realtime, boottime, tai or perf"

/* A name in any letter case, with or without "CLOCK_", or a number. */
int clockid_parse(const char *text, int *clock);

/* NULL if samples cannot have this clock. */
const char *clockid_get_name(int clock);

/* Set *@clock to the one at @index in the list of all; false past its end. */
bool clockid_get_nth(size_t index, int *clock);

/* Whether the kernel lets an NMI handler read it. */
bool clockid_is_nmi_safe(int clock);

void clockid_set_attr(struct perf_event_attr *attr, int clock);

#endif /* SOFTPMI_EVENT_CLOCKID_H */
