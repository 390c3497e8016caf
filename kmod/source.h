/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SOURCE_H
#define SOFTPMI_SOURCE_H

#include <linux/workqueue.h>

#include "counter.h"
#include "request.h"

/* A counter of another PMU, shared by all events that name it. */
struct softpmi_source {
	struct list_head node;
	struct perf_event_attr attr;
	struct softpmi_traits traits; /* on the first CPU that had it */
	unsigned int users;
	unsigned int roaming_users; /* events that can run on any CPU */
	bool windowed; /* some event has needed its calibration */
	struct list_head domains;
	struct softpmi_counter __percpu *counters;
};

int softpmi_source_init(void);
void softpmi_source_exit(void);

int softpmi_source_get(struct softpmi_request *request);
void softpmi_source_put(struct softpmi_source *source, int cpu);
void softpmi_source_defer(struct work_struct *work);
int softpmi_source_call(int (*function)(void *data), void *data);

#endif /* SOFTPMI_SOURCE_H */
