/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the running counts of PERF_SAMPLE_READ into a weight for each sample. */
#ifndef SOFTPMI_PERFDATA_DELTAS_H
#define SOFTPMI_PERFDATA_DELTAS_H

#include "perfdata/record.h"
#include "util/hashmap.h"

/* Starts zeroed. Records must come in time order. */
struct perfdata_deltas {
	struct hashmap baselines;
	u64 now; /* counts records, to tell which of two things came later */
	struct hashmap births; /* when each tid was last given to a new task */
	struct hashmap losses; /* when each id last lost records */
};

/* Take note of a record that is no sample. */
void perfdata_deltas_note(struct perfdata_deltas *deltas,
			  const struct perfdata_record *record);

/* Whether a sample has counts, and ids that say whose they are. */
static inline bool perfdata_deltas_apply(const struct perfdata_record *record)
{
	return record->sample.read.nr &&
	       record->sample.read.format & PERF_FORMAT_ID;
}

/*
 * How far member @i of a sample has moved. If *@gap is set, samples were lost
 * meanwhile, and the change belongs to no one place.
 */
u64 perfdata_deltas_take(struct perfdata_deltas *deltas,
			 const struct perfdata_record *record,
			 const struct perf_event_attr *attr, u64 i, bool *gap);

void perfdata_deltas_free(struct perfdata_deltas *deltas);

#endif /* SOFTPMI_PERFDATA_DELTAS_H */
