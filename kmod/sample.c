// SPDX-License-Identifier: GPL-2.0-only
/* Hand weights to the perf core as samples. */
#include <linux/math64.h>
#include <linux/sched/task_stack.h>

#include "sample.h"

/* The most samples that one event writes in one tick. */
#define BURST_MAX 64

/*
 * Write one sample for each quanta->size events, as a counter that overflows
 * would, and return how many. Where that is too many, one sample carries the
 * weight of all; if it has no period to carry it in, the excess is lost.
 */
u32 softpmi_sample_write_quanta(struct perf_event *event, struct pt_regs *regs,
				struct softpmi_quanta *quanta, u64 weight,
				u32 window_ns, bool throttled)
{
	u64 nr = div64_u64_rem(quanta->rest + weight, quanta->size,
			       &quanta->rest);
	u32 i;

	if (nr > (throttled ? 1 : BURST_MAX) &&
	    event->attr.sample_type & PERF_SAMPLE_PERIOD) {
		softpmi_sample_write(event, regs, nr * quanta->size, window_ns);
		return 1;
	}

	if (nr > BURST_MAX) {
		softpmi_stats_add(dropped_samples, nr - BURST_MAX);
		compat_event_add_lost(event, nr - BURST_MAX);
		nr = BURST_MAX;
	}
	for (i = 0; i < nr; i++)
		softpmi_sample_write(event, regs, quanta->size, window_ns);
	return nr;
}

/* Where the current task entered the kernel, or NULL if it never did. */
struct pt_regs *softpmi_sample_user_regs(void)
{
	struct pt_regs *regs;

	if (current->flags & (PF_KTHREAD | PF_IO_WORKER) || !current->mm)
		return NULL;

	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}
