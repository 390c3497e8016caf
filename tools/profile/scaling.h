/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For an event that took turns at a counter: by how much to multiply each sample, so
 * that every stretch of the recording weighs as if it had been counted throughout.
 */
#ifndef SOFTPMI_PROFILE_SCALING_H
#define SOFTPMI_PROFILE_SCALING_H

#include "perfdata/record.h"

struct scaling {
	struct scaling_cell *cells; /* by their end, and then by CPU */
	size_t nr;
	u64 long_until; /* the end of the last stretch that holds many turns, or 0 */
	double rest; /* the further factor for all, for time that no sample stands for */
	/* The part of the time that is, or may be, represented by other code's samples. */
	double astray;
};

/* @event must have been read to its end. */
void scaling_init(struct scaling *scaling, const struct perfdata_event *event);

double scaling_factor(const struct scaling *scaling,
		      const struct perfdata_record *sample);

void scaling_clear(struct scaling *scaling);

#endif /* SOFTPMI_PROFILE_SCALING_H */
