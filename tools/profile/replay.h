/* SPDX-License-Identifier: GPL-2.0-only */
/* One pass over a recording, with its tasks and maps kept up to date. */
#ifndef SOFTPMI_PROFILE_REPLAY_H
#define SOFTPMI_PROFILE_REPLAY_H

#include "profile/filter.h"
#include "profile/unwind.h"
#include "symbols/lines.h"

struct replay_opts {
	const char *input; /* "-" for standard input */
	struct namer_opts namer;
	struct filter_opts filter;
	bool progress; /* show it on a terminal */
};

struct replay {
	struct replay_opts opts;
	struct perfdata_reader *reader;
	struct resolver resolver;
	struct filter filter;
	struct unwinder *unwinder; /* from the first sample that needs it */
	struct lines *lines; /* set by whoever needs it first */
	bool lines_optional; /* so that their absence is no news */
	/* If set, called before a record changes the tasks or their maps. */
	void (*before_change)(void *arg);
	void *before_change_arg;
	u64 nr_records;

	u64 lost_in_rings; /* by LOST records */
	u64 lost_in_hardware; /* by the kernel's LOST_SAMPLES records */
	u64 lost_at_end; /* by perf's */
	struct hashmap throttles; /* THROTTLE records, by the event's index */
};

/* NULL on failure, which has been reported. */
struct replay *replay_open(const struct replay_opts *opts);

/*
 * As perfdata_reader_next(), for the records that pass the filter. Stacks that
 * samples have copied are unwound into their call chains.
 */
int replay_next(struct replay *replay, const struct perfdata_record **record);

/* These are for the whole recording, once it has been read. */
u64 replay_lost(const struct replay *replay);
u64 replay_throttled(const struct replay *replay,
		     const struct perfdata_event *event);

/* Warn of the names, lines and callers that could not be had. */
void replay_explain(const struct replay *replay);

void replay_close(struct replay *replay);

#endif /* SOFTPMI_PROFILE_REPLAY_H */
