// SPDX-License-Identifier: GPL-2.0-only
/* Hand weights to the perf core as samples. */
#include <linux/math64.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/trace_events.h>

#include "sample.h"
#include "stats.h"

/* The most samples that one event writes in one tick. */
#define BURST_MAX 64
/* The work of one tick and of a small sample, as if it were bytes to copy. */
#define BURST_BYTES SZ_1M
#define SAMPLE_BYTES SZ_4K

DEFINE_PER_CPU(struct perf_sample_data, softpmi_sample_data);

static void sample_drop(struct perf_event *event, u64 nr)
{
	softpmi_stats_add(dropped_samples, nr);
	compat_event_add_lost(event, nr);
}

#ifdef CONFIG_EVENT_TRACING
/*
 * Take one sample through the core's own overflow path, which sends signals, runs
 * BPF programs and counts down PERF_EVENT_IOC_REFRESH. The only exported way in is
 * the one for tracepoints, given a list that holds just this event. Returns false
 * if the event wants no more samples.
 */
bool softpmi_sample_overflow(struct perf_event *event, struct pt_regs *regs,
			     u64 weight)
{
	struct hlist_head head = { .first = &event->hlist_entry };
	bool last = atomic_read(&event->event_limit) == 1;
	/* The core stamps it as a trace entry. With its size, it fills whole words. */
	u32 raw[sizeof(struct trace_entry) / sizeof(u32) + 1] = {};
	int context;

	context = perf_swevent_get_recursion_context();
	if (context < 0) {
		sample_drop(event, 1);
		return false;
	}

	/* The core will add @weight to both, and overflow once at zero. */
	local64_sub(weight, &event->count);
	local64_set(&event->hw.period_left, -weight);

	/* This puts the recursion context back. */
	perf_tp_event(0, weight, raw, sizeof(raw), regs, &head, context, NULL);
	return !last;
}
#else
/*
 * Without tracing there is no way into the core's overflow path. The core then
 * refuses BPF programs, and we refuse sigtrap. SIGIO and the refresh count are set
 * on an open event, where a PMU cannot refuse them, so they are served here.
 */
bool softpmi_sample_overflow(struct perf_event *event, struct pt_regs *regs,
			     u64 weight)
{
	bool last = !atomic_dec_if_positive(&event->event_limit);
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, weight);
	READ_ONCE(event->overflow_handler)(event, &data, regs);

	event->pending_kill = last ? POLL_HUP : POLL_IN;
	if (last)
		compat_event_disable_soon(event);
	if (READ_ONCE((event->parent ?: event)->fasync))
		compat_event_wake(event);
	return !last;
}
#endif

/* How many samples @event may write in a tick that @readers share. */
u32 softpmi_sample_burst(const struct perf_event *event, u32 readers)
{
	u32 bytes = SAMPLE_BYTES;

	if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
		bytes += event->attr.sample_stack_user;
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		bytes += 16 * event->read_size;
	return clamp_t(u32, BURST_BYTES / bytes / readers, 1, BURST_MAX);
}

/*
 * Write one sample for each quanta->size events, as a counter that overflows
 * would, and return how many. Where that is more than @burst, one sample carries
 * the weight of all; if it has no period to carry it in, the excess is lost.
 */
u32 softpmi_sample_write_quanta(struct perf_event *event, struct pt_regs *regs,
				struct softpmi_quanta *quanta, u64 weight,
				u32 window_ns, u32 burst, bool throttled)
{
	u64 nr = div64_u64_rem(quanta->rest + weight, quanta->size,
			       &quanta->rest);
	u32 i;

	if (nr > (throttled ? 1 : burst) &&
	    event->attr.sample_type & PERF_SAMPLE_PERIOD) {
		softpmi_sample_write(event, regs, nr * quanta->size, window_ns);
		return 1;
	}

	if (nr > burst) {
		sample_drop(event, nr - burst);
		nr = burst;
	}
	for (i = 0; i < nr; i++) {
		if (!softpmi_sample_write(event, regs, quanta->size, window_ns))
			return i + 1;
	}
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
