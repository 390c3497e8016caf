/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a function's instructions ran between the two ends of a window. */
#ifndef SOFTPMI_ANNOTATE_FLOW_H
#define SOFTPMI_ANNOTATE_FLOW_H

#include "annotate/insn.h"
#include "annotate/window.h"

/* Of a function with more basic blocks, only the busiest are followed. */
#define FLOW_MAX_BLOCKS 1024

/* Instructions that run one after another, from @first up to @end. */
struct flow_block {
	u32 first, end;
	double runs; /* how often: the ends of ticks, for each instruction */
	double discount; /* the chance that a window goes on past it */
	/* The first block of its innermost loop, if windows go round that. Else nr_blocks. */
	u32 loop;
};

struct flow {
	const struct insn *insns;
	size_t nr_insns;
	double insn_ns; /* what an instruction takes, on average */
	double window_ns; /* the mean length */
	double outside_ns; /* spent in other code, each time that it is entered */
	double *ns; /* by instruction: how long it takes */
	u32 *block_of; /* by instruction; @nr_blocks if it is in none */
	/* One more block follows, without instructions, for all other code. */
	struct flow_block *blocks;
	size_t nr_blocks;
	double *reach; /* how often the column's block is entered after the row's */
};

/* @pairs have indexes of instructions. @insns must outlive @flow. */
void flow_init(struct flow *flow, const struct insn *insns, size_t nr_insns,
	       const struct window_pair *pairs, size_t nr_pairs,
	       double insn_ns);

/* Whether @end is in one of the blocks that are followed. */
static inline bool flow_follows(const struct flow *flow, u32 end)
{
	return window_end_is_inside(end) &&
	       flow->block_of[end] < flow->nr_blocks;
}

/*
 * How often each instruction ran, on average, in a window with these ends. Returns
 * the nanoseconds that this accounts for.
 */
double flow_cover(const struct flow *flow, u32 opening, u32 closing,
		  double *visits);

/* The same for each further nanosecond, which went on the loops around the ends. */
void flow_cover_loops(const struct flow *flow, u32 opening, u32 closing,
		      double *visits);

/* How often a window that has @end comes back to it, on average. */
double flow_count_turns(const struct flow *flow, u32 end);

void flow_clear(struct flow *flow);

#endif /* SOFTPMI_ANNOTATE_FLOW_H */
