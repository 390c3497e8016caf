/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_REQUEST_H
#define SOFTPMI_REQUEST_H

#include <linux/perf_event.h>

#include "counter.h"

/* What a new event needs of a source, once its user is known to be allowed it. */
struct softpmi_request {
	struct perf_event_attr attr; /* as softpmi_request_clean() leaves it */
	int cpu; /* where it will be read, or -1 for anywhere */
	bool windowed; /* it will be read in windows if it can be */
	bool own_cpu; /* a shared counter will not do */
	bool by_permit; /* the user could not create the counter */
	/* The PMU that had a definition's type, if drivers hand that type on. */
	char pmu[sizeof_field(struct softpmi_traits, pmu)];
	struct softpmi_source *source; /* the result */
};

void softpmi_request_clean(struct perf_event_attr *to,
			   const struct perf_event_attr *from);
int softpmi_request_make(struct softpmi_request *request,
			 struct perf_event *event);
int softpmi_request_accept(const struct softpmi_request *request,
			   const struct softpmi_traits *traits);

#endif /* SOFTPMI_REQUEST_H */
