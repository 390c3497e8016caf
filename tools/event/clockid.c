// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "event/clockid.h"

static const struct clockid_entry {
	int clock;
	const char *name, *alias;
} clockid_table[] = {
	{ CLOCK_MONOTONIC, "monotonic", "mono" },
	{ CLOCK_MONOTONIC_RAW, "monotonic_raw", "raw" },
	{ CLOCK_REALTIME, "realtime", "real" },
	{ CLOCK_BOOTTIME, "boottime", "boot" },
	{ CLOCK_TAI, "tai", "tai" },
	{ CLOCKID_PERF, "perf", "local" },
};

int clockid_parse(const char *text, int *clock)
{
	if (!strncasecmp(text, "clock_", strlen("clock_")))
		text += strlen("clock_");
	for (size_t i = 0; i < ARRAY_SIZE(clockid_table); i++) {
		const struct clockid_entry *entry = &clockid_table[i];
		char number[12];

		snprintf(number, sizeof(number), "%d", entry->clock);
		if (!strcasecmp(text, entry->name) ||
		    !strcasecmp(text, entry->alias) || !strcmp(text, number)) {
			*clock = entry->clock;
			return 0;
		}
	}
	return -EINVAL;
}

const char *clockid_get_name(int clock)
{
	for (size_t i = 0; i < ARRAY_SIZE(clockid_table); i++)
		if (clockid_table[i].clock == clock)
			return clockid_table[i].name;
	return NULL;
}

bool clockid_get_nth(size_t index, int *clock)
{
	if (index >= ARRAY_SIZE(clockid_table))
		return false;
	*clock = clockid_table[index].clock;
	return true;
}

bool clockid_is_nmi_safe(int clock)
{
	return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
	       clock == CLOCKID_PERF;
}

void clockid_set_attr(struct perf_event_attr *attr, int clock)
{
	attr->use_clockid = clock != CLOCKID_PERF;
	attr->clockid = attr->use_clockid ? clock : 0;
}
