// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cmd/main.h"
#include "event/parse.h"
#include "event/survey.h"
#include "event/tracepoint.h"
#include "record/target.h"
#include "util/alloc.h"
#include "util/diag.h"
#include "util/text.h"

struct list {
	char **patterns; /* ends with NULL */
	struct probe probe;
	size_t rows;
};

static bool list_all, list_json;

static int list_on_format(const char *arg)
{
	return options_parse_format(arg, &list_json);
}

static bool list_matches(const char *pattern, const char *kind,
			 const char *name)
{
	static const char *const kinds[] = { "hw", "cache", "sw", "pmu",
					     "tracepoint" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(pattern, kinds[i]))
			return !strcmp(pattern, kind);
	return strcasestr(name, pattern) ||
	       !fnmatch(pattern, name, FNM_CASEFOLD);
}

static bool list_wants(const struct list *list, const char *kind,
		       const char *name)
{
	for (char **pattern = list->patterns; *pattern; pattern++)
		if (list_matches(*pattern, kind, name))
			return true;
	return !*list->patterns;
}

static void list_print_row(struct list *list, const char *name,
			   const char *route, const char *why)
{
	char *(*quote)(const char *) = list_json ? text_quote_json :
						   text_escape;
	char *safe_name = quote(name), *safe_why = quote(why);

	if (list_json) {
		printf("%s\n  {\"name\": %s, \"route\": \"%s\", \"reason\": %s}",
		       list->rows ? "," : "", safe_name, route, safe_why);
	} else {
		if (!list->rows)
			printf("%-32s %-7s %s\n", "EVENT", "ROUTE", "REASON");
		printf("%-32s %-7s %s\n", safe_name, route, safe_why);
	}
	list->rows++;
	free(safe_name);
	free(safe_why);
}

static void list_print_route(struct list *list, const char *name,
			     const struct route *route)
{
	char *why = xasprintf("%s%s", route->why,
			      route->shared ? "; needs -a" : "");

	list_print_row(list, name, route_get_name(route->kind), why);
	free(why);
}

static void list_try(void *arg, const char *kind, const char *name)
{
	struct list *list = arg;
	struct route route = { .fd = -1 };
	struct spec_list specs = {};
	struct problem problem;
	int err;

	if (!list_wants(list, kind, name))
		return;
	err = parse_events(&specs, name, &problem);
	if (!err)
		err = survey_choose(&route, specs.specs, ROUTE_ANY,
				    &list->probe, &problem);
	if (!err)
		list_print_route(list, name, &route);
	else if (err != -ENOENT || list_all)
		list_print_row(list, name, "none", problem.cause);
	route_free(&route);
	spec_list_free(&specs);
}

/* Not tried: there are thousands, and closing one takes an RCU grace period. */
static int list_on_tracepoint(void *arg, const char *system, const char *event,
			      u64 id __maybe_unused)
{
	char *name = xasprintf("%s:%s", system, event);

	if (list_wants(arg, "tracepoint", name))
		list_print_row(arg, name, route_get_name(ROUTE_PMI),
			       "the kernel samples this event itself");
	free(name);
	return 0;
}

static int list_tracepoints(struct list *list)
{
	struct problem problem;
	bool asked = false;
	int err = 0;

	for (char **pattern = list->patterns; *pattern; pattern++)
		asked |= !strcmp(*pattern, "tracepoint") ||
			 strchr(*pattern, ':');
	if (asked)
		err = tracepoint_for_each("*", "*", list_on_tracepoint, list,
					  &problem);
	if (err)
		problem_report(&problem, NULL);
	return err;
}

static int list_print(struct list *list)
{
	struct problem problem;
	int err = probe_init(&list->probe, &problem);

	if (err) {
		problem_report(&problem, NULL);
		return err;
	}
	if (list_json)
		printf("{\"events\": [");
	survey_for_each(list_try, list);
	err = list_tracepoints(list);
	if (list_json)
		printf("\n]}\n");
	else if (!err && !list->rows)
		diag_info(
			"this machine has no such event; --all shows those that it lacks");
	return err;
}

static int list_run(int argc __maybe_unused, char **argv)
{
	struct number_list cpus = {};
	struct list list = {
		.patterns = argv,
		.probe.options.clock = CLOCK_MONOTONIC,
		.probe.cpus = &cpus,
	};
	int err;

	target_read_online(&cpus);
	err = list_print(&list);
	number_list_free(&cpus);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct option_spec list_options[] = {
	OPT_FLAG(0, "all", &list_all,
		 "also the events that this machine lacks"),
	OPT_PARSE(0, "format", "FORMAT", list_on_format,
		  "table (default) or json"),
	{},
};

static const struct command_example list_examples[] = {
	{ "Every counter", "softpmi list" },
	{ "Those that count misses", "softpmi list miss" },
	{ "The scheduler's tracepoints", "softpmi list 'sched:*'" },
	{},
};

const struct command list_command = {
	.name = "list",
	.summary =
		"Show each counter, and the route that recording it would take",
	.operands = "[hw|cache|sw|pmu|tracepoint|PATTERN]...",
	.mixed = true,
	.options = list_options,
	.examples = list_examples,
	.run = list_run,
};
