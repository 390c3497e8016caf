/* SPDX-License-Identifier: GPL-2.0-only */
/* Two profiles side by side, with the changes that sampling cannot explain. */
#ifndef SOFTPMI_PROFILE_DIFF_H
#define SOFTPMI_PROFILE_DIFF_H

#include "profile/profile.h"

struct diff_row {
	struct profile_row new; /* with a binary's short name for its path */
	struct tally old;
	double old_share, new_share;
	bool share_differs, weight_differs;
};

struct diff_event {
	const struct profile_event *old, *new;
	struct profile_row **rows; /* by the size of the change in share */
	size_t nr_rows, cap_rows;
	size_t nr_common; /* rows that both have */
};

/* Starts zeroed. */
struct diff {
	const struct profile *old, *new;
	struct diff_event *events; /* those that both have, by name */
	size_t nr_events, cap_events;
	struct strpool names;
};

/* The profiles have the same keys and view, and must outlive @diff. */
void diff_build(struct diff *diff, const struct profile *old,
		const struct profile *new);

static inline const struct diff_row *diff_row(const struct diff_event *event,
					      size_t i)
{
	return container_of(event->rows[i], struct diff_row, new);
}

void diff_clear(struct diff *diff);

#endif /* SOFTPMI_PROFILE_DIFF_H */
