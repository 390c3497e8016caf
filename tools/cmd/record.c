// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cmd/main.h"
#include "cmd/record_plan.h"
#include "event/clockid.h"
#include "profile/embed.h"
#include "record/outfile.h"
#include "record/stamp.h"
#include "record/summary.h"
#include "symbols/jit_collect.h"
#include "util/diag.h"

struct record {
	struct record_args *args;
	char **command; /* or NULL */
	const struct plan *plan;
	struct workload workload;
	struct stream stream;
	struct recorder recorder;
	struct outfile file;
	struct perfdata_env env;
	struct perfdata_trailer trailer;
	struct embed *embed; /* NULL with -B */
	struct jit_collect *jit; /* likewise */
};

/* One moment on @clock and the wall clock, outside any time namespace. */
static void record_relate_clock(struct perfdata_clock *to, int clock)
{
	struct timespec wall;
	s64 offset;

	if (stamp_offset(CLOCK_REALTIME, clock, &offset))
		return;
	clock_gettime(CLOCK_REALTIME, &wall);
	to->valid = true;
	to->clockid = clock;
	to->wall_ns = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec;
	to->clock_ns = to->wall_ns + offset;
}

static void record_describe_machine(struct record *rec)
{
	int clock = rec->plan->probe.options.clock;

	perfdata_env_probe(&rec->env, (const char *const *)options_get_argv());
	if (clock == CLOCKID_PERF) {
		record_relate_clock(&rec->env.perf_clock, clock);
	} else {
		perfdata_env_set_clock(&rec->env, clock);
		record_relate_clock(&rec->env.clock, clock);
	}
}

static void record_tap_bytes(void *arg, const void *bytes)
{
	struct record *rec = arg;

	embed_bytes(rec->embed, bytes);
}

static void record_tap_side_band(void *arg,
				 const struct perfdata_record *record)
{
	struct record *rec = arg;

	jit_collect_note(rec->jit, record);
}

static void record_tap_round(void *arg)
{
	struct record *rec = arg;

	embed_round(rec->embed);
	jit_collect_round(rec->jit);
}

static int record_open_writer(struct record *rec)
{
	const struct perfdata_writer_opts opts = {
		.fd = rec->file.fd,
		.name = rec->file.name,
		.pipe = rec->file.pipe,
		.zstd_level = rec->args->zstd_level,
	};

	rec->stream.writer =
		perfdata_writer_open(&opts, &rec->stream.events, &rec->env);
	if (!rec->stream.writer)
		return -EIO;
	if (rec->args->no_symbols)
		return 0;
	rec->embed = embed_new(&rec->stream.events);
	rec->jit = jit_collect_new(&rec->stream.events, &rec->trailer);
	rec->stream.tap = (struct stream_tap){
		.bytes = record_tap_bytes,
		.side_band = record_tap_side_band,
		.round = record_tap_round,
		.arg = rec,
	};
	return 0;
}

static int record_close_writer(struct record *rec)
{
	int err;

	jit_collect_finish(rec->jit);

	if (rec->embed) {
		if (!rec->stream.err)
			embed_finish(rec->embed, &rec->env, &rec->trailer);
		embed_free(rec->embed);
	}
	err = perfdata_writer_finish(rec->stream.writer, &rec->trailer);
	perfdata_trailer_free(&rec->trailer);
	return err;
}

static int record_write(struct record *rec)
{
	int err = record_open_writer(rec), close_err;

	if (err)
		return err;
	summary_print_routes(rec->plan);
	err = recorder_start(&rec->recorder);
	if (!err) {
		outfile_commit(&rec->file);
		err = recorder_run(&rec->recorder);
		summary_add_up(&rec->recorder);
	}
	close_err = record_close_writer(rec);
	if (!err && !close_err)
		diag_info("wrote %" PRIu64 " samples to %s",
			  rec->stream.samples, rec->file.name);
	return err ?: close_err;
}

/* The output comes last, so that no other failure touches an existing one. */
static int record_with_workload(struct record *rec)
{
	int err, close_err;

	rec->recorder = (struct recorder){
		.plan = rec->plan,
		.target = &rec->args->target,
		.workload = &rec->workload,
		.stream = &rec->stream,
		.ring_pages = rec->args->ring_pages,
	};
	err = recorder_open(&rec->recorder);
	if (!err)
		err = outfile_open(&rec->file, rec->args->output);
	if (!err) {
		err = record_write(rec);
		close_err = outfile_close(&rec->file);
		err = err ?: close_err;
	}
	recorder_close(&rec->recorder);
	return err;
}

/* Returns an exit status. */
static int record_with_plan(struct record *rec)
{
	int clock = rec->plan->probe.options.clock, err, status;
	char number[12];

	snprintf(number, sizeof(number), "%d", clock);
	setenv("SOFTPMI_CLOCKID", number, 1);
	stream_init(&rec->stream, rec->plan);
	rec->stream.marks = marks_new(clock);
	record_describe_machine(rec);

	err = workload_prepare(&rec->workload, rec->command,
			       outfile_is_stdout(rec->args->output));
	if (!err)
		err = record_with_workload(rec);
	status = workload_finish(&rec->workload);

	stream_free(&rec->stream);
	perfdata_env_free(&rec->env);
	return err ? EXIT_FAILURE : status;
}

static int record_run(int argc, char **argv)
{
	struct record_plan planned = {};
	struct record rec = {
		.args = &record_args,
		.command = argc ? argv : NULL,
		.plan = &planned.plan,
	};
	int status;

	diag_set_quiet(record_args.quiet);
	status = record_args_check(&record_command, rec.args, rec.command) ?:
			 record_plan_make(&planned, rec.args, rec.command) ?:
			 record_with_plan(&rec);
	record_plan_free(&planned);
	record_args_free(&record_args);
	return status;
}

static const struct command_example record_examples[] = {
	{ "Profile a command, with call chains",
	  "softpmi record -g -- gzip -k big.tar" },
	{ "Three counters of a running process, for ten seconds",
	  "softpmi record -e cycles,instructions,cache-misses -p 1234 sleep 10" },
	{ "The whole system, until Ctrl-C", "softpmi record -a" },
	{ "Settings for each event",
	  "softpmi record -e cycles/call-graph=fp/u -e branch-misses/period=1000/ ./app" },
	{ "A board with no disk",
	  "ssh board softpmi record -z -o - ./app | softpmi report -i -" },
	{},
};

const struct command record_command = {
	.name = "record",
	.summary =
		"Sample a command, running tasks or CPUs into a perf.data file",
	.operands = "[--] [COMMAND [ARG]...]",
	.common_options = record_args_sampling_options,
	.options = record_args_options,
	.examples = record_examples,
	.run = record_run,
};
