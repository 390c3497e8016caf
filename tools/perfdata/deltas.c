// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/deltas.h"
#include "util/alloc.h"

struct deltas_baseline {
	u64 id;
	u32 tid;
	u64 value;
	u64 lost; /* samples that the group had lost by then */
	u64 when;
};

static u64 deltas_when(const struct hashmap *map, u64 key)
{
	const struct hashmap_slot *slot = hashmap_find(map, key, NULL, NULL);

	return slot ? slot->value : 0;
}

static void deltas_stamp(struct perfdata_deltas *deltas, struct hashmap *map,
			 u64 key)
{
	struct hashmap_slot *slot = hashmap_find(map, key, NULL, NULL);

	if (slot)
		slot->value = ++deltas->now;
	else
		hashmap_add_number(map, key, ++deltas->now);
}

void perfdata_deltas_note(struct perfdata_deltas *deltas,
			  const struct perfdata_record *record)
{
	if (record->type == PERF_RECORD_LOST)
		deltas_stamp(deltas, &deltas->losses, record->lost.id);
	else if (record->type == PERF_RECORD_FORK &&
		 (deltas->baselines.nr || deltas->losses.nr))
		deltas_stamp(deltas, &deltas->births, record->task.tid);
}

static bool deltas_same(const void *item, const void *arg)
{
	const struct deltas_baseline *a = item, *b = arg;

	return a->id == b->id && a->tid == b->tid;
}

/* An inherited group reports each thread's own counts, all under one id. */
static struct deltas_baseline *deltas_baseline(struct perfdata_deltas *deltas,
					       u64 id, u32 tid)
{
	struct deltas_baseline key = { .id = id, .tid = tid }, *baseline;
	u64 hash = hash_mix(hash_mix(0, id), tid);
	u64 birth = tid == PERFDATA_NONE ? 0 :
					   deltas_when(&deltas->births, tid);

	baseline = hashmap_match(&deltas->baselines, hash, deltas_same, &key);
	if (!baseline) {
		baseline = xmalloc(sizeof(*baseline));
		*baseline = key;
		hashmap_add(&deltas->baselines, hash, baseline);
	}
	if (birth > baseline->when) {
		baseline->value = 0;
		baseline->when = birth;
	}
	return baseline;
}

u64 perfdata_deltas_take(struct perfdata_deltas *deltas,
			 const struct perfdata_record *record,
			 const struct perf_event_attr *attr, u64 i, bool *gap)
{
	struct perfdata_value member =
		perfdata_read_value(&record->sample.read, i);
	struct perfdata_value leader =
		perfdata_read_value(&record->sample.read, 0);
	struct deltas_baseline *baseline;
	u64 change;

	baseline = deltas_baseline(deltas, member.id,
				   attr->inherit ? record->tid : PERFDATA_NONE);
	/* The threads of an inherited group share one count of lost samples. */
	*gap = deltas_when(&deltas->losses, leader.id) > baseline->when ||
	       (!attr->inherit && leader.lost != baseline->lost);
	/* A count that went back was reset, or is that of a task born unseen. */
	change = member.value < baseline->value ?
			 member.value :
			 member.value - baseline->value;
	baseline->value = member.value;
	baseline->lost = leader.lost;
	baseline->when = ++deltas->now;
	return change;
}

void perfdata_deltas_free(struct perfdata_deltas *deltas)
{
	hashmap_for_each(&deltas->baselines, slot)
		free(hashmap_ptr(slot));
	hashmap_clear(&deltas->baselines);
	hashmap_clear(&deltas->births);
	hashmap_clear(&deltas->losses);
}
