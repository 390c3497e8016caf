/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses how to sample an event, by trying each way in turn. */
#ifndef SOFTPMI_EVENT_ROUTE_H
#define SOFTPMI_EVENT_ROUTE_H

#include "event/probe.h"

enum route_kind {
	ROUTE_ANY,
	ROUTE_PMI, /* ordinary sampling */
	ROUTE_MODULE, /* the softpmi PMU */
	ROUTE_GROUP, /* another event samples, and reads this one */
};

struct route {
	const struct spec *spec;
	char *name; /* the event's, with the modifier that it was made to take */
	enum route_kind kind;
	char why[160];
	char *permit; /* the command that would open the module route, or NULL */

	/* What its samples in the recording look like. */
	struct perf_event_attr recorded;
	/* What the kernel is given. On the group route it only counts. */
	struct perf_event_attr opened;
	/* The event that samples for it on the group route. */
	struct perf_event_attr timer;

	/* Those of the probe's CPUs that have the counter. */
	struct number_list cpus;
	bool some_cpus; /* that is not all of them */
	bool made_user_only; /* for want of permission */
	/* The counter ignores @recorded's exclude flags: drop such samples. */
	bool unfiltered;
	bool shared; /* between CPUs */
	/* Keeps the module's hold on the counter, or -1. */
	int fd;
	u32 own_source; /* the temporary one that was defined for it, or 0 */
};

/*
 * Take @wanted, or the best route that works. Returns 0 or a negative errno;
 * -ENOENT if there is no such counter, and -ETIME if only the clock is in the
 * way. Call route_free() in either case.
 */
int route_choose(struct route *route, const struct spec *spec,
		 enum route_kind wanted, const struct probe *probe,
		 struct problem *problem);

/* Make @route one that the sampling event @leader reads. */
int route_join_leader(struct route *route, const struct spec *spec,
		      const struct route *leader, const struct probe *probe,
		      struct problem *problem);

/* Let go of the counter, but keep the description. */
void route_release(struct route *route);
void route_free(struct route *route);

const char *route_get_name(enum route_kind kind);
int route_parse(const char *name, enum route_kind *kind);

#endif /* SOFTPMI_EVENT_ROUTE_H */
