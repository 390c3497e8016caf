// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "event/clockid.h"
#include "event/modifiers.h"
#include "event/module.h"
#include "event/mute.h"
#include "event/route.h"
#include "event/source.h"
#include "event/spell.h"
#include "util/alloc.h"

/* Refusals that the kernel's own error numbers do not tell apart. */
#define ROUTE_BAD_CLOCK (-ETIME)
#define ROUTE_NO_MODULE (-ENOPKG)
#define ROUTE_NO_DEVICE (-ENXIO)

#define ROUTE_MAX_CORE_KINDS 8

static const char *const route_names[] = {
	[ROUTE_PMI] = "pmi",
	[ROUTE_MODULE] = "module",
	[ROUTE_GROUP] = "group",
};

const char *route_get_name(enum route_kind kind)
{
	return route_names[kind];
}

int route_parse(const char *name, enum route_kind *kind)
{
	for (*kind = ROUTE_PMI; *kind <= ROUTE_GROUP; ++*kind)
		if (!strcmp(name, route_names[*kind]))
			return 0;
	return -EINVAL;
}

void route_release(struct route *route)
{
	if (route->fd >= 0)
		close(route->fd);
	route->fd = -1;
}

void route_free(struct route *route)
{
	route_release(route);
	number_list_free(&route->cpus);
	free(route->name);
	free(route->permit);
	if (route->own_source)
		source_remove(route->own_source);
}

static int route_try_cpu(const struct probe *probe,
			 const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr other = *attr;
	int err = probe_try(probe, attr, cpu);

	if (err != -EINVAL || clockid_is_nmi_safe(probe->options.clock))
		return err;
	clockid_set_attr(&other, CLOCK_MONOTONIC);
	return probe_try(probe, &other, cpu) ? err : ROUTE_BAD_CLOCK;
}

/* The verdict on an attr for each kind of core that has been met. */
struct route_verdicts {
	const struct pmu *core[ROUTE_MAX_CORE_KINDS];
	int err[ROUTE_MAX_CORE_KINDS];
	size_t nr;
};

static int route_try_core(struct route_verdicts *seen,
			  const struct probe *probe,
			  const struct perf_event_attr *attr, int cpu)
{
	const struct pmu *core = pmu_find_core(cpu);
	int err;

	for (size_t i = 0; i < seen->nr; i++)
		if (seen->core[i] == core)
			return seen->err[i];
	err = route_try_cpu(probe, attr, cpu);
	if (seen->nr < ROUTE_MAX_CORE_KINDS) {
		seen->core[seen->nr] = core;
		seen->err[seen->nr++] = err;
	}
	return err;
}

/* @attr must work on every kind of core that has the counter at all. */
static int route_try(struct route *route, const struct probe *probe,
		     const struct perf_event_attr *attr)
{
	/* The module serves a shared counter on every CPU, not on its owners. */
	const struct pmu *pmu = route->shared ? pmu_find_type(attr->type) :
						route->spec->pmu;
	struct route_verdicts seen = {};

	number_list_free(&route->cpus);
	for (size_t i = 0; i < probe->cpus->nr; i++) {
		int cpu = probe->cpus->values[i], err;

		if (pmu && pmu->cpus.nr && !number_list_has(&pmu->cpus, cpu))
			continue;
		err = route_try_core(&seen, probe, attr, cpu);
		if (!err)
			number_list_add(&route->cpus, cpu);
		else if (err != -ENOENT)
			return err;
	}
	route->some_cpus = route->cpus.nr < probe->cpus->nr;
	route->opened = *attr;
	return route->cpus.nr ? 0 : -ENOENT;
}

static int route_try_pmi(struct route *route, const struct probe *probe)
{
	struct perf_event_attr attr = route->recorded;
	int err;

	attr_forbid_takeover(&attr);
	if (route->spec->precise_max)
		attr.precise_ip = 3;
	while ((err = route_try(route, probe, &attr)) &&
	       attr.precise_ip > route->recorded.precise_ip)
		attr.precise_ip--;
	if (err)
		return err;
	route->kind = ROUTE_PMI;
	route->recorded.precise_ip = attr.precise_ip;
	return 0;
}

/* The id of the source that @route needs, or 0 if the module's terms name it. */
static int route_get_source(struct route *route, u32 *id)
{
	bool owned = false;
	int err;

	*id = 0;
	if (spec_is_module(route->spec) || !source_is_needed(&route->recorded))
		return 0;
	err = source_obtain(&route->recorded, id, &owned);
	if (owned)
		route->own_source = *id;
	return err;
}

/* Note the command that would lift a refusal, if a permit is what is missing. */
static void route_suggest_permit(struct route *route, const struct probe *probe)
{
	struct perf_event_attr counter = spec_unwrap(&route->recorded);
	char *event;

	if (!source_get_permit(&counter) ||
	    (probe->user_only && !counter.exclude_kernel))
		return;
	/* A permit tells only these apart: u, k and uk. */
	counter.exclude_hv = 1;
	counter.exclude_host = 0;
	counter.exclude_guest = 0;
	event = spell_event(&counter);
	route->permit = xasprintf("softpmi source permit %s", event);
	free(event);
}

static int route_try_module(struct route *route, const struct probe *probe)
{
	struct perf_event_attr attr;
	u32 source;
	int err;

	if (!module_get_pmu())
		return ROUTE_NO_MODULE;
	err = route_get_source(route, &source);
	attr = attr_make_module(route->spec, &route->recorded, source);
	if (!err)
		err = route_try(route, probe, &attr);
	if (err == -EACCES)
		route_suggest_permit(route, probe);
	if (err)
		return err;
	/* Only while it is held does the next event find the counter taken. */
	route->fd = probe_open(probe, &attr, route->cpus.values[0], -1);
	if (route->fd < 0)
		return route->fd;
	route->kind = ROUTE_MODULE;
	route->recorded.sample_type = attr.sample_type;
	return 0;
}

static bool route_is_refusal(int err)
{
	return err == -EINVAL || err == -EOPNOTSUPP;
}

static int route_try_counting(struct route *route, const struct probe *probe)
{
	struct perf_event_attr attr = attr_make_counting(&route->recorded);
	int err = route_try(route, probe, &attr);

	route->unfiltered = route_is_refusal(err) && attr_clear_filters(&attr);
	return route->unfiltered ? route_try(route, probe, &attr) : err;
}

static int route_try_group(struct route *route, const struct probe *probe)
{
	const struct spec *spec = route->spec;
	int err;

	if (spec_is_trace(spec) || spec->attr.precise_ip)
		return -EOPNOTSUPP;
	route->recorded = spec_unwrap(&route->recorded);
	err = route_try_counting(route, probe);
	if (err)
		return err;
	route->kind = ROUTE_GROUP;
	route->timer = attr_make_timer(&route->recorded);
	/* What is counted in a mode that is not wanted must be seen to go. */
	if (route->unfiltered)
		attr_clear_filters(&route->timer);
	route->recorded.sample_type |= PERF_SAMPLE_PERIOD;
	return 0;
}

/* Why ordinary sampling failed with @err, for a counter that does count. */
static const char *route_blame_pmi(const struct route *route,
				   const struct probe *probe, int err)
{
	struct perf_event_attr attr = route->recorded;

	if (err == ROUTE_BAD_CLOCK)
		return "the counter may interrupt by NMI, which cannot read this clock";
	attr_forbid_takeover(&attr);
	if (attr_clear_filters(&attr) &&
	    !probe_try(probe, &attr, probe->cpus->values[0]))
		return "the counter cannot filter as asked";
	return "the counter cannot interrupt";
}

static const char *route_blame_module(int err)
{
	switch (err) {
	case ROUTE_NO_MODULE:
		return "softpmi.ko is not loaded";
	case -EACCES:
		return "softpmi.ko needs CAP_PERFMON or a permit";
	case ROUTE_NO_DEVICE:
		return "there is no " SOURCE_DEVICE " to define it with";
	case -ENOSPC:
		return "softpmi.ko has too many sources";
	}
	return "softpmi.ko refuses it";
}

static int route_explain_access(const struct route *route,
				enum route_kind failed,
				const struct probe *probe,
				struct problem *problem)
{
	if (failed == ROUTE_MODULE && route->permit) {
		problem_set(
			problem, 0,
			"no permission: softpmi.ko needs CAP_PERFMON or a permit");
		return problem_hint(problem, -EACCES, "have root run '%s'",
				    route->permit);
	}
	if (route->spec->attr.type == PERF_TYPE_TRACEPOINT) {
		problem_set(problem, 0, "no permission to record tracepoints");
		return probe_hint_paranoid(problem, -1);
	}
	if (route->unfiltered)
		problem_set(
			problem, 0,
			"no permission to count in the kernel, which this counter cannot leave out");
	else if (probe->user_only && !route->recorded.exclude_kernel)
		problem_set(problem, 0, "no permission to sample the kernel");
	else
		problem_set(problem, 0, "no permission to use this counter");
	if (route->unfiltered && route->permit)
		return problem_hint(problem, -EACCES, "have root run '%s'",
				    route->permit);
	return probe_hint_paranoid(problem, 1);
}

static int route_explain_clock(enum route_kind failed,
			       const struct probe *probe,
			       struct problem *problem)
{
	problem_set(
		problem, 0,
		"the %s route cannot use the clock %s: this event's PMU may run in an NMI, where that clock cannot be read",
		route_get_name(failed), clockid_get_name(probe->options.clock));
	return problem_hint(
		problem, ROUTE_BAD_CLOCK,
		"use -k monotonic, monotonic_raw or perf; the module route takes every clock");
}

static int route_explain_refusal(struct route *route, enum route_kind failed,
				 int err, const struct probe *probe,
				 struct problem *problem)
{
	const struct spec *spec = route->spec;

	if (spec->attr.precise_ip) {
		problem_set(problem, 0, "this event cannot be that precise");
		return problem_hint(problem, err,
				    "leave out the modifier 'p', or use 'P'");
	}
	if (spec_is_trace(spec) && failed != ROUTE_PMI) {
		problem_set(
			problem, 0,
			"the %s route is for counters, and this event writes its own samples",
			route_get_name(failed));
		return problem_hint(problem, err, "leave out --route");
	}
	if (failed == ROUTE_PMI && !spec_is_trace(spec) &&
	    !route_try_counting(route, probe)) {
		problem_set(problem, 0, "no pmi route: %s",
			    route_blame_pmi(route, probe, err));
		return problem_hint(
			problem, err,
			"leave out --route, to sample it by a timer");
	}
	problem_set(problem, 0, "%s refuses this event: %s",
		    failed == ROUTE_MODULE ? "softpmi.ko" : "the kernel",
		    strerror(-err));
	return problem_hint(
		problem, err,
		"check its terms and modifiers; 'softpmi list' shows the events that work");
}

static int route_explain_absence(const struct route *route,
				 enum route_kind failed,
				 struct problem *problem)
{
	const struct pmu *pmu = route->spec->pmu;

	problem_set(problem, 0, "%s no such counter",
		    pmu && pmu->cpus.nr ? "the CPUs to record have" :
					  "this machine has");
	if (route->shared && route->some_cpus && failed != ROUTE_MODULE)
		return problem_hint(
			problem, -ENOENT,
			"without softpmi.ko, only the CPUs in its PMU's cpumask file can read a shared counter; use -a");
	return problem_hint(problem, -ENOENT,
			    "'softpmi list' shows the events that work here");
}

/* Say why the route @failed did, with @err. */
static int route_explain(struct route *route, enum route_kind failed, int err,
			 const struct probe *probe, struct problem *problem)
{
	switch (err) {
	case -ENOENT:
		return route_explain_absence(route, failed, problem);
	case ROUTE_NO_DEVICE:
		return problem_set(problem, err, "%s", route_blame_module(err));
	case ROUTE_NO_MODULE:
		problem_set(problem, 0, "the softpmi module is not loaded");
		return problem_hint(problem, err,
				    "load it with " MODULE_LOAD_HINT
				    ", or leave out --route");
	case ROUTE_BAD_CLOCK:
		return route_explain_clock(failed, probe, problem);
	case -EACCES:
		return route_explain_access(route, failed, probe, problem);
	case -EBUSY:
	case -ENOSPC:
		problem_set(problem, 0, "no free counter");
		return problem_hint(
			problem, err,
			"record fewer events, stop other profilers, or use --route group, on which events take turns");
	case -EOVERFLOW:
		problem_set(problem, 0, "the call chain is too deep");
		return problem_hint(
			problem, err,
			"lower max-stack, or raise kernel.perf_event_max_stack");
	case -EINVAL:
	case -EOPNOTSUPP:
		return route_explain_refusal(route, failed, err, probe,
					     problem);
	}
	return problem_set(problem, err, "cannot open the event: %s",
			   strerror(-err));
}

static int route_take(struct route *route, enum route_kind kind,
		      const struct probe *probe, struct problem *problem)
{
	int err;

	if (kind == ROUTE_MODULE)
		err = route_try_module(route, probe);
	else if (kind == ROUTE_GROUP)
		err = route_try_group(route, probe);
	else
		err = route_try_pmi(route, probe);
	return err ? route_explain(route, kind, err, probe, problem) : 0;
}

/* Take the module route or else the group route, since @reason leaves no other. */
static int route_take_timer(struct route *route, const char *reason,
			    const struct probe *probe, struct problem *problem)
{
	int err = route_try_module(route, probe);

	if (!err) {
		snprintf(route->why, sizeof(route->why), "%s", reason);
		return 0;
	}
	/* A group would wait for ever for a counter that is pinned. */
	if (err == -EBUSY || (spec_is_module(route->spec) && !route->permit))
		return route_explain(route, ROUTE_MODULE, err, probe, problem);
	if (spec_is_module(route->spec))
		snprintf(route->why, sizeof(route->why), "%s",
			 route_blame_module(err));
	else
		snprintf(route->why, sizeof(route->why), "%s, and %s", reason,
			 route_blame_module(err));
	return route_take(route, ROUTE_GROUP, probe, problem);
}

static int route_search(struct route *route, const struct probe *probe,
			struct problem *problem)
{
	const struct spec *spec = route->spec;
	bool trace = spec_is_trace(spec);
	const char *reason;
	int err;

	if (spec_is_module(spec))
		return route_take_timer(route,
					"the event names the softpmi PMU",
					probe, problem);
	if (attr_is_core(&spec->attr) && module_is_forced())
		return route_take_timer(route, "takeover is forced", probe,
					problem);

	err = route_try_pmi(route, probe);
	if (!err && (trace || spec->attr.type == PERF_TYPE_SOFTWARE)) {
		snprintf(route->why, sizeof(route->why),
			 "the kernel samples this event itself");
		return 0;
	}
	if (!err && mute_detect(&route->recorded, &route->cpus) != MUTE_NEVER) {
		snprintf(route->why, sizeof(route->why),
			 "the counter can interrupt");
		return 0;
	}

	if (!err)
		reason = "the counter's interrupt never comes";
	else if (route->shared && err == -ENOENT)
		reason = "CPUs share the counter";
	else if (!trace && (route_is_refusal(err) || err == ROUTE_BAD_CLOCK))
		reason = route_blame_pmi(route, probe, err);
	else
		return route_explain(route, ROUTE_PMI, err, probe, problem);
	route->recorded.precise_ip = spec->attr.precise_ip;
	return route_take_timer(route, reason, probe, problem);
}

static char *route_name_user_only(const char *name)
{
	const char *mark = strrchr(name, '/') ?: strrchr(name, ':');
	bool has_modifiers = mark &&
			     !mark[1 + strspn(mark + 1, ":" MODIFIERS_LETTERS)];

	return xasprintf("%s%s", name, has_modifiers ? "u" : ":u");
}

static void route_init(struct route *route, const struct spec *spec,
		       const struct probe *probe)
{
	struct spec allowed = *spec;

	*route = (struct route){ .spec = spec, .fd = -1 };
	route->shared = spec_is_shared(spec);
	route->made_user_only = probe->user_only && !spec->has_levels;
	route->name = route->made_user_only ? route_name_user_only(spec->name) :
					      xstrdup(spec->name);
	allowed.attr.exclude_kernel |= route->made_user_only;
	allowed.attr.exclude_hv |= route->made_user_only;
	route->recorded = attr_make_sampling(&allowed, &probe->options);
}

static int route_refuse_task(struct problem *problem)
{
	problem_set(problem, 0,
		    "CPUs share this counter, so it cannot follow a task");
	return problem_hint(problem, -EOPNOTSUPP,
			    "use -a, to record the whole system");
}

int route_choose(struct route *route, const struct spec *spec,
		 enum route_kind wanted, const struct probe *probe,
		 struct problem *problem)
{
	route_init(route, spec, probe);
	if (route->shared && !probe->options.system_wide)
		return route_refuse_task(problem);
	if (!wanted)
		return route_search(route, probe, problem);
	if (spec_is_module(spec) && wanted != ROUTE_MODULE) {
		problem_set(problem, 0,
			    "this event is the module's, and has no %s route",
			    route_get_name(wanted));
		return problem_hint(
			problem, -EINVAL,
			"name the counter itself, as in '-e cycles'");
	}
	snprintf(route->why, sizeof(route->why), "--route asks for it");
	return route_take(route, wanted, probe, problem);
}

int route_join_leader(struct route *route, const struct spec *spec,
		      const struct route *leader, const struct probe *probe,
		      struct problem *problem)
{
	struct perf_event_attr *attr = &route->recorded;
	int err;

	route_init(route, spec, probe);
	if (route->shared && !probe->options.system_wide)
		return route_refuse_task(problem);
	attr->inherit = leader->recorded.inherit;
	err = route_try_counting(route, probe);
	if (err)
		return route_explain(route, ROUTE_GROUP, err, probe, problem);
	route->kind = ROUTE_GROUP;
	snprintf(route->why, sizeof(route->why),
		 "the modifier S has its leader read it");

	/* It has no more to show than its leader's samples hold. */
	attr->freq = 1;
	attr->sample_freq = leader->recorded.freq ?
				    leader->recorded.sample_freq :
				    ATTR_DEFAULT_FREQ;
	attr->sample_type = leader->recorded.sample_type | PERF_SAMPLE_PERIOD;
	attr->sample_type &= ~(u64)PERF_SAMPLE_RAW;
	attr->sample_regs_user = leader->recorded.sample_regs_user;
	attr->sample_stack_user = leader->recorded.sample_stack_user;
	return 0;
}
