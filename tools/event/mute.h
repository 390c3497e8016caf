/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds counters that accept sampling but whose interrupt never comes, as with a
 * wrong number in the device tree or under some hypervisors.
 */
#ifndef SOFTPMI_EVENT_MUTE_H
#define SOFTPMI_EVENT_MUTE_H

#include "event/spec.h"

enum mute_verdict {
	MUTE_UNKNOWN, /* nothing on its PMU counted enough */
	MUTE_SAMPLES,
	MUTE_NEVER,
};

/*
 * Try the interrupt of the sampling event @attr, which opens on @cpus. Only the
 * verdict MUTE_NEVER takes long, some 20 ms.
 */
enum mute_verdict mute_detect(const struct perf_event_attr *attr,
			      const struct number_list *cpus);

#endif /* SOFTPMI_EVENT_MUTE_H */
