/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns samples that hold the running values of a whole group into
 * plain samples of each event, weighted by the change since the last.
 */
#ifndef SOFTPMI_RECORD_DELTAS_H
#define SOFTPMI_RECORD_DELTAS_H

#include "record/stream.h"
#include "util/hashmap.h"

struct deltas {
	const struct plan *plan;
	struct stream *stream;
	u64 *weights; /* written so far, for each event */

	struct hashmap baselines; /* by stream id */
	/* Times of exit by tid. Other rings may still hold the samples. */
	struct hashmap exited, drained;
};

void deltas_init(struct deltas *deltas, const struct plan *plan,
		 struct stream *stream);
void deltas_free(struct deltas *deltas);

/*
 * @gaps counts the losses in the sample's ring so far. What was counted during
 * one is given to no sample.
 */
void deltas_add_sample(struct deltas *deltas, const struct plan_group *group,
		       const struct perfdata_record *sample, u32 gaps);

void deltas_note_exit(struct deltas *deltas, u32 tid, u64 time);

/* Call after each pass over the rings, to forget the tasks that are gone. */
void deltas_end_round(struct deltas *deltas);

#endif /* SOFTPMI_RECORD_DELTAS_H */
