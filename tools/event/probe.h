/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds out what the kernel allows by opening events and closing them again. */
#ifndef SOFTPMI_EVENT_PROBE_H
#define SOFTPMI_EVENT_PROBE_H

#include "event/attr.h"
#include "event/problem.h"

/* Where events are tried, and what holds for all of them. */
struct probe {
	struct attr_options options;
	const struct number_list *cpus; /* online and to be recorded */

	/* Found by probe_init(). */
	bool user_only; /* no permission to see the kernel */
	bool inherits_reads; /* PERF_SAMPLE_READ with inherit: Linux 6.12 */
	bool has_build_ids; /* in MMAP2 records: Linux 5.12 */
};

/* Fails if this user can record nothing of the kind that the options ask. */
int probe_init(struct probe *probe, struct problem *problem);

/* Open @attr on @cpu for this process or, if system-wide, for all. */
int probe_open(const struct probe *probe, const struct perf_event_attr *attr,
	       int cpu, int group_fd);

/* Whether @attr can be opened on @cpu: 0 or a negative errno. */
int probe_try(const struct probe *probe, const struct perf_event_attr *attr,
	      int cpu);

/* Set the hint for a refusal that kernel.perf_event_paranoid=@level lifts. */
int probe_hint_paranoid(struct problem *problem, int level);

#endif /* SOFTPMI_EVENT_PROBE_H */
