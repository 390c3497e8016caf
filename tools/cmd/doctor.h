/* SPDX-License-Identifier: GPL-2.0-only */
/* What "softpmi doctor" finds out. */
#ifndef SOFTPMI_CMD_DOCTOR_H
#define SOFTPMI_CMD_DOCTOR_H

#include <sys/utsname.h>

#include "event/route.h"

#define DOCTOR_MAX_PROBLEMS 16

enum doctor_interrupt {
	DOCTOR_UNKNOWN, /* it could not be tried, or nothing counted */
	DOCTOR_YES,
	DOCTOR_NO, /* the kernel refuses to sample */
	DOCTOR_NEVER, /* it does not refuse, but no sample comes */
};

struct doctor_counter {
	char *name;
	const char *pmu; /* NULL for a generic event */
	bool shared;
	enum doctor_interrupt interrupt;
	enum route_kind route; /* ROUTE_ANY if it has none */
	char *reason;
};

struct doctor_problem {
	const char *id; /* for scripts */
	char *text;
	char *fix; /* a shell command, or NULL if none would do */
};

/* Starts zeroed. */
struct doctor {
	struct utsname uts;

	struct doctor_counter *counters;
	size_t nr_counters, cap_counters;
	char *permit; /* the first command that would open a module route */

	bool loaded;
	bool installed; /* modprobe would find it */
	char takeover[32]; /* empty if it is not loaded */
	size_t nr_sources;

	u64 resolution_ns;
	u64 irq_cost_ns, min_window_ns; /* 0 if there is no such figure */

	bool has_perf_events;
	s64 paranoid, max_sample_rate;
	/* What this user may sample, or see. */
	bool own_tasks, kernel, whole_cpus, kernel_symbols;

	struct doctor_problem problems[DOCTOR_MAX_PROBLEMS];
	size_t nr_problems;
};

/* In doctor_exam.c. */
void doctor_examine(struct doctor *doctor);
void doctor_free(struct doctor *doctor);

#endif /* SOFTPMI_CMD_DOCTOR_H */
