/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_TICK_H
#define SOFTPMI_TICK_H

#include <linux/hrtimer.h>
#include <linux/refcount.h>

#include "sampler.h"

/*
 * A timer, and the samplers that it drives. Its time passes only while one of
 * them runs. It is touched only on their CPU, with interrupts off; a timer
 * that fires elsewhere reads ->cpu and nothing more.
 */
struct softpmi_tick {
	struct hrtimer timer;
	struct list_head samplers;
	struct softpmi_moment moment;
	bool nojitter;
	bool firing; /* in the handler, which then owns the timer */
	u32 random;

	int cpu; /* where it runs; -1 while paused */
	ktime_t due; /* of this tick, whatever its windows add */
	ktime_t next; /* of its next interrupt */
	ktime_t paused_at;
	bool pauses_briefly;

	/* Windows. */
	struct softpmi_calibration cal; /* a copy: a sampler may go first */
	u32 window_ns; /* the longest that is still to be opened */
	u32 expected_ns; /* from the last opening to the next interrupt */
	u32 margin_ns; /* added to the calibrated delay */
	u32 slack_ns; /* how late the timer usually is */
	u32 spoiled; /* attempts at this tick's windows */
	u32 irq_seq;
	const struct task_struct *opener; /* NULL if none is open */

	u32 cost_ns; /* of a tick, as last measured */
	u32 opening_ns; /* spent on this tick's openings, if they are slow */
	unsigned long idle_switches;
};

/* The ticks of an event group: one, or one for each CPU. */
struct softpmi_ticks {
	refcount_t refs;
	unsigned int nr;
	struct softpmi_tick tick[];
};

struct softpmi_ticks *softpmi_ticks_alloc(unsigned int nr, bool nojitter);
void softpmi_ticks_put(struct softpmi_ticks *ticks);

void softpmi_tick_join(struct softpmi_tick *tick,
		       struct softpmi_sampler *sampler, bool afresh);
void softpmi_tick_leave(struct softpmi_tick *tick,
			struct softpmi_sampler *sampler);

#endif /* SOFTPMI_TICK_H */
