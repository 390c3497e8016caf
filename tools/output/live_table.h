/* SPDX-License-Identifier: GPL-2.0-only */
/* A live profile as lines on a screen, with its events side by side. */
#ifndef SOFTPMI_OUTPUT_LIVE_TABLE_H
#define SOFTPMI_OUTPUT_LIVE_TABLE_H

#include "output/screen.h"
#include "profile/live.h"

struct live_table {
	size_t ranked_by; /* an event's index */
	size_t nr_rows; /* to draw */
	double rates[LIVE_MAX_EVENTS]; /* weight a second */
};

/* The lines that come before the rows. */
size_t live_table_count_headings(const struct live *live);

/* @live's rows must be in order. */
void live_table_draw(struct screen *screen, const struct live *live,
		     const struct live_table *table);

#endif /* SOFTPMI_OUTPUT_LIVE_TABLE_H */
