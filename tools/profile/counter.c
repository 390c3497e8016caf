// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "profile/counter.h"
#include "softpmi.h"

/* More of the weight than this without a window distorts a profile. */
#define COUNTER_MAX_WINDOWLESS 0.25
/* Ratios pair events up, which is quadratic and of no use among so many. */
#define COUNTER_MAX_RATIO_EVENTS 64

enum counter_kind {
	COUNTER_OTHER,
	COUNTER_CYCLES,
	COUNTER_INSTRUCTIONS,
	COUNTER_CLOCK,
};

static bool counter_on_pmu(const struct perfdata_env *env, u32 type,
			   const char *name)
{
	for (size_t i = 0; i < env->nr_pmus; i++)
		if (env->pmus[i].type == type)
			return !strcmp(env->pmus[i].name, name);
	return false;
}

/* perf can record through the module too, and then writes no route. */
static bool counter_uses_module(const struct perfdata_env *env,
				const struct perfdata_event *event)
{
	return event->info.route == PERFDATA_ROUTE_MODULE ||
	       counter_on_pmu(env, event->attr.type, SOFTPMI_PMU_NAME);
}

/* Whether @name starts with @alias, as "alias:u" and "hw_alias,term/" do. */
static bool counter_is_called(const char *name, const char *alias)
{
	if (!strncmp(name, "hw_", 3))
		name += 3;
	return strcspn(name, ":,/") == strlen(alias) &&
	       !strncmp(name, alias, strlen(alias));
}

static enum counter_kind counter_kind_by_name(const char *name)
{
	static const struct {
		const char *alias;
		enum counter_kind kind;
	} aliases[] = {
		{ "cycles", COUNTER_CYCLES },
		{ "cpu-cycles", COUNTER_CYCLES },
		{ "cpu_cycles", COUNTER_CYCLES },
		{ "instructions", COUNTER_INSTRUCTIONS },
		{ "inst_retired", COUNTER_INSTRUCTIONS },
	};
	const char *slash = strchr(name, '/');

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (counter_is_called(name, aliases[i].alias) ||
		    (slash && counter_is_called(slash + 1, aliases[i].alias)))
			return aliases[i].kind;
	return COUNTER_OTHER;
}

static enum counter_kind counter_kind(const struct perfdata_env *env,
				      const struct perfdata_event *event)
{
	enum counter_kind kind = counter_kind_by_name(event->name);
	u32 type = event->attr.type, config = event->attr.config;

	if (kind != COUNTER_OTHER)
		return kind;
	if (counter_on_pmu(env, type, SOFTPMI_PMU_NAME))
		type = SOFTPMI_TERM_GET(&event->attr, source_type);
	if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
		return COUNTER_CYCLES;
	if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_INSTRUCTIONS)
		return COUNTER_INSTRUCTIONS;
	if (type == PERF_TYPE_HARDWARE)
		return config == PERF_COUNT_HW_BUS_CYCLES ||
				       config == PERF_COUNT_HW_REF_CPU_CYCLES ?
			       COUNTER_CLOCK :
			       COUNTER_OTHER;
	if (type == PERF_TYPE_SOFTWARE && config <= PERF_COUNT_SW_TASK_CLOCK)
		return COUNTER_CLOCK;
	return counter_on_pmu(env, type, "msr") ? COUNTER_CLOCK : COUNTER_OTHER;
}

/* A shared counter's rows are too loose to divide by, or to be divided. */
static bool counter_has_ratio(const struct perfdata_event *event)
{
	return !(event->info.flags & PERFDATA_EVENT_SIDEBAND) &&
	       !counter_is_shared(event) &&
	       !(event->attr.type == PERF_TYPE_SOFTWARE &&
		 event->attr.config == PERF_COUNT_SW_DUMMY);
}

/* On machines with two kinds of core, the top of config names the PMU. */
static u32 counter_core_pmu(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE ||
			       attr->type == PERF_TYPE_HW_CACHE ?
		       attr->config >> 32 :
		       0;
}

/* A ratio makes sense only between events that watch the same code. */
static bool counter_comparable(const struct perf_event_attr *a,
			       const struct perf_event_attr *b)
{
	return a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel &&
	       counter_core_pmu(a) == counter_core_pmu(b);
}

/* The first event like @event that is of @kind, or of any for COUNTER_OTHER. */
static const struct perfdata_event *
counter_partner(const struct perfdata_events *events,
		const struct perfdata_env *env,
		const struct perfdata_event *event, enum counter_kind kind)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct perfdata_event *other = events->event[i];

		if (counter_has_ratio(other) &&
		    counter_comparable(&event->attr, &other->attr) &&
		    (kind == COUNTER_OTHER || counter_kind(env, other) == kind))
			return other;
	}
	return NULL;
}

struct counter_ratio counter_ratio(const struct perfdata_events *events,
				   const struct perfdata_env *env,
				   const struct perfdata_event *event)
{
	const struct perfdata_event *instructions, *other;
	enum counter_kind kind = counter_kind(env, event);

	if (events->nr > COUNTER_MAX_RATIO_EVENTS || !counter_has_ratio(event))
		return (struct counter_ratio){};
	instructions =
		counter_partner(events, env, event, COUNTER_INSTRUCTIONS);

	if (kind == COUNTER_INSTRUCTIONS) {
		other = counter_partner(events, env, event, COUNTER_CYCLES);
		return (struct counter_ratio){ other ? "ipc" : NULL, "IPC",
					       event, other, 1 };
	}
	if (instructions && kind == COUNTER_CYCLES)
		return (struct counter_ratio){ "ipc", "IPC", instructions,
					       event, 1 };
	if (instructions && (strcasestr(event->name, "miss") ||
			     strcasestr(event->name, "refill")))
		return (struct counter_ratio){ "mpki", "MPKI", event,
					       instructions, 1000 };
	if (instructions)
		return (struct counter_ratio){ "pki", "PKI", event,
					       instructions, 1000 };
	other = counter_partner(events, env, event, COUNTER_OTHER);
	return (struct counter_ratio){ other != event ? "ratio" : NULL, "Ratio",
				       event, other, 1 };
}

bool counter_has_bursts(const struct perfdata_env *env,
			const struct perfdata_event *event)
{
	if (event->attr.freq)
		return false;
	return counter_uses_module(env, event) ||
	       event->info.route == PERFDATA_ROUTE_GROUP;
}

static bool counter_follows_time(const struct perfdata_env *env,
				 const struct perfdata_event *event)
{
	enum counter_kind kind = counter_kind(env, event);

	if (event->info.route != PERFDATA_ROUTE_UNKNOWN)
		return event->info.flags & PERFDATA_EVENT_FOLLOWS_TIME;
	return kind == COUNTER_CYCLES || kind == COUNTER_CLOCK;
}

/* perf's "{cpu-clock,event}:S", which is what the group route does. */
static bool counter_is_read_by_clock(const struct perfdata_events *events,
				     const struct perfdata_env *env,
				     const struct perfdata_event *event)
{
	const struct perfdata_event *leader = events->event[0];

	if (event->attr.sample_period || event->info.route)
		return false;
	if (event->leader < events->nr)
		leader = events->event[event->leader];
	return leader->attr.sample_type & PERF_SAMPLE_READ &&
	       counter_follows_time(env, leader);
}

struct counter_doubt counter_doubt(const struct perfdata_events *events,
				   const struct perfdata_env *env,
				   const struct perfdata_event *event,
				   double windowless)
{
	if (counter_follows_time(env, event) || counter_is_shared(event))
		return (struct counter_doubt){};
	if (event->info.route == PERFDATA_ROUTE_GROUP)
		return (struct counter_doubt){
			"the group route has no window",
			"load softpmi.ko and record again"
		};
	if (counter_is_read_by_clock(events, env, event))
		return (struct counter_doubt){
			"it was read at its leader's samples, with no window",
			"record it with softpmi.ko loaded"
		};
	if (counter_uses_module(env, event) &&
	    SOFTPMI_TERM_GET(&event->attr, nowindow))
		return (struct counter_doubt){ "it was sampled with no window",
					       "record it without nowindow" };
	if (event->info.flags & PERFDATA_EVENT_WINDOW_WEIGHT &&
	    windowless > COUNTER_MAX_WINDOWLESS)
		return (struct counter_doubt){
			"much of its weight was sampled with no window",
			"windows need high-resolution timers, and events frequent enough to fall in them"
		};
	return (struct counter_doubt){};
}
