// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <unistd.h>

#include "cmd/input.h"
#include "cmd/main.h"
#include "output/trace.h"
#include "util/diag.h"

static struct trace_opts script_opts;
/* perf needs flags for what is always done here. */
static bool script_ignored;

static int script_print(struct out *out, struct replay *replay)
{
	int err = trace_print(out, replay, &script_opts);

	out_flush(out);
	if (err || out->error)
		return err;
	if (replay_lost(replay))
		diag_warn("%" PRIu64 " records were lost while recording",
			  replay_lost(replay));
	return filter_explain(&replay->filter);
}

static int script_run(__maybe_unused int argc, __maybe_unused char **argv)
{
	/* Progress would get in among lines that may reach the terminal. */
	input_opts.progress = !input_quiet &&
			      lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0 &&
			      !isatty(STDOUT_FILENO);
	return input_run(script_print);
}

static const struct option_spec script_options[] = {
	OPT_FLAG(0, "wall", &script_opts.wall,
		 "print wall time, in UTC, not the recorded clock"),
	OPT_FLAG('G', "hide-call-graph", &script_opts.no_chains,
		 "one line a sample, without its call chain"),
	OPT_FLAG(0, "show-mmap-events", &script_opts.mmaps,
		 "also print mappings, and the tasks that already ran"),
	OPT_FLAG(0, "show-task-events", &script_ignored, NULL),
	OPT_FLAG(0, "ns", &script_ignored, NULL),
	INPUT_OPTIONS,
	{},
};

static const struct command_example script_examples[] = {
	{ "Line samples up with a log", "softpmi script --wall -G" },
	{ "See the first tenth of a second", "softpmi script --time ,+0.1" },
	{},
};

const struct command script_command = {
	.name = "script",
	.summary = "Print samples, task events and marks in time order",
	.options = script_options,
	.examples = script_examples,
	.run = script_run,
};
