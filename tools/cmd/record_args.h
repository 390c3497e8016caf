/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of "softpmi record". */
#ifndef SOFTPMI_CMD_RECORD_ARGS_H
#define SOFTPMI_CMD_RECORD_ARGS_H

#include "cmd/options.h"
#include "event/route.h"
#include "record/target.h"

struct record_args {
	const char **events; /* the arguments of -e */
	size_t nr_events;
	enum route_kind route;
	struct attr_options attr;
	bool has_clock, max_freq, no_inherit;

	struct target target;

	const char *output;
	size_t ring_pages;
	int zstd_level;
	bool no_symbols, quiet;
};

/* What these options fill in. "top" has the first of them too. */
extern struct record_args record_args;
extern const struct option_spec record_args_sampling_options[];
extern const struct option_spec record_args_options[];

/* Settle what one option implies for another. Returns 0 or EXIT_MISUSE. */
int record_args_check(const struct command *cmd, struct record_args *args,
		      bool has_command);
void record_args_free(struct record_args *args);

#endif /* SOFTPMI_CMD_RECORD_ARGS_H */
