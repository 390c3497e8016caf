// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "cmd/record_plan.h"
#include "event/clockid.h"
#include "event/module.h"
#include "event/parse.h"
#include "record/workload.h"
#include "util/diag.h"
#include "util/sysfile.h"

/* Returns an exit status. */
static int record_plan_parse_events(struct record_plan *rec)
{
	const struct record_args *args = rec->args;
	struct problem problem;

	for (size_t i = 0; i < (args->nr_events ?: 1); i++) {
		const char *text = args->nr_events ? args->events[i] : "cycles";
		int err = parse_events(&rec->specs, text, &problem);

		if (err) {
			problem_report(&problem, *text ? text : "-e");
			return err == -EINVAL ? EXIT_MISUSE : EXIT_FAILURE;
		}
	}
	return 0;
}

static void record_plan_limit_freq(u64 *freq, u64 max, bool quietly)
{
	if (*freq <= max)
		return;
	if (!quietly)
		diag_warn("sampling %" PRIu64 " times a second, not %" PRIu64
			  ": kernel.perf_event_max_sample_rate allows no more",
			  max, *freq);
	*freq = max;
}

/* The kernel lowers its limit by itself when interrupts take too long. */
static void record_plan_limit_freqs(struct record_plan *rec)
{
	struct spec_sampling *common = &rec->args->attr.sampling;
	u64 module_max = module_read_number("max_rate");
	s64 max;

	if (sysfile_read_number(&max,
				"/proc/sys/kernel/perf_event_max_sample_rate"))
		return;
	if (!common->freq && !common->period && max < ATTR_DEFAULT_FREQ)
		common->freq = ATTR_DEFAULT_FREQ;
	if (rec->args->max_freq && module_max)
		record_plan_limit_freq(&common->freq, module_max, true);
	record_plan_limit_freq(&common->freq, max, rec->args->max_freq);
	for (size_t i = 0; i < rec->specs.nr; i++)
		record_plan_limit_freq(&rec->specs.specs[i].sampling.freq, max,
				       false);
}

/* Give up a default that this machine cannot meet. False if none is to blame. */
static bool record_plan_relax(struct record_plan *rec, int err,
			      struct problem *problem)
{
	struct attr_options *options = &rec->plan.probe.options;

	if (err == -ETIME && !rec->args->has_clock) {
		diag_info(
			"using the clock monotonic, because %s cannot use default_clock, %s",
			rec->plan.failed->name,
			clockid_get_name(options->clock));
		options->clock = CLOCK_MONOTONIC;
		return true;
	}
	if (err == -ENOENT && !rec->args->nr_events &&
	    rec->plan.failed->attr.type == PERF_TYPE_HARDWARE) {
		diag_info(
			"this machine has no cycle counter, so sampling cpu-clock");
		spec_list_truncate(&rec->specs, 0);
		return !parse_events(&rec->specs, "cpu-clock", problem);
	}
	return false;
}

static int record_plan_choose(struct record_plan *rec)
{
	struct probe *probe = &rec->plan.probe;
	struct problem problem;
	int err;

	record_plan_limit_freqs(rec);
	probe->options = rec->args->attr;
	if (!rec->args->has_clock)
		probe->options.clock = module_get_default_clock();
	probe->cpus = &rec->args->target.online_cpus;
	err = probe_init(probe, &problem);
	if (err) {
		problem_report(&problem, NULL);
		return err;
	}
	do {
		plan_free(&rec->plan);
		err = plan_make(&rec->plan, &rec->specs, rec->args->route,
				&problem);
	} while (err && record_plan_relax(rec, err, &problem));
	if (err)
		problem_report(&problem, rec->plan.failed->name);
	return err;
}

int record_plan_make(struct record_plan *rec, struct record_args *args,
		     char **command)
{
	int status;

	rec->args = args;
	status = record_plan_parse_events(rec);
	if (status)
		return status;
	if (target_resolve(&args->target) ||
	    (command && workload_check(command[0])) || record_plan_choose(rec))
		return EXIT_FAILURE;
	return 0;
}

void record_plan_free(struct record_plan *rec)
{
	plan_free(&rec->plan);
	spec_list_free(&rec->specs);
}
