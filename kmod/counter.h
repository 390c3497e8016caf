/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_COUNTER_H
#define SOFTPMI_COUNTER_H

#include <linux/perf_event.h>
#include <linux/timer.h>

#include "calibrate.h"
#include "domain.h"

/* What the module needs to know of a counter and its PMU. */
struct softpmi_traits {
	bool filters; /* it obeys exclude_user and exclude_kernel */
	bool follows_time; /* its profile is the time profile anyway */
	bool shared; /* it is one counter for several CPUs */
	bool interrupts; /* its PMU claims to have an interrupt */
	char pmu[64];
};

/* One CPU's part of a source. */
struct softpmi_counter {
	/*
	 * NULL where the CPU has no such counter of its own. The perf core frees
	 * an event after an RCU grace period, so interrupts off keep it in place.
	 */
	struct perf_event *event;
	struct softpmi_share share; /* in its place, for a shared counter */
	bool calibrated; /* else cal is the one made at load */
	struct softpmi_calibration cal;
	int cpu;
	unsigned int users; /* events bound to this CPU */
	struct softpmi_traits traits;
	struct timer_list guard;
};

void softpmi_counter_init(struct softpmi_counter *counter, int cpu);
int softpmi_counter_inspect(const struct perf_event_attr *attr, int cpu,
			    struct softpmi_traits *traits);
bool softpmi_counter_is_live(const struct softpmi_counter *counter);
int softpmi_counter_open(struct softpmi_counter *counter,
			 const struct perf_event_attr *attr, const char *pmu,
			 struct list_head *domains);
void softpmi_counter_close(struct softpmi_counter *counter);

/* Call on the counter's CPU, with interrupts off. The value never goes back. */
static inline u64 softpmi_counter_read(struct softpmi_counter *counter)
{
	struct perf_event *event = READ_ONCE(counter->event);

	if (unlikely(!event))
		return atomic64_read(&counter->share.value);
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE))
		event->pmu->read(event);
	return local64_read(&event->count);
}

#endif /* SOFTPMI_COUNTER_H */
