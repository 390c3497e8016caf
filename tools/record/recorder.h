/* SPDX-License-Identifier: GPL-2.0-only */
/* One recording, from opening its events to the last drain of their rings. */
#ifndef SOFTPMI_RECORD_RECORDER_H
#define SOFTPMI_RECORD_RECORDER_H

#include "record/deltas.h"
#include "record/follow.h"
#include "record/hotplug.h"
#include "record/workload.h"

#define RECORDER_DEFAULT_RING_BYTES (512U << 10)
/* The default would hold only 60 samples with a copy of the stack. */
#define RECORDER_STACKS_RING_BYTES (2U << 20)

struct recorder {
	/* The caller's. The stream has its writer by recorder_start(). */
	const struct plan *plan;
	const struct target *target;
	struct workload *workload;
	struct stream *stream;
	size_t ring_pages; /* 0 for the default */

	struct rings rings, watch_rings;
	struct counters counters;
	struct deltas deltas;
	struct follow follow;
	struct hotplug hotplug;
	struct perfdata_event *layouts; /* of each group's reader */

	/* Of the threads that already ran, those not yet known to have ended. */
	struct counters_site **alive;
	size_t nr_alive;
	u64 module_throttled;
	int niceness; /* to go back to */
};

/*
 * Open everything, but start nothing. These report their failures. Call
 * recorder_close() in either case.
 */
int recorder_open(struct recorder *recorder);

/* Describe what already runs, enable the events and start the command. */
int recorder_start(struct recorder *recorder);

/*
 * Record until the command or the target ends, a signal comes, or the output
 * fails or is done. Then close the counters, which leaves their totals.
 */
int recorder_run(struct recorder *recorder);

void recorder_close(struct recorder *recorder);

#endif /* SOFTPMI_RECORD_RECORDER_H */
