/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CPUs that go and come during a recording. The events of a task carry on by
 * themselves. Those of a CPU die with it, and are opened again here. So are those
 * that read a shared counter on its owner, when another CPU may have become that.
 */
#ifndef SOFTPMI_RECORD_HOTPLUG_H
#define SOFTPMI_RECORD_HOTPLUG_H

#include "record/counters.h"

struct hotplug {
	struct counters *counters;
	struct hotplug_cpu *cpus; /* as the target's present CPUs */
	u64 started_ns, checked_ns;
};

/* Opens every CPU of a system-wide recording; fails as counters_open() does. */
int hotplug_init(struct hotplug *hotplug, struct counters *counters);

/* Call when the counters have been enabled, and then from time to time. */
void hotplug_start(struct hotplug *hotplug);
void hotplug_check(struct hotplug *hotplug);

/* Name the gaps. Call before the counters are disabled. */
void hotplug_finish(struct hotplug *hotplug);
void hotplug_free(struct hotplug *hotplug);

#endif /* SOFTPMI_RECORD_HOTPLUG_H */
