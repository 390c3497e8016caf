/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording as text, a record at a time, in the layout of perf script. */
#ifndef SOFTPMI_OUTPUT_TRACE_H
#define SOFTPMI_OUTPUT_TRACE_H

#include "output/out.h"
#include "profile/replay.h"

struct trace_opts {
	bool wall; /* times as UTC dates */
	bool no_chains;
	bool mmaps;
};

/* Print @replay to its end, or until @out fails. 0 or a negative errno. */
int trace_print(struct out *out, struct replay *replay,
		const struct trace_opts *opts);

#endif /* SOFTPMI_OUTPUT_TRACE_H */
