// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/input.h"
#include "cmd/main.h"
#include "output/json.h"
#include "output/table.h"
#include "util/diag.h"
#include "util/number.h"

#define REPORT_DEFAULT_WIDTH 80
#define REPORT_MAX_WIDTH 10000
#define REPORT_TIMELINE_ROWS 50

static struct profile_sort report_sort = {
	.fields = { PROFILE_COMM, PROFILE_DSO, PROFILE_SYMBOL },
	.nr = 3,
};

static struct table_opts report_table;
static u64 report_width = UINT64_MAX;
static struct timeline report_timeline = { .most = REPORT_TIMELINE_ROWS };
static bool report_json, report_stdio, report_over_time;

static int report_parse_sort(const char *arg)
{
	if (!profile_parse_sort(&report_sort, arg))
		return 0;
	diag_error(
		"cannot sort by '%s': the keys are comm, dso, symbol, pid, tid and cpu",
		arg);
	return -EINVAL;
}

static int report_parse_format(const char *arg)
{
	report_json = !strcmp(arg, "json");
	if (report_json || !strcmp(arg, "table"))
		return 0;
	diag_error("unknown format '%s': give table or json", arg);
	return -EINVAL;
}

static int report_parse_limit(const char *arg)
{
	char *end;
	double percent = strtod(arg, &end);

	report_table.min_share = percent / 100;
	if (end != arg && !*end && percent >= 0 && percent <= 100)
		return 0;
	diag_error("'%s' is not a percentage from 0 to 100", arg);
	return -EINVAL;
}

static int report_parse_timeline(const char *arg)
{
	double seconds;
	char *end;

	report_over_time = true;
	if (!arg)
		return 0;
	seconds = strtod(arg, &end);
	if (*end || !(seconds >= 1e-6 && seconds <= 1e6)) {
		diag_error(
			"'%s' is not the length of an interval: give 0.000001 to 1000000 seconds",
			arg);
		return -EINVAL;
	}
	report_timeline.asked = llround(seconds * NSEC_PER_SEC);
	return 0;
}

/* Names are left whole for a file or a pipe, where they may be searched for. */
static size_t report_choose_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;

	if (report_width != UINT64_MAX ||
	    (columns && !number_parse(columns, &report_width)))
		return report_width < REPORT_MAX_WIDTH ? report_width :
							 REPORT_MAX_WIDTH;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return 0;
	/* A serial line does not know its size. */
	return size.ws_col ?: REPORT_DEFAULT_WIDTH;
}

static void report_warn(const struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_events; i++) {
		const struct profile_event *event = &profile->events[i];

		/* A table has this in its heading. */
		if (counter_is_shared(event->event) && report_json &&
		    !input_quiet)
			diag_info(
				"%s is a shared counter: " COUNTER_SHARED_CAVEAT,
				event->event->name);
		/* A rate over time is as good without a window. */
		if (!event->doubt.cause || report_over_time)
			continue;
		diag_warn(
			"the profile of %s is likely to be only the time profile: %s",
			event->event->name, event->doubt.cause);
		diag_hint("%s", event->doubt.remedy);
	}
}

static int report_print(struct out *out, struct replay *replay)
{
	struct profile profile = {
		.sort = report_sort,
		.timeline = report_over_time ? &report_timeline : NULL,
	};
	int err = profile_build(&profile, replay);

	if (!err)
		err = filter_explain(&replay->filter);
	if (!err && report_over_time && !report_timeline.nr)
		diag_warn(
			"there is no timeline: that takes samples at two different times");
	if (!err) {
		report_warn(&profile);
		if (report_json)
			json_print(out, &profile);
		else
			table_print(out, &profile, &report_table);
	}
	profile_clear(&profile);
	timeline_clear(&report_timeline);
	return err;
}

static int report_run(__maybe_unused int argc, __maybe_unused char **argv)
{
	/* Names are read as UTF-8 in any locale; this is for their widths. */
	setlocale(LC_CTYPE, "C.UTF-8");
	report_table.width = report_choose_width();
	report_table.bare = input_quiet;
	input_opts.progress = !input_quiet;
	return input_run(report_print);
}

static const struct option_spec report_options[] = {
	OPT_PARSE('s', "sort", "KEYS", report_parse_sort,
		  "what makes a row (comm,dso,symbol);\nalso pid, tid and cpu"),
	OPT_PARSE(0, "format", "FORMAT", report_parse_format,
		  "table (the default) or json"),
	{ .name = "timeline",
	  .arg = "SECONDS",
	  .arg_optional = true,
	  .help = "each event's rate over time, in intervals this long",
	  .parse = report_parse_timeline },
	OPT_FLAG('n', "show-nr-samples", &report_table.samples,
		 "add each row's number of samples to the table"),
	OPT_PARSE(0, "percent-limit", "N", report_parse_limit,
		  "leave rows under N% out of the table"),
	OPT_NUMBER(
		0, "width", "COLUMNS", &report_width,
		"shorten names to fit (the terminal's width);\n0 leaves them whole"),
	OPT_FLAG(0, "stdio", &report_stdio, NULL),
	INPUT_OPTIONS,
	{},
};

static const struct command_example report_examples[] = {
	{ "Show the heaviest functions", "softpmi report --percent-limit 1" },
	{ "Split by program and binary", "softpmi report -s comm,dso" },
	{ "See the power drawn in each tenth of a second",
	  "softpmi report --timeline=0.1" },
	{ "Name the functions of a stripped board",
	  "softpmi report -i board.data --sysroot output/staging" },
	{ "Profile a board that has no disk",
	  "ssh board softpmi record -o - ./app | softpmi report -i -" },
	{},
};

const struct command report_command = {
	.name = "report",
	.summary = "Show a recording's profile",
	.options = report_options,
	.examples = report_examples,
	.run = report_run,
};
