/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Before Linux 6.12 a group that is read in samples cannot be inherited. This
 * opens such groups for each new task, as soon as it hears of it.
 */
#ifndef SOFTPMI_RECORD_FOLLOW_H
#define SOFTPMI_RECORD_FOLLOW_H

#include "perfdata/record.h"
#include "record/counters.h"

struct follow {
	struct counters *counters;
	struct perfdata_event layout; /* of the watch rings' records */
	struct hashmap tasks; /* by tid */

	u64 late; /* tasks that were picked up */
	u64 missed; /* tasks that were not */
	int err; /* the last reason, other than that a task was gone */
};

void follow_init(struct follow *follow, struct counters *counters);

/* Act on what the watch rings hold. */
void follow_drain(struct follow *follow);

/* The counters stay open. */
void follow_free(struct follow *follow);

#endif /* SOFTPMI_RECORD_FOLLOW_H */
