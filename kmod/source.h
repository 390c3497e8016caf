/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SOURCE_H
#define SOFTPMI_SOURCE_H

#include <linux/perf_event.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "calibrate.h"

/* One CPU's part of a source. */
struct softpmi_counter {
	/*
	 * NULL where the CPU has no such counter. The perf core frees an event
	 * after an RCU grace period, so interrupts off keep it in place.
	 */
	struct perf_event *event;
	bool filters; /* it obeys exclude_user and exclude_kernel */
	bool follows_time; /* its profile is the time profile anyway */
	bool calibrated; /* else cal is the one made at load */
	struct softpmi_calibration cal;
	int cpu;
	unsigned int users; /* events bound to this CPU */
	struct timer_list guard;
};

/* A counter of another PMU, shared by all events that name it. */
struct softpmi_source {
	struct list_head node;
	struct perf_event_attr attr;
	unsigned int users;
	unsigned int roaming_users; /* events that can run on any CPU */
	bool windowed; /* some event has needed its calibration */
	struct softpmi_counter __percpu *counters;
};

int softpmi_source_init(void);
void softpmi_source_exit(void);

struct softpmi_source *softpmi_source_get(const struct perf_event_attr *attr,
					  int cpu, bool windowed);
void softpmi_source_put(struct softpmi_source *source, int cpu);
void softpmi_source_defer(struct work_struct *work);

/* Call on the counter's CPU, with interrupts off. The value never goes back. */
static inline u64 softpmi_counter_read(struct softpmi_counter *counter)
{
	struct perf_event *event = READ_ONCE(counter->event);

	if (unlikely(!event))
		return 0;
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		event->pmu->read(event);
	return local64_read(&event->count);
}

#endif /* SOFTPMI_SOURCE_H */
