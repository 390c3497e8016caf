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
/* Room for the hot addresses of a large program, in a megabyte. */
#define PROFILE_MEMO_SLOTS 32768
/* Intervals allow for the blur of calls this short, up to this part of a call. */
#define PROFILE_BLUR_CALL_NS (20 * NSEC_PER_USEC)
#define PROFILE_BLUR_MAX 0.025

const char *const profile_field_names[PROFILE_NR_FIELDS] = {
	[PROFILE_COMM] = "comm",     [PROFILE_DSO] = "dso",
	[PROFILE_SYMBOL] = "symbol", [PROFILE_SRCLINE] = "srcline",
	[PROFILE_PID] = "pid",	     [PROFILE_TID] = "tid",
	[PROFILE_CPU] = "cpu",
};

struct profile_burst {
	const struct perfdata_event *event;
	u32 tid, cpu;
	u64 ip, time;
	double weight;
};

/* The row that the last sample of this task at this address went to. */
struct profile_memo {
	u64 ip, task, context;
	struct profile_row *row;
};

struct profile_builder {
	struct profile *profile;
	struct replay *replay;
	bool by[PROFILE_NR_FIELDS];
	struct stack stack;
	struct profile_burst bursts[PROFILE_BURST_SLOTS];
	struct profile_memo memos[PROFILE_MEMO_SLOTS];

	/* The sample at hand. */
	const struct perfdata_record *record;
	struct profile_event *event;
	double earlier;
	u64 number;
	struct perfdata_record held;
	struct profile_memo *memo; /* of @held, until that is counted */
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
	if (field == PROFILE_SRCLINE)
		return key->srcline;
	return field == PROFILE_SYMBOL ? key->symbol : NULL;
}

s32 profile_key_number(const struct profile_key *key, enum profile_field field)
{
	if (field == PROFILE_PID)
		return key->pid;
	return field == PROFILE_TID ? key->tid : key->cpu;
}

/* The symbol is known last, so the least work is left to wait for it. */
u64 profile_hash(const struct profile_key *key)
{
	u64 hash =
		hash_mix((uintptr_t)key->comm, (u64)key->pid << 32 | key->tid);

	hash = hash_mix(hash + key->cpu + (uintptr_t)key->srcline,
			(uintptr_t)key->dso);
	return hash + (uintptr_t)key->symbol;
}

static bool profile_row_has_key(const void *item, const void *arg)
{
	const struct profile_key *a = &((const struct profile_row *)item)->key;
	const struct profile_key *b = arg;

	return a->symbol == b->symbol && a->dso == b->dso &&
	       a->comm == b->comm && a->pid == b->pid && a->tid == b->tid &&
	       a->cpu == b->cpu && a->srcline == b->srcline;
}

struct profile_row *profile_find_row(const struct hashmap *index,
				     const struct profile_key *key)
{
	return hashmap_match(index, profile_hash(key), profile_row_has_key,
			     key);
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

static bool profile_hides(const struct profile *profile,
			  const struct perfdata_event *event)
{
	return event->info.flags & PERFDATA_EVENT_SIDEBAND ||
	       (profile->event && strcmp(profile->event, event->name));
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

/* Count the sample in the row of @loc, and @line, unless it is already. */
static struct profile_row *profile_count(struct profile_builder *builder,
					 const struct location *loc,
					 const struct line *line)
{
	const struct perfdata_record *record = builder->record;
	const bool *by = builder->by;
	struct profile_key key = {
		.comm = by[PROFILE_COMM] ? builder->stack.comm : NULL,
		.dso = by[PROFILE_DSO] ? loc->dso : NULL,
		.symbol = by[PROFILE_SYMBOL] ? loc->symbol : NULL,
		.pid = by[PROFILE_PID] ? record->pid : 0,
		.tid = by[PROFILE_TID] ? record->tid : 0,
		.cpu = by[PROFILE_CPU] ? record->cpu : 0,
	};
	struct profile_row *row;

	if (by[PROFILE_SRCLINE])
		key.srcline = line ? line->text : location_unknown;
	row = profile_find_row(&builder->event->index, &key) ?:
		      profile_add_row(builder->event, &key, loc->dso_name);
	if (row->last != builder->number)
		tally_add(&row->tally, record->sample.period, builder->earlier);
	row->last = builder->number;
	return row;
}

static void profile_count_all(struct profile_builder *builder)
{
	const struct stack_frame *frames = builder->stack.frames;

	tally_add(&profile_count(builder, &frames->loc, frames->line)->self,
		  builder->record->sample.period, builder->earlier);
	for (size_t i = 1; i < builder->stack.nr; i++)
		profile_count(builder, &frames[i].loc, frames[i].line);
}

/* A C++ function may be named without its parameters. */
static bool profile_is_function(const struct profile_builder *builder, size_t i)
{
	const char *wanted = builder->profile->function;
	const char *name = builder->stack.frames[i].loc.symbol;
	size_t len = strlen(wanted);

	return !strncmp(name, wanted, len) && (!name[len] || name[len] == '(');
}

/* Either way the line is the call's. False if the function is not there. */
static bool profile_count_calls(struct profile_builder *builder, bool callers)
{
	const struct stack_frame *frames = builder->stack.frames;
	size_t nr = builder->stack.nr;
	bool found = false;

	for (size_t i = 0; i < nr; i++) {
		size_t other = callers ? i + 1 : i - 1;
		struct location own = frames[i].loc;

		if (!profile_is_function(builder, i))
			continue;
		found = true;
		own.symbol = callers ? "[no caller]" : "[self]";
		if (other >= nr)
			profile_count(builder, &own,
				      callers ? NULL : frames->line);
		else if (!profile_is_function(builder, other))
			profile_count(builder, &frames[other].loc,
				      frames[callers ? other : i].line);
	}
	return found;
}

/* Count the sample in the rows of its stack. False if it has none. */
static bool profile_count_stack(struct profile_builder *builder)
{
	const struct perfdata_record *record = builder->record;
	struct profile *profile = builder->profile;
	struct stack *stack = &builder->stack;

	stack_load(stack, record);
	builder->event->chained |= stack->nr > 1;
	if (profile->tree && !profile_hides(profile, record->event))
		calltree_add(profile->tree, stack, record);
	if (profile->view == PROFILE_SELF)
		profile_count(builder, &stack->frames->loc,
			      stack->frames->line);
	else if (profile->view == PROFILE_CHILDREN)
		profile_count_all(builder);
	else
		return profile_count_calls(builder,
					   profile->view == PROFILE_CALLERS);
	return true;
}

static struct profile_memo
profile_memo_of(const struct profile_builder *builder)
{
	const struct perfdata_record *record = builder->record;

	return (struct profile_memo){
		.ip = record->sample.ip,
		.task = (u64)record->pid << 32 | record->tid,
		.context = (u64)builder->stack.resolver->epoch << 32 |
			   record->event->index << 3 |
			   frame_of_sample(record).cpumode,
	};
}

/*
 * Finding a sample's name and row would be half the work of a flat profile, so
 * the answer is remembered. The memo is seldom in the CPU's cache: the sample is
 * held while it is fetched, until the next record has been read.
 */
static void profile_hold(struct profile_builder *builder)
{
	const struct perfdata_record *record = builder->record;
	struct profile_memo key = profile_memo_of(builder);
	u64 hash = hash_mix(key.ip, (key.task << 8) ^ (key.context << 40));
	struct perfdata_record *held = &builder->held;

	builder->memo = &builder->memos[hash % PROFILE_MEMO_SLOTS];
	__builtin_prefetch(builder->memo);
	memcpy(held, record, offsetof(struct perfdata_record, sample));
	held->sample.ip = record->sample.ip;
	held->sample.period = record->sample.period;
	builder->record = held;
}

static void profile_count_held(void *arg)
{
	struct profile_builder *builder = arg;
	struct profile_memo *memo = builder->memo, key;
	struct stack *stack = &builder->stack;

	if (!memo)
		return;
	builder->memo = NULL;
	key = profile_memo_of(builder);
	if (memo->row && memo->ip == key.ip && memo->task == key.task &&
	    memo->context == key.context) {
		tally_add(&memo->row->tally, builder->held.sample.period,
			  builder->earlier);
		return;
	}
	stack_load(stack, &builder->held);
	key.row = profile_count(builder, &stack->frames->loc,
				stack->frames->line);
	if (!stack->frames->loc.fleeting)
		*memo = key;
}

/* The weight that the tick of this sample has written before it. */
static double profile_join_burst(struct profile_builder *builder,
				 const struct perfdata_record *record)
{
	u64 hash = hash_mix(record->event->index,
			    (u64)record->tid << 32 | record->cpu);
	struct profile_burst *burst =
		&builder->bursts[hash % PROFILE_BURST_SLOTS];
	double earlier = 0;

	if (burst->event == record->event && burst->tid == record->tid &&
	    burst->cpu == record->cpu && burst->ip == record->sample.ip &&
	    record->time - burst->time <= PROFILE_BURST_GAP_NS)
		earlier = burst->weight;
	*burst = (struct profile_burst){
		.event = record->event,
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

	profile_count_held(builder);
	if (record->event->index >= profile->nr_events)
		profile_add_events(profile, builder->replay->reader);
	event = &profile->events[record->event->index];
	builder->record = record;
	builder->event = event;
	builder->number++;
	builder->earlier = event->bursts ? profile_join_burst(builder, record) :
					   0;
	event->whole += weight;
	if (!builder->stack.chains && !builder->by[PROFILE_CPU])
		profile_hold(builder);
	else if (!profile_count_stack(builder))
		return;
	tally_add(&event->tally, weight, builder->earlier);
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

int profile_compare_keys(const struct profile_key *a,
			 const struct profile_key *b)
{
	int order = strcmp(a->comm ?: "", b->comm ?: "");

	order = order ?: strcmp(a->dso ?: "", b->dso ?: "");
	order = order ?: strcmp(a->symbol ?: "", b->symbol ?: "");
	order = order ?: strcmp(a->srcline ?: "", b->srcline ?: "");
	order = order ?: profile_compare_numbers(a->pid, b->pid);
	order = order ?: profile_compare_numbers(a->tid, b->tid);
	return order ?: profile_compare_numbers(a->cpu, b->cpu);
}

/* Ties go by name, so that a report is the same on any machine. */
static int profile_compare_rows(const void *left, const void *right)
{
	const struct profile_row *a = *(struct profile_row *const *)left;
	const struct profile_row *b = *(struct profile_row *const *)right;

	return profile_compare_numbers(b->tally.weight, a->tally.weight) ?:
		       profile_compare_keys(&a->key, &b->key);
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

bool profile_needs_lines(const struct profile *profile)
{
	for (size_t i = 0; i < profile->sort.nr; i++)
		if (profile->sort.fields[i] == PROFILE_SRCLINE)
			return true;
	return profile->inlined;
}

/* Gather no more of each sample than is needed, to keep a flat profile quick. */
static void profile_start(struct profile_builder *builder)
{
	const struct profile *profile = builder->profile;
	bool by_line = profile->tree && profile->tree->by_line;
	struct replay *replay = builder->replay;
	struct stack *stack = &builder->stack;

	for (size_t i = 0; i < profile->sort.nr; i++)
		builder->by[profile->sort.fields[i]] = true;
	replay->before_change = profile_count_held;
	replay->before_change_arg = builder;
	stack->resolver = &replay->resolver;
	stack->chains = profile->view != PROFILE_SELF || profile->tree;
	stack->symbols = builder->by[PROFILE_SYMBOL] || profile->function ||
			 profile->tree;
	stack->inlined = profile->inlined || by_line;
	if (profile_needs_lines(profile) || by_line) {
		replay->lines = lines_new(replay->resolver.namer);
		replay->lines_optional = !profile_needs_lines(profile);
		stack->lines = replay->lines;
	}
	if (!stack->chains)
		perfdata_reader_drop_stacks(replay->reader);
}

int profile_build(struct profile *profile, struct replay *replay)
{
	struct profile_builder *builder = xcalloc(1, sizeof(*builder));
	const struct perfdata_record *record;
	int ret;

	builder->profile = profile;
	builder->replay = replay;
	profile_start(builder);
	while ((ret = replay_next(replay, &record)) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			profile_add_sample(builder, record);
		if (profile->timeline)
			timeline_note(profile->timeline, record,
				      location_is_idle(record));
	}
	profile_count_held(builder);
	replay->before_change = NULL;
	stack_clear(&builder->stack);
	free(builder);
	if (!ret && profile->timeline)
		ret = timeline_finish(profile->timeline, replay->filter.first);

	profile_add_events(profile, replay->reader);
	for (size_t i = 0; i < profile->nr_events; i++) {
		struct profile_event *event = &profile->events[i];

		event->hidden = profile_hides(profile, event->event);
		profile_finish_event(event, replay);
	}
	profile->env = perfdata_reader_env(replay->reader);
	profile->lost = replay_lost(replay);
	profile->partial = filter_is_set(&replay->opts.filter);
	profile->damaged = perfdata_reader_damaged(replay->reader);
	return ret;
}

const struct profile_event *profile_next_shown(const struct profile *profile,
					       size_t index)
{
	for (; index < profile->nr_events; index++)
		if (!profile->events[index].hidden)
			return &profile->events[index];
	return NULL;
}

const struct profile_event *profile_find_event(const struct profile *profile,
					       const char *name)
{
	profile_for_each_shown(profile, event)
		if (!strcmp(event->event->name, name))
			return event;
	return NULL;
}

/*
 * A window is charged to the code at its end, so on average the last half
 * window of each call goes to whatever runs next. More samples do not cure that.
 * So a row may have lost a part of its own weight, or gained a part of the rest.
 */
struct share profile_share(const struct profile_event *event,
			   const struct tally *tally)
{
	struct share share = tally_share(tally, &event->tally);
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
	row = profile_find_row(&event->index, &row->key);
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
