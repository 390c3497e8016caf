// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/input.h"
#include "cmd/main.h"
#include "cmd/report_args.h"
#include "output/compare.h"
#include "output/csv.h"
#include "output/figure.h"
#include "output/folded.h"
#include "output/html.h"
#include "output/json.h"
#include "output/pprof.h"
#include "util/diag.h"
#include "util/optional.h"

#define REPORT_TIMELINE_ROWS 50
#define REPORT_TIMELINE_BARS 400
#define REPORT_MAX_LISTED 8

static struct timeline report_timeline;
static struct calltree report_tree = { .max_nodes = CALLTREE_MAX_NODES };

static void report_print_table(struct out *out, const struct profile *profile)
{
	table_print(out, profile, &report_args.table);
}

static void (*const report_printers[])(struct out *, const struct profile *) = {
	[REPORT_TABLE] = report_print_table,
	[REPORT_JSON] = json_print,
	[REPORT_CSV] = csv_print,
	[REPORT_FOLDED] = folded_print,
	[REPORT_PPROF] = pprof_print,
	[REPORT_HTML] = html_print,
};

static void report_warn_event(const struct profile_event *event)
{
	const char *name = event->event->name;

	/* A plain table has this in its heading. */
	if (counter_is_shared(event->event) && !input_quiet &&
	    (report_args.format != REPORT_TABLE || report_args.old))
		diag_info("%s is a shared counter: " COUNTER_SHARED_CAVEAT,
			  name);
	/* A rate over time is as good without a window. */
	if (event->doubt.cause && !report_args.timeline) {
		diag_warn(
			"the profile of %s is likely to be only the time profile: %s",
			name, event->doubt.cause);
		diag_hint("%s", event->doubt.remedy);
	}
}

static void report_warn(const struct profile *profile)
{
	bool chains = false;

	profile_for_each_shown(profile, event) {
		report_warn_event(event);
		chains |= event->chained || !event->whole;
	}
	if (!chains && !profile->inlined && !input_quiet &&
	    (profile->view != PROFILE_SELF || profile->tree)) {
		diag_warn(
			"the recording has no call chains, so no function has a caller");
		diag_hint("record with -g or --call-graph dwarf");
	}
	if (report_args.timeline && !report_timeline.nr)
		diag_warn(
			"there is no timeline: that takes samples at two different times");
	if (report_tree.cut) {
		diag_warn(
			"%s samples are shown without their callers: the stacks have over %s different frames",
			figure_grouped(report_tree.cut).str,
			figure_grouped(report_tree.max_nodes).str);
		diag_hint("take a part, with --time, --comms or --event");
	}
}

static void report_list_events(const struct profile *profile, const char *who)
{
	for (size_t i = 0; i < profile->nr_events && i < REPORT_MAX_LISTED; i++)
		diag_hint("%s has '%s'", who, profile->events[i].event->name);
}

static int report_build(struct profile *profile, struct replay *replay)
{
	int err = profile_build(profile, replay);

	if (!err)
		err = filter_explain(&replay->filter);
	if (!err && profile->event &&
	    !profile_find_event(profile, profile->event)) {
		diag_error("%s has no event called '%s'", replay->opts.input,
			   profile->event);
		report_list_events(profile, "it");
		return -ENOENT;
	}
	return err;
}

static int report_check_function(const struct profile *profile)
{
	if (!profile->function)
		return 0;
	profile_for_each_shown(profile, event)
		if (event->nr_rows)
			return 0;
	diag_error("no sample has a function called '%s' on its stack",
		   profile->function);
	diag_hint(
		"--children lists the names; an inlined function needs --inline");
	return -ENOENT;
}

/* Only once there is something to write, so that a failure spoils no file. */
static int report_open_output(struct out *out)
{
	return report_args.output ? out_redirect(out, report_args.output) : 0;
}

static int report_print_diff(struct out *out, const struct profile *old,
			     const struct profile *new)
{
	struct diff diff = {};
	int err;

	diff_build(&diff, old, new);
	if (!diff.nr_events) {
		diag_error("the two recordings have no event in common");
		report_list_events(old, "the old one");
		report_list_events(new, "the new one");
	} else if (!diff.events->nr_common && diff.events->nr_rows) {
		diag_warn("no row is in both recordings");
		diag_hint("if the program was renamed, compare with -s symbol");
	}
	err = diff.nr_events ? report_open_output(out) : -ENOENT;
	if (!err && report_args.format == REPORT_JSON)
		compare_print_json(out, &diff);
	else if (!err)
		compare_print_table(out, &diff, &report_args.table);
	diff_clear(&diff);
	return err;
}

static int report_compare(struct out *out, const struct profile *new)
{
	struct profile old = report_args.profile;
	struct replay_opts opts = input_opts;
	struct replay *replay;
	int err;

	opts.input = report_args.old;
	replay = replay_open(&opts);
	if (!replay)
		return -ENOENT;
	err = report_build(&old, replay) ?: report_print_diff(out, &old, new);
	if (!err && !input_quiet)
		replay_explain(replay);
	profile_clear(&old);
	replay_close(replay);
	return err;
}

static int report_print(struct out *out, struct replay *replay)
{
	struct profile profile = report_args.profile;
	int err = report_build(&profile, replay);

	if (!err) {
		report_warn(&profile);
		err = report_check_function(&profile);
	}
	if (!err && report_args.old) {
		err = report_compare(out, &profile);
	} else if (!err) {
		err = report_open_output(out);
		if (!err)
			report_printers[report_args.format](out, &profile);
	}
	profile_clear(&profile);
	timeline_clear(&report_timeline);
	calltree_clear(&report_tree);
	return err;
}

/* Say what the format needs to have gathered. */
static void report_prepare(struct profile *profile, enum report_format format)
{
	report_timeline.asked = report_args.interval;
	report_timeline.most = format == REPORT_HTML ? REPORT_TIMELINE_BARS :
						       REPORT_TIMELINE_ROWS;
	if (report_args.timeline || format == REPORT_HTML)
		profile->timeline = &report_timeline;
	if (format >= REPORT_FOLDED)
		profile->tree = &report_tree;
	if (format == REPORT_HTML)
		profile->view = PROFILE_CHILDREN;
	report_tree.by_line = format == REPORT_PPROF;
}

static bool report_would_overwrite(const char *input)
{
	struct stat from, to;

	if (!input || !report_args.output || stat(report_args.output, &to) ||
	    (strcmp(input, "-") ? stat(input, &from) :
				  fstat(STDIN_FILENO, &from)))
		return false;
	return S_ISREG(to.st_mode) && from.st_dev == to.st_dev &&
	       from.st_ino == to.st_ino;
}

static int report_run(__maybe_unused int argc, __maybe_unused char **argv)
{
	int status = report_args_finish(&report_command);

	if (status)
		return status;
	if (report_would_overwrite(input_opts.input) ||
	    report_would_overwrite(report_args.old))
		return options_misuse(
			&report_command,
			"'%s' is the recording: name it with -i, and another file with -o",
			report_args.output);
	if (!OPTIONAL_HAS_LIBDW && profile_needs_lines(&report_args.profile)) {
		diag_error(
			"cannot show source lines or inlined functions: " OPTIONAL_NO_LIBDW);
		diag_hint(OPTIONAL_GET_LIBDW);
		return EXIT_FAILURE;
	}
	/* Names are read as UTF-8 in any locale; this is for their widths. */
	setlocale(LC_CTYPE, "C.UTF-8");
	report_prepare(&report_args.profile, report_args.format);
	input_opts.progress = !input_quiet;
	return input_run(report_print);
}

static const struct command_example report_examples[] = {
	{ "Show the heaviest functions", "softpmi report --percent-limit 1" },
	{ "Find the lines to fix",
	  "softpmi report --inline -s symbol,srcline" },
	{ "See who calls malloc", "softpmi report --callers malloc" },
	{ "Draw a flame graph",
	  "softpmi report --format html -o profile.html" },
	{ "See what a change did", "softpmi report --diff perf.data.old" },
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
	.options = report_args_options,
	.examples = report_examples,
	.run = report_run,
};
