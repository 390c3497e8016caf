// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "record/deltas.h"
#include "util/alloc.h"

/* Past this many samples for one tick, one stands for them all. */
#define DELTAS_MAX_BURST 64
#define DELTAS_MIN_SWEEP 256

/*
 * The kernel keeps a value for each copy of an inherited group, under one id.
 * The stream id names the copy, so a pid that is used again starts afresh.
 */
struct deltas_baseline {
	u32 tid, gaps;
	u64 time;
	struct deltas_member {
		u64 value;
		u64 carry; /* counted, but short of a fixed period */
	} members[];
};

void deltas_init(struct deltas *deltas, const struct plan *plan,
		 struct stream *stream)
{
	*deltas = (struct deltas){
		.plan = plan,
		.stream = stream,
		.weights = xcalloc(plan->nr_routes, sizeof(*deltas->weights)),
	};
}

void deltas_free(struct deltas *deltas)
{
	hashmap_for_each(&deltas->baselines, slot)
		free(hashmap_ptr(slot));
	hashmap_clear(&deltas->baselines);
	hashmap_clear(&deltas->exited);
	hashmap_clear(&deltas->drained);
	free(deltas->weights);
}

static struct deltas_baseline *
deltas_get_baseline(struct deltas *deltas, const struct plan_group *group,
		    u64 stream_id)
{
	struct deltas_baseline *base =
		hashmap_get(&deltas->baselines, stream_id);

	if (!base) {
		base = xcalloc(1, sizeof(*base) +
					  group->nr * sizeof(*base->members));
		hashmap_add(&deltas->baselines, stream_id, base);
	}
	return base;
}

static bool deltas_is_excluded(const struct perf_event_attr *attr,
			       const struct perfdata_record *sample)
{
	if (attr->exclude_idle && !sample->tid)
		return true;
	switch (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_USER:
		return attr->exclude_user;
	case PERF_RECORD_MISC_KERNEL:
		return attr->exclude_kernel;
	}
	return false;
}

static void deltas_write(struct deltas *deltas, const struct route *route,
			 const struct perfdata_record *from, u64 weight)
{
	size_t index = plan_get_index(deltas->plan, route);
	struct perfdata_record sample = *from;

	sample.sample.period = weight;
	deltas->weights[index] += weight;
	stream_write_record(deltas->stream, deltas->stream->events.event[index],
			    &sample);
}

/* One sample for each whole period, as an interrupt would have given. */
static void deltas_write_periods(struct deltas *deltas,
				 const struct route *route,
				 const struct perfdata_record *sample,
				 u64 *carry)
{
	u64 period = route->recorded.sample_period, nr = *carry / period;

	*carry %= period;
	if (nr > DELTAS_MAX_BURST) {
		period *= nr;
		nr = 1;
	}
	while (nr--)
		deltas_write(deltas, route, sample, period);
}

static void deltas_charge(struct deltas *deltas, const struct route *route,
			  const struct perfdata_record *sample, u64 change,
			  u64 *carry)
{
	/* A leader with a fixed period has been sampled by that already. */
	if (route->kind == ROUTE_PMI && !route->recorded.freq) {
		deltas_write(deltas, route, sample, sample->sample.period);
		return;
	}
	if (!change || deltas_is_excluded(&route->recorded, sample))
		return;
	if (route->recorded.freq) {
		deltas_write(deltas, route, sample, change);
		return;
	}
	*carry += change;
	deltas_write_periods(deltas, route, sample, carry);
}

/* A ring's loss may have been another group's. The reader's count tells. */
static bool deltas_follows_gap(const struct deltas_baseline *base,
			       size_t reader,
			       const struct perfdata_sample *sample, u32 gaps)
{
	u64 change = perfdata_read_value(&sample->read, reader).value -
		     base->members[reader].value;

	return gaps != base->gaps &&
	       change > sample->period + sample->period / 2;
}

void deltas_add_sample(struct deltas *deltas, const struct plan_group *group,
		       const struct perfdata_record *sample, u32 gaps)
{
	const struct perfdata_read *read = &sample->sample.read;
	struct deltas_baseline *base;
	bool skip;

	/* A group comes apart while its task exits or its CPU goes. */
	if (read->nr != group->nr)
		return;
	base = deltas_get_baseline(deltas, group, sample->stream_id);
	skip = deltas_follows_gap(base, group->reader, &sample->sample, gaps);
	base->tid = sample->tid;
	base->time = sample->time;
	base->gaps = gaps;

	for (size_t i = 0; i < group->nr; i++) {
		const struct route *route = group->counters[i].route;
		struct deltas_member *member = &base->members[i];
		u64 value = perfdata_read_value(read, i).value;

		if (route && !skip && value >= member->value)
			deltas_charge(deltas, route, sample,
				      value - member->value, &member->carry);
		member->value = value;
	}
}

void deltas_note_exit(struct deltas *deltas, u32 tid, u64 time)
{
	/* The groups of a whole CPU outlive any task. */
	if (deltas->plan->probe.options.system_wide || !deltas->baselines.nr ||
	    !time)
		return;
	hashmap_remove(&deltas->exited, tid);
	hashmap_add_number(&deltas->exited, tid, time);
}

static void deltas_sweep(struct deltas *deltas)
{
	struct hashmap kept = {};

	hashmap_for_each(&deltas->baselines, slot) {
		struct deltas_baseline *base = hashmap_ptr(slot);
		const struct hashmap_slot *end =
			hashmap_find(&deltas->drained, base->tid, NULL, NULL);

		if (end && base->time <= end->value)
			free(base);
		else
			hashmap_add(&kept, slot->key, base);
	}
	hashmap_clear(&deltas->baselines);
	hashmap_clear(&deltas->drained);
	deltas->baselines = kept;
}

void deltas_end_round(struct deltas *deltas)
{
	if (deltas->drained.nr)
		deltas_sweep(deltas);
	if (deltas->exited.nr >= DELTAS_MIN_SWEEP) {
		deltas->drained = deltas->exited;
		deltas->exited = (struct hashmap){};
	}
}
