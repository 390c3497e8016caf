// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/input.h"
#include "cmd/report_args.h"
#include "util/diag.h"
#include "util/number.h"

#define REPORT_DEFAULT_WIDTH 80
#define REPORT_MAX_WIDTH 10000

static const char *const report_args_formats[] = {
	[REPORT_TABLE] = "table", [REPORT_JSON] = "json",
	[REPORT_CSV] = "csv",	  [REPORT_FOLDED] = "folded",
	[REPORT_PPROF] = "pprof", [REPORT_HTML] = "html",
};

struct report_args report_args = {
	.profile.sort = { { PROFILE_COMM, PROFILE_DSO, PROFILE_SYMBOL }, 3 },
};

static u64 report_args_width = UINT64_MAX;
static const char *report_args_callers, *report_args_callees;
static bool report_args_children;
/* perf needs flags for what is the default here. */
static bool report_args_ignored;

static int report_args_parse_sort(const char *arg)
{
	if (!profile_parse_sort(&report_args.profile.sort, arg))
		return 0;
	diag_error(
		"cannot sort by '%s': the keys are comm, dso, symbol, srcline, pid, tid and cpu",
		arg);
	return -EINVAL;
}

static int report_args_parse_format(const char *arg)
{
	for (size_t i = 0; i < ARRAY_SIZE(report_args_formats); i++) {
		if (!strcmp(arg, report_args_formats[i])) {
			report_args.format = i;
			return 0;
		}
	}
	diag_error(
		"unknown format '%s': give table, json, csv, folded, pprof or html",
		arg);
	return -EINVAL;
}

static int report_args_parse_limit(const char *arg)
{
	char *end;
	double percent = strtod(arg, &end);

	report_args.table.min_share = percent / 100;
	if (end != arg && !*end && percent >= 0 && percent <= 100)
		return 0;
	diag_error("'%s' is not a percentage from 0 to 100", arg);
	return -EINVAL;
}

static int report_args_parse_timeline(const char *arg)
{
	double seconds;
	char *end;

	report_args.timeline = true;
	if (!arg)
		return 0;
	seconds = strtod(arg, &end);
	if (*end || !(seconds >= 1e-6 && seconds <= 1e6)) {
		diag_error(
			"'%s' is not the length of an interval: give 0.000001 to 1000000 seconds",
			arg);
		return -EINVAL;
	}
	report_args.interval = llround(seconds * NSEC_PER_SEC);
	return 0;
}

/* Names are left whole for a file or a pipe, where they may be searched for. */
static size_t report_args_choose_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;

	if (report_args_width != UINT64_MAX ||
	    (columns && !number_parse(columns, &report_args_width)))
		return report_args_width < REPORT_MAX_WIDTH ?
			       report_args_width :
			       REPORT_MAX_WIDTH;
	if (report_args.output || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return 0;
	/* A serial line does not know its size. */
	return size.ws_col ?: REPORT_DEFAULT_WIDTH;
}

/* The option that the others have to suit, or NULL. */
static const char *report_args_choose_view(const char **second)
{
	const struct {
		const char *option;
		bool given;
		enum profile_view view;
	} views[] = {
		{ "--timeline",
		  report_args.timeline && report_args.format != REPORT_HTML,
		  PROFILE_SELF },
		{ "--children", report_args_children, PROFILE_CHILDREN },
		{ "--callers", report_args_callers, PROFILE_CALLERS },
		{ "--callees", report_args_callees, PROFILE_CALLEES },
	};
	const char *first = NULL;

	report_args.profile.function = report_args_callers ?:
							     report_args_callees;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!views[i].given)
			continue;
		*(first ? second : &first) = views[i].option;
		report_args.profile.view = views[i].view;
	}
	return first;
}

int report_args_finish(const struct command *cmd)
{
	struct report_args *args = &report_args;
	const char *format = report_args_formats[args->format], *second = NULL;
	const char *view = report_args_choose_view(&second);

	if (args->old && args->timeline)
		return options_misuse(
			cmd, "give only one of '--diff' and '--timeline'");
	if (second)
		return options_misuse(cmd, "give only one of '%s' and '%s'",
				      view, second);
	if (args->old && args->format > REPORT_JSON)
		return options_misuse(
			cmd, "'--diff' takes the format table or json, not %s",
			format);
	if (view && args->format > REPORT_CSV)
		return options_misuse(
			cmd, "'%s' takes the format table, json or csv, not %s",
			view, format);
	if (args->old && !strcmp(args->old, "-") &&
	    !strcmp(input_opts.input, "-"))
		return options_misuse(
			cmd, "only one recording can come from standard input");
	if (args->output && !strcmp(args->output, "-"))
		args->output = NULL;
	if (args->format >= REPORT_PPROF && !args->output &&
	    isatty(STDOUT_FILENO))
		return options_misuse(
			cmd, "%s is not for a terminal: name a file with -o",
			format);
	args->table.width = report_args_choose_width();
	args->table.bare = input_quiet;
	return 0;
}

const struct option_spec report_args_options[] = {
	OPT_PARSE(
		's', "sort", "KEYS", report_args_parse_sort,
		"what makes a row (comm,dso,symbol);\nalso srcline, pid, tid and cpu"),
	OPT_FLAG(0, "children", &report_args_children,
		 "each row's total, with all that it calls"),
	OPT_STRING(0, "callers", "FUNCTION", &report_args_callers,
		   "split a function's total by what calls it"),
	OPT_STRING(0, "callees", "FUNCTION", &report_args_callees,
		   "split a function's total by what it calls"),
	OPT_FLAG(0, "inline", &report_args.profile.inlined,
		 "show inlined functions as functions of their own"),
	{ .name = "timeline",
	  .arg = "SECONDS",
	  .arg_optional = true,
	  .help = "each event's rate over time, in intervals this long",
	  .parse = report_args_parse_timeline },
	OPT_STRING(0, "diff", "OLD", &report_args.old,
		   "compare with an older recording"),
	OPT_STRING('e', "event", "NAME", &report_args.profile.event,
		   "only this event"),
	OPT_PARSE(0, "format", "FORMAT", report_args_parse_format,
		  "table (default), json, csv, folded, pprof or html"),
	OPT_STRING('o', "output", "FILE", &report_args.output,
		   "write there instead of to standard output"),
	OPT_FLAG('n', "show-nr-samples", &report_args.table.samples,
		 "add each row's number of samples to the table"),
	OPT_PARSE(0, "percent-limit", "N", report_args_parse_limit,
		  "leave rows under N% out of the table"),
	OPT_NUMBER(
		0, "width", "COLUMNS", &report_args_width,
		"shorten names to fit (the terminal's width);\n0 leaves them whole"),
	OPT_FLAG(0, "stdio", &report_args_ignored, NULL),
	OPT_FLAG(0, "no-children", &report_args_ignored, NULL),
	INPUT_OPTIONS,
	{},
};
