// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "event/source.h"
#include "event/spec.h"
#include "util/alloc.h"

struct spec *spec_list_add(struct spec_list *list)
{
	if (list->nr == SPEC_MAX_EVENTS)
		return NULL;
	list->specs = xgrow(list->specs, &list->cap, list->nr + 1,
			    sizeof(*list->specs));
	list->specs[list->nr] = (struct spec){
		.attr.size = sizeof(struct perf_event_attr),
		.scale = 1,
	};
	return &list->specs[list->nr++];
}

void spec_list_truncate(struct spec_list *list, size_t nr)
{
	while (list->nr > nr)
		free(list->specs[--list->nr].name);
}

void spec_list_free(struct spec_list *list)
{
	spec_list_truncate(list, 0);
	free(list->specs);
	*list = (struct spec_list){};
}

static bool spec_type_is(u32 type, const char *pmu_name)
{
	const struct pmu *pmu = pmu_find(pmu_name);

	return pmu && pmu->type == type;
}

bool spec_is_module(const struct spec *spec)
{
	return spec_type_is(spec->attr.type, SOFTPMI_PMU_NAME);
}

struct perf_event_attr spec_unwrap(const struct perf_event_attr *attr)
{
	struct perf_event_attr counter = *attr;
	u32 id = SOFTPMI_TERM_GET(attr, source);
	struct source source;

	if (!spec_type_is(attr->type, SOFTPMI_PMU_NAME))
		return counter;
	if (!id) {
		counter.type = SOFTPMI_TERM_GET(attr, source_type);
		counter.config1 = 0;
		counter.config2 = 0;
	} else if (source_find_id(&source, id)) {
		source_apply(&source, &counter);
	}
	return counter;
}

bool spec_is_shared(const struct spec *spec)
{
	const struct pmu *pmu = pmu_find_type(spec_unwrap(&spec->attr).type);

	return pmu && pmu->shared;
}

bool spec_is_trace(const struct spec *spec)
{
	u32 type = spec->attr.type;

	return type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT ||
	       spec_type_is(type, "kprobe") || spec_type_is(type, "uprobe");
}

bool spec_follows_time(const struct spec *spec)
{
	const struct perf_event_attr counter = spec_unwrap(&spec->attr);
	/* The upper half of a generic event's config names a kind of core. */
	u32 type = counter.type, config = counter.config;

	if (type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_CPU_CYCLES ||
		       config == PERF_COUNT_HW_BUS_CYCLES ||
		       config == PERF_COUNT_HW_REF_CPU_CYCLES;
	if (type == PERF_TYPE_SOFTWARE)
		return config == PERF_COUNT_SW_CPU_CLOCK ||
		       config == PERF_COUNT_SW_TASK_CLOCK;
	return spec_type_is(type, "msr");
}
