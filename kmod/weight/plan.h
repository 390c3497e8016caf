/* SPDX-License-Identifier: GPL-2.0-only */
/* How long an event's windows should be, and how many, from what they have seen. */
#ifndef SOFTPMI_WEIGHT_PLAN_H
#define SOFTPMI_WEIGHT_PLAN_H

#include "weight/balance.h"
#include "weight/observation.h"

/*
 * The shortest window, about a dozen instructions; and the length past which a
 * longer one gains little.
 */
#define SOFTPMI_PLAN_SHORT_NS 10
#define SOFTPMI_PLAN_LONG_NS 1000

#define SOFTPMI_PLAN_CHAIN_MAX 8

/* One event in a window may become at most about this many equal samples. */
#define SOFTPMI_PLAN_EQUAL_ODDS 16

struct softpmi_plan {
	u32 interval_ns; /* between ticks, before @stride; the caller keeps it */
	u32 tick_cost_ns; /* what a tick may cost, for each such interval */
	bool software; /* the kernel counts the events, while the task stands still */
	bool equal_samples; /* a weight is written as many samples of one size */

	/* The plan. */
	u32 length_ns; /* 0 for no window */
	u32 chain; /* windows in a tick, in 1024ths */
	u32 stride; /* the interval is stretched this many times */

	/* What recent ticks saw: sums that fade together. */
	struct softpmi_balance balance;
	u64 elapsed_ns, cost_ns, lengths_ns;
	s64 surplus_ns; /* by which windows were longer than planned */
	u32 windows, windows_hit, hits_moved; /* in 16ths, as are the drifts */
	u32 drifts, drifts_moved;

	u64 grain; /* every change so far is a multiple of this */
	u32 changes; /* how many went into ->grain, up to GRAIN_CHANGES */
	u32 ticks;
	u32 chain_rest; /* the fraction of a window that the next tick is owed */
};

void softpmi_plan_init(struct softpmi_plan *plan, bool software,
		       bool equal_samples, u32 irq_cost_ns);
void softpmi_plan_note_window(struct softpmi_plan *plan,
			      const struct softpmi_window_seen *seen);
void softpmi_plan_note_interval(struct softpmi_plan *plan,
				const struct softpmi_interval_seen *seen,
				u64 estimate);
u32 softpmi_plan_next_chain(struct softpmi_plan *plan);

#endif /* SOFTPMI_WEIGHT_PLAN_H */
