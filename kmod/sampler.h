/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SAMPLER_H
#define SOFTPMI_SAMPLER_H

#include <linux/perf_event.h>

#include "counter.h"
#include "ledger.h"
#include "residue.h"
#include "sample.h"

/* What a tick tells each of its samplers. */
struct softpmi_moment {
	struct pt_regs *regs;
	ktime_t now;
	u32 mean_ns; /* the time that this tick stands for */
	u32 irqs; /* interrupts since the first opening, this one included */
	u32 readers; /* samplers on the tick */
	bool odd; /* every other tick */
	bool throttled;
	bool idle; /* the CPU is idle */
	bool stayed_idle; /* and has run no task since the last tick */
};

/*
 * The sampling state of an event and of all that inherit from it, on one CPU.
 * Threads take turns in it, so none loses a tail or waits for a first sample.
 *
 * It is touched only on the CPU where ->event runs, with interrupts off.
 */
struct softpmi_sampler {
	struct list_head node; /* in its tick, while it runs */
	struct perf_event *event; /* NULL while it does not */
	struct softpmi_counter *counter;

	/* What the user asked for. */
	bool freq;
	bool nowindow;
	u32 fixed_window_ns;
	u64 period; /* events, or with ->freq samples a second */

	/* What follows from that and the counter. */
	bool windows; /* weights come from windows whenever the events allow */
	bool learns_residue;
	bool needs_rate;
	bool direct; /* each weight is one sample, wherever the tick lands */
	bool bound; /* the counter was there to settle these by */

	/* What it asks of the next tick. */
	u32 interval_ns;
	u32 window_ns; /* 0 for none */
	u32 planned_ns; /* which is this, or to learn the residue twice this */

	/* The interval under way. */
	u64 base; /* the counter's value, less the change so far */
	ktime_t fired_at; /* when it began */
	u32 elapsed_ns;
	bool saw_task; /* the CPU was not idle throughout */
	u32 credit_ns; /* towards its turn, on a tick that is faster */

	/* The window under way. */
	bool open;
	u32 open_irq;
	u64 open_value;
	ktime_t open_time;

	u64 idle_change; /* over an interval of pure idle; U64_MAX if unknown */
	u32 idle_ns; /* how long that was */
	u32 idle_misses;

	struct softpmi_ledger ledger;
	struct softpmi_residue residue;
	struct softpmi_quanta quanta;
};

void softpmi_sampler_init(struct softpmi_sampler *sampler,
			  const struct perf_event_attr *attr);
void softpmi_sampler_bind(struct softpmi_sampler *sampler,
			  struct softpmi_counter *counter);
void softpmi_sampler_set_period(struct softpmi_sampler *sampler, u64 period);
u32 softpmi_sampler_fire(struct softpmi_sampler *sampler,
			 const struct softpmi_moment *moment);

/* Between these two calls, ->base holds the change so far, negated. */
static inline void softpmi_sampler_pause(struct softpmi_sampler *sampler,
					 u64 value)
{
	sampler->event = NULL;
	sampler->open = false;
	sampler->base -= value;
}

static inline void softpmi_sampler_resume(struct softpmi_sampler *sampler,
					  struct perf_event *event,
					  struct softpmi_counter *counter,
					  u64 value)
{
	sampler->event = event;
	sampler->base += value;
	if (unlikely(sampler->counter != counter || !sampler->bound))
		softpmi_sampler_bind(sampler, counter);
}

static inline void softpmi_sampler_open(struct softpmi_sampler *sampler,
					const struct softpmi_moment *moment)
{
	sampler->open_value = softpmi_counter_read(sampler->counter);
	sampler->open_time = moment->now;
	sampler->open_irq = moment->irqs;
	sampler->open = true;
}

#endif /* SOFTPMI_SAMPLER_H */
