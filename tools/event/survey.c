// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "event/generic.h"
#include "event/survey.h"
#include "util/alloc.h"

static void survey_generic(survey_fn *fn, void *arg, const char *kind, u32 type)
{
	struct generic_event event;
	unsigned int cursor = 0;

	while (generic_next(&cursor, &event))
		if (event.type == type && strcmp(event.name, "dummy"))
			fn(arg, kind, event.name);
}

void survey_for_each(survey_fn *fn, void *arg)
{
	survey_generic(fn, arg, "hw", PERF_TYPE_HARDWARE);
	survey_generic(fn, arg, "cache", PERF_TYPE_HW_CACHE);
	survey_generic(fn, arg, "sw", PERF_TYPE_SOFTWARE);
	pmu_for_each(pmu) {
		for (char **alias = pmu->aliases; *alias; alias++) {
			char *name = xasprintf("%s/%s/", pmu->name, *alias);

			fn(arg, "pmu", name);
			free(name);
		}
	}
}

int survey_choose(struct route *route, const struct spec *spec,
		  enum route_kind wanted, const struct probe *probe,
		  struct problem *problem)
{
	struct probe own = *probe;

	*route = (struct route){ .fd = -1 };
	own.options.system_wide = spec_is_shared(spec);
	if (own.options.system_wide && probe_init(&own, problem))
		return -EACCES;
	return route_choose(route, spec, wanted, &own, problem);
}
