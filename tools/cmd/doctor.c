// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/doctor.h"
#include "cmd/main.h"
#include "output/out.h"

#define DOCTOR_WIDTH 78
#define DOCTOR_NAMES_WIDTH 24
#define DOCTOR_COUNTER_ROW "  %-20s %-11s %-6s %s"
#define DOCTOR_FACT "  %-20s "

static bool doctor_json;

static const char *const doctor_interrupt_names[] = {
	[DOCTOR_UNKNOWN] = "unknown",
	[DOCTOR_YES] = "yes",
	[DOCTOR_NO] = "no",
	[DOCTOR_NEVER] = "never",
};

static const char *doctor_get_route(const struct doctor_counter *counter)
{
	return counter->route ? route_get_name(counter->route) : "none";
}

static void doctor_print_title(struct out *out, const char *title)
{
	out_style(out, TERM_BOLD);
	out_printf(out, "\n%s\n", title);
	out_style(out, TERM_PLAIN);
}

static bool doctor_counters_alike(const struct doctor_counter *a,
				  const struct doctor_counter *b)
{
	return a->pmu == b->pmu && a->interrupt == b->interrupt &&
	       a->route == b->route;
}

/* The names of @first and all like it, as many as fit. */
static void doctor_print_names(struct out *out, const struct doctor *doctor,
			       const struct doctor_counter *first)
{
	const struct doctor_counter *end =
		doctor->counters + doctor->nr_counters;
	size_t used = 0, more = 0;

	for (const struct doctor_counter *at = first; at < end; at++) {
		const char *name =
			at->name + (at->pmu ? strlen(at->pmu) + 1 : 0);
		size_t len = strcspn(name, "/");

		if (!doctor_counters_alike(first, at))
			continue;
		if (more || (used && used + len > DOCTOR_NAMES_WIDTH)) {
			more++;
			continue;
		}
		out_printf(out, "%s%.*s", used ? ", " : "", (int)len, name);
		used += len + strlen(", ");
	}
	if (more)
		out_printf(out, " and %zu more", more);
}

/* One row for @first and all like it, unless one of those came before. */
static void doctor_print_kind(struct out *out, const struct doctor *doctor,
			      const struct doctor_counter *first)
{
	for (const struct doctor_counter *at = doctor->counters; at < first;
	     at++)
		if (doctor_counters_alike(first, at))
			return;
	out_printf(out, DOCTOR_COUNTER_ROW, first->pmu ?: "(generic)",
		   first->interrupt == DOCTOR_NEVER ?
			   "never comes" :
			   doctor_interrupt_names[first->interrupt],
		   doctor_get_route(first), "");
	doctor_print_names(out, doctor, first);
	out_puts(out, first->shared ? ", with -a\n" : "\n");
}

static void doctor_print_counters(struct out *out, const struct doctor *doctor)
{
	doctor_print_title(out, "Counters");
	if (!doctor->nr_counters) {
		out_puts(out, doctor->own_tasks ? "  none\n" : "  not tried\n");
		return;
	}
	out_printf(out, DOCTOR_COUNTER_ROW "\n", "PMU", "INTERRUPT", "ROUTE",
		   "EVENTS");
	for (size_t i = 0; i < doctor->nr_counters; i++)
		doctor_print_kind(out, doctor, &doctor->counters[i]);
}

static void doctor_print_time(struct out *out, const char *what, u64 ns,
			      const char *otherwise)
{
	out_printf(out, DOCTOR_FACT, what);
	if (ns)
		out_printf(out, "%" PRIu64 " ns\n", ns);
	else
		out_printf(out, "%s\n", otherwise);
}

static void doctor_print_module(struct out *out, const struct doctor *doctor)
{
	const char *unloaded = "measured when softpmi.ko is loaded";

	doctor_print_title(out, "Module");
	out_printf(out, DOCTOR_FACT "%sloaded, %sinstalled\n", "softpmi.ko",
		   doctor->loaded ? "" : "not ",
		   doctor->installed ? "" : "not ");
	if (doctor->loaded)
		out_printf(out, DOCTOR_FACT "%s\n" DOCTOR_FACT "%zu\n",
			   "takeover", doctor->takeover, "defined sources",
			   doctor->nr_sources);

	doctor_print_title(out, "Timer");
	doctor_print_time(out, "resolution", doctor->resolution_ns, "unknown");
	doctor_print_time(out, "interrupt cost", doctor->irq_cost_ns,
			  doctor->loaded ? "unknown" : unloaded);
	doctor_print_time(out, "shortest window", doctor->min_window_ns,
			  doctor->loaded ? "none" : unloaded);
}

static void doctor_print_access(struct out *out, const struct doctor *doctor)
{
	const struct {
		const char *what;
		bool may;
	} facts[] = {
		{ "own tasks", doctor->own_tasks },
		{ "the kernel", doctor->kernel },
		{ "whole CPUs", doctor->whole_cpus },
		{ "kernel symbols", doctor->kernel_symbols },
	};

	doctor_print_title(out, "Permissions");
	if (doctor->has_perf_events)
		out_printf(out, DOCTOR_FACT "%" PRId64 "\n",
			   "perf_event_paranoid", doctor->paranoid);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		out_printf(out, DOCTOR_FACT "%s\n", facts[i].what,
			   facts[i].may ? "yes" : "no");
}

/* @text as an item of a list, with its lines broken between words. */
static void doctor_print_item(struct out *out, const char *text)
{
	size_t column = 3;

	out_puts(out, "  *");
	while (*text) {
		size_t len = strcspn(text, " ");

		if (column + 1 + len > DOCTOR_WIDTH) {
			out_puts(out, "\n   ");
			column = 3;
		}
		out_printf(out, " %.*s", (int)len, text);
		column += 1 + len;
		text += len + !!text[len];
	}
	out_putc(out, '\n');
}

static void doctor_print_table(struct out *out, const struct doctor *doctor)
{
	out_printf(out, "softpmi " SOFTPMI_VERSION " on Linux %s (%s)\n",
		   doctor->uts.release, doctor->uts.machine);
	doctor_print_counters(out, doctor);
	doctor_print_module(out, doctor);
	doctor_print_access(out, doctor);

	doctor_print_title(out, doctor->nr_problems ? "Problems" :
						      "No problems found");
	for (size_t i = 0; i < doctor->nr_problems; i++) {
		doctor_print_item(out, doctor->problems[i].text);
		if (doctor->problems[i].fix)
			out_printf(out, "    Fix: %s\n",
				   doctor->problems[i].fix);
	}
}

static const char *doctor_json_bool(bool value)
{
	return value ? "true" : "false";
}

/* @before, then @text, or null if there is none. */
static void doctor_json_text(struct out *out, const char *before,
			     const char *text)
{
	out_puts(out, before);
	if (text && *text)
		out_quoted(out, text);
	else
		out_puts(out, "null");
}

static void doctor_json_number(struct out *out, const char *before, s64 value,
			       bool known)
{
	if (known)
		out_printf(out, "%s%" PRId64, before, value);
	else
		out_printf(out, "%snull", before);
}

static void doctor_json_lists(struct out *out, const struct doctor *doctor)
{
	out_puts(out, " \"counters\": [");
	for (size_t i = 0; i < doctor->nr_counters; i++) {
		const struct doctor_counter *counter = &doctor->counters[i];

		out_puts(out, i ? ",\n" : "\n");
		doctor_json_text(out, "  {\"name\": ", counter->name);
		doctor_json_text(out, ", \"pmu\": ", counter->pmu);
		out_printf(
			out,
			", \"shared\": %s, \"interrupt\": \"%s\", \"route\": \"%s\"",
			doctor_json_bool(counter->shared),
			doctor_interrupt_names[counter->interrupt],
			doctor_get_route(counter));
		doctor_json_text(out, ", \"reason\": ", counter->reason);
		out_putc(out, '}');
	}
	out_puts(out, "],\n \"problems\": [");
	for (size_t i = 0; i < doctor->nr_problems; i++) {
		const struct doctor_problem *problem = &doctor->problems[i];

		out_puts(out, i ? ",\n" : "\n");
		doctor_json_text(out, "  {\"id\": ", problem->id);
		doctor_json_text(out, ", \"text\": ", problem->text);
		doctor_json_text(out, ", \"fix\": ", problem->fix);
		out_putc(out, '}');
	}
	out_putc(out, ']');
}

static void doctor_print_json(struct out *out, const struct doctor *doctor)
{
	doctor_json_text(out, "{\"version\": ", SOFTPMI_VERSION);
	doctor_json_text(out, ", \"kernel\": ", doctor->uts.release);
	doctor_json_text(out, ", \"arch\": ", doctor->uts.machine);
	out_printf(out, ",\n \"module\": {\"loaded\": %s, \"installed\": %s",
		   doctor_json_bool(doctor->loaded),
		   doctor_json_bool(doctor->installed));
	doctor_json_text(out, ", \"takeover\": ", doctor->takeover);
	doctor_json_number(out, ", \"sources\": ", doctor->nr_sources, true);
	doctor_json_number(out, "},\n \"timer\": {\"resolution_ns\": ",
			   doctor->resolution_ns, doctor->resolution_ns);
	doctor_json_number(out, ", \"irq_cost_ns\": ", doctor->irq_cost_ns,
			   doctor->irq_cost_ns);
	doctor_json_number(out, ", \"min_window_ns\": ", doctor->min_window_ns,
			   doctor->min_window_ns);
	doctor_json_number(out, "},\n \"permissions\": {\"paranoid\": ",
			   doctor->paranoid, doctor->has_perf_events);
	out_printf(
		out,
		", \"own_tasks\": %s, \"kernel\": %s, \"whole_cpus\": %s, \"kernel_symbols\": %s},\n",
		doctor_json_bool(doctor->own_tasks),
		doctor_json_bool(doctor->kernel),
		doctor_json_bool(doctor->whole_cpus),
		doctor_json_bool(doctor->kernel_symbols));
	doctor_json_lists(out, doctor);
	out_puts(out, "}\n");
}

static int doctor_run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct out *out = out_open(STDOUT_FILENO);
	struct doctor doctor = {};
	int err;

	doctor_examine(&doctor);
	if (doctor_json)
		doctor_print_json(out, &doctor);
	else
		doctor_print_table(out, &doctor);
	doctor_free(&doctor);
	err = out_close(out);
	return err && err != -EPIPE ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int doctor_on_format(const char *arg)
{
	return options_parse_format(arg, &doctor_json);
}

static const struct option_spec doctor_options[] = {
	OPT_PARSE(0, "format", "FORMAT", doctor_on_format,
		  "table (default) or json"),
	{},
};

static const struct command_example doctor_examples[] = {
	{ "What an unknown board can do", "softpmi doctor" },
	{ "Every counter's verdict, for a bug report",
	  "softpmi doctor --format json" },
	{},
};

const struct command doctor_command = {
	.name = "doctor",
	.summary =
		"Try this machine's counters, and say how to fix what is wrong",
	.options = doctor_options,
	.examples = doctor_examples,
	.run = doctor_run,
};
