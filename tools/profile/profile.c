// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "util/alloc.h"

/* Equal samples that follow each other this closely come from one tick. */
#define PROFILE_BURST_GAP_NS (50 * NSEC_PER_USEC)
/* Ticks overlap only across CPUs, so a few slots hold all that are under way. */
#define PROFILE_BURST_SLOTS 1024
/* Intervals allow for the blur of calls this short, up to this part of a call. */
#define PROFILE_BLUR_CALL_NS (20 * NSEC_PER_USEC)
#define PROFILE_BLUR_MAX 0.025

const char *const profile_field_names[PROFILE_NR_FIELDS] = {
	[PROFILE_COMM] = "comm",     [PROFILE_DSO] = "dso",
	[PROFILE_SYMBOL] = "symbol", [PROFILE_PID] = "pid",
	[PROFILE_TID] = "tid",	     [PROFILE_CPU] = "cpu",
};

struct profile_burst {
	const struct profile_row *row;
	u32 tid, cpu;
	u64 ip, time;
	double weight;
};

struct profile_builder {
	struct profile *profile;
	struct replay *replay;
	bool by[PROFILE_NR_FIELDS];
	struct profile_burst bursts[PROFILE_BURST_SLOTS];
};

/* perf takes any prefix of a key, and "sym" is the common one. */
static int profile_find_field(const char *name, size_t len)
{
	for (int field = 0; len >= 3 && field < PROFILE_NR_FIELDS; field++)
		if (!strncmp(profile_field_names[field], name, len))
			return field;
	return -EINVAL;
}

int profile_parse_sort(struct profile_sort *sort, const char *str)
{
	bool seen[PROFILE_NR_FIELDS] = {};

	sort->nr = 0;
	do {
		size_t len = strcspn(str, ",");
		int field = profile_find_field(str, len);

		if (field < 0)
			return field;
		if (!seen[field])
			sort->fields[sort->nr++] = field;
		seen[field] = true;
		str += len;
	} while (*str++);
	return 0;
}

const char *profile_key_text(const struct profile_key *key,
			     enum profile_field field)
{
	if (field == PROFILE_COMM)
		return key->comm;
	if (field == PROFILE_DSO)
		return key->dso;
	return field == PROFILE_SYMBOL ? key->symbol : NULL;
}

s32 profile_key_number(const struct profile_key *key, enum profile_field field)
{
	if (field == PROFILE_PID)
		return key->pid;
	return field == PROFILE_TID ? key->tid : key->cpu;
}

/* The symbol is known last, so the least work is left to wait for it. */
static u64 profile_hash(const struct profile_key *key)
{
	u64 hash =
		hash_mix((uintptr_t)key->comm, (u64)key->pid << 32 | key->tid);

	hash = hash_mix(hash + key->cpu, (uintptr_t)key->dso);
	return hash + (uintptr_t)key->symbol;
}

static bool profile_row_has_key(const void *item, const void *arg)
{
	const struct profile_key *a = &((const struct profile_row *)item)->key;
	const struct profile_key *b = arg;

	return a->symbol == b->symbol && a->dso == b->dso &&
	       a->comm == b->comm && a->pid == b->pid && a->tid == b->tid &&
	       a->cpu == b->cpu;
}

static struct profile_row *profile_find_row(const struct profile_event *event,
					    const struct profile_key *key)
{
	return hashmap_match(&event->index, profile_hash(key),
			     profile_row_has_key, key);
}

static struct profile_row *profile_add_row(struct profile_event *event,
					   const struct profile_key *key,
					   const char *dso_name)
{
	struct profile_row *row = xcalloc(1, sizeof(*row));

	row->key = *key;
	row->dso_name = dso_name;
	hashmap_add(&event->index, profile_hash(key), row);
	event->rows = xgrow(event->rows, &event->cap_rows, event->nr_rows + 1,
			    sizeof(row));
	event->rows[event->nr_rows++] = row;
	return row;
}

/* A stream may bring new events at any point. */
static void profile_add_events(struct profile *profile,
			       const struct perfdata_reader *reader)
{
	const struct perfdata_events *events = perfdata_reader_events(reader);

	profile->events = xgrow(profile->events, &profile->cap_events,
				events->nr, sizeof(*profile->events));
	for (size_t i = profile->nr_events; i < events->nr; i++)
		profile->events[i] = (struct profile_event){
			.event = events->event[i],
			.bursts = counter_has_bursts(
				perfdata_reader_env(reader), events->event[i]),
		};
	profile->nr_events = events->nr;
}

static struct profile_row *profile_row_of(struct profile_builder *builder,
					  struct profile_event *event,
					  const struct perfdata_record *record)
{
	struct resolver *resolver = &builder->replay->resolver;
	struct task *task =
		tasks_get(&resolver->tasks, record->pid, record->tid);
	struct frame frame = frame_of_sample(record);
	const bool *by = builder->by;
	const char *comm = task->comm;
	struct location loc = {};
	struct profile_key key;

	if (location_is_idle(record)) {
		loc = location_idle;
		comm = loc.symbol;
	} else if (by[PROFILE_DSO] || by[PROFILE_SYMBOL]) {
		resolver_locate(resolver, task, record->time, &frame,
				by[PROFILE_SYMBOL], &loc);
	}
	key = (struct profile_key){
		.comm = by[PROFILE_COMM] ? comm : NULL,
		.dso = by[PROFILE_DSO] ? loc.dso : NULL,
		.symbol = by[PROFILE_SYMBOL] ? loc.symbol : NULL,
		.pid = by[PROFILE_PID] ? record->pid : 0,
		.tid = by[PROFILE_TID] ? record->tid : 0,
		.cpu = by[PROFILE_CPU] ? record->cpu : 0,
	};
	return profile_find_row(event, &key) ?:
		       profile_add_row(event, &key, loc.dso_name);
}

/* The weight that the tick of this sample has written before it. */
static double profile_join_burst(struct profile_builder *builder,
				 const struct profile_row *row,
				 const struct perfdata_record *record)
{
	u64 hash = hash_mix(record->event->index,
			    (u64)record->tid << 32 | record->cpu);
	struct profile_burst *burst =
		&builder->bursts[hash % PROFILE_BURST_SLOTS];
	double earlier = 0;

	if (burst->row == row && burst->tid == record->tid &&
	    burst->cpu == record->cpu && burst->ip == record->sample.ip &&
	    record->time - burst->time <= PROFILE_BURST_GAP_NS)
		earlier = burst->weight;
	*burst = (struct profile_burst){
		.row = row,
		.tid = record->tid,
		.cpu = record->cpu,
		.ip = record->sample.ip,
		.time = record->time,
		.weight = earlier + record->sample.period,
	};
	return earlier;
}

static void profile_add_sample(struct profile_builder *builder,
			       const struct perfdata_record *record)
{
	struct profile *profile = builder->profile;
	u64 weight = record->sample.period;
	struct profile_event *event;
	struct profile_row *row;
	double earlier;

	if (record->event->index >= profile->nr_events)
		profile_add_events(profile, builder->replay->reader);
	event = &profile->events[record->event->index];
	row = profile_row_of(builder, event, record);
	earlier = event->bursts ? profile_join_burst(builder, row, record) : 0;
	tally_add(&row->tally, weight, earlier);
	tally_add(&event->tally, weight, earlier);
	if (location_is_idle(record))
		event->idle += weight;
	if (!record->sample.weight)
		event->windowless += weight;
	else if (record->event->info.flags & PERFDATA_EVENT_WINDOW_WEIGHT)
		event->window_sum += (double)weight * record->sample.weight;
}

static int profile_compare_numbers(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Ties go by name, so that a report is the same on any machine. */
static int profile_compare_rows(const void *left, const void *right)
{
	const struct profile_row *a = *(struct profile_row *const *)left;
	const struct profile_row *b = *(struct profile_row *const *)right;
	int order;

	order = profile_compare_numbers(b->tally.weight, a->tally.weight);
	order = order ?: strcmp(a->key.comm ?: "", b->key.comm ?: "");
	order = order ?: strcmp(a->key.dso ?: "", b->key.dso ?: "");
	order = order ?: strcmp(a->key.symbol ?: "", b->key.symbol ?: "");
	order = order ?: profile_compare_numbers(a->key.pid, b->key.pid);
	order = order ?: profile_compare_numbers(a->key.tid, b->key.tid);
	return order ?: profile_compare_numbers(a->key.cpu, b->key.cpu);
}

static void profile_finish_event(struct profile_event *event,
				 const struct replay *replay)
{
	const struct perfdata_events *events =
		perfdata_reader_events(replay->reader);
	const struct perfdata_env *env = perfdata_reader_env(replay->reader);

	event->throttled = replay_throttled(replay, event->event);
	if (!event->nr_rows)
		return;
	qsort(event->rows, event->nr_rows, sizeof(*event->rows),
	      profile_compare_rows);
	event->ratio = counter_ratio(events, env, event->event);
	event->doubt =
		counter_doubt(events, env, event->event,
			      event->windowless / (event->tally.weight ?: 1));
}

int profile_build(struct profile *profile, struct replay *replay)
{
	struct profile_builder *builder = xcalloc(1, sizeof(*builder));
	const struct perfdata_record *record;
	int ret;

	builder->profile = profile;
	builder->replay = replay;
	perfdata_reader_drop_stacks(replay->reader);
	for (size_t i = 0; i < profile->sort.nr; i++)
		builder->by[profile->sort.fields[i]] = true;
	while ((ret = replay_next(replay, &record)) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			profile_add_sample(builder, record);
		if (profile->timeline)
			timeline_note(profile->timeline, record,
				      location_is_idle(record));
	}
	free(builder);
	if (!ret && profile->timeline)
		ret = timeline_finish(profile->timeline, replay->filter.first);

	profile_add_events(profile, replay->reader);
	for (size_t i = 0; i < profile->nr_events; i++)
		profile_finish_event(&profile->events[i], replay);
	profile->lost = replay_lost(replay);
	profile->partial = filter_is_set(&replay->opts.filter);
	profile->damaged = perfdata_reader_damaged(replay->reader);
	return ret;
}

/*
 * A window is charged to the code at its end, so on average the last half
 * window of each call goes to whatever runs next. More samples do not cure that.
 * So a row may have lost a part of its own weight, or gained a part of the rest.
 */
struct share profile_share(const struct profile_event *event,
			   const struct profile_row *row)
{
	struct share share = tally_share(&row->tally, &event->tally);
	double window = event->window_sum / (event->tally.weight ?: 1);
	double blur = fmin(window / 2 / PROFILE_BLUR_CALL_NS, PROFILE_BLUR_MAX);

	share.low = fmax(share.low - blur * (1 - share.value), 0);
	share.high = fmin(share.high + blur * share.value, 1);
	return share;
}

static struct tally profile_tally_like(const struct profile_event *event,
				       const struct profile_row *row)
{
	if (!row)
		return event->tally;
	row = profile_find_row(event, &row->key);
	return row ? row->tally : (struct tally){};
}

struct profile_ratio profile_ratio(const struct profile *profile,
				   const struct profile_event *event,
				   const struct profile_row *row)
{
	const struct counter_ratio *ratio = &event->ratio;
	struct tally top, bottom;

	top = profile_tally_like(&profile->events[ratio->numerator->index],
				 row);
	bottom = profile_tally_like(&profile->events[ratio->denominator->index],
				    row);
	return (struct profile_ratio){
		.value = bottom.weight ?
				 ratio->factor * top.weight / bottom.weight :
				 NAN,
		.samples = top.samples < bottom.samples ? top.samples :
							  bottom.samples,
	};
}

void profile_clear(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_events; i++) {
		struct profile_event *event = &profile->events[i];

		for (size_t row = 0; row < event->nr_rows; row++)
			free(event->rows[row]);
		free(event->rows);
		hashmap_clear(&event->index);
	}
	free(profile->events);
}
