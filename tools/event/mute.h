/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds counters that accept sampling but whose interrupt never comes, as with a
 * wrong number in the device tree or under some hypervisors.
 */
#ifndef SOFTPMI_EVENT_MUTE_H
#define SOFTPMI_EVENT_MUTE_H

#include "event/spec.h"

/*
 * Whether the sampling event @attr, which opens on @cpus, is proven to be mute.
 * That takes some 20 ms; a counter that samples or is quiet takes about one.
 */
bool mute_detect(const struct perf_event_attr *attr,
		 const struct number_list *cpus);

#endif /* SOFTPMI_EVENT_MUTE_H */
