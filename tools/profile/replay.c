// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/replay.h"
#include "util/alloc.h"
#include "util/term.h"

#define REPLAY_PROGRESS_RECORDS 1024

struct replay *replay_open(const struct replay_opts *opts)
{
	struct perfdata_reader *reader = perfdata_reader_open(opts->input);
	struct replay *replay;
	struct stat st;

	if (!reader)
		return NULL;
	replay = xcalloc(1, sizeof(*replay));
	replay->opts = *opts;
	replay->reader = reader;
	replay->filter.opts = &replay->opts.filter;
	replay->filter.resolver = &replay->resolver;
	if (strcmp(opts->input, "-") && !stat(opts->input, &st) &&
	    S_ISREG(st.st_mode))
		replay->opts.namer.written = st.st_mtim;
	resolver_init(&replay->resolver, &replay->opts.namer, reader);
	return replay;
}

static void replay_count_throttle(struct replay *replay,
				  const struct perfdata_record *record)
{
	const struct perfdata_event *event;
	struct hashmap_slot *slot;

	event = perfdata_events_find(perfdata_reader_events(replay->reader),
				     record->throttle.id) ?:
			record->event;
	slot = hashmap_find(&replay->throttles, event->index, NULL, NULL);
	if (slot)
		slot->value++;
	else
		hashmap_add_number(&replay->throttles, event->index, 1);
}

static void replay_note(struct replay *replay,
			const struct perfdata_record *record)
{
	if (record->type == PERF_RECORD_LOST)
		replay->lost_in_rings += record->lost.lost;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && record->time)
		replay->lost_in_hardware += record->lost.lost;
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		replay->lost_at_end += record->lost.lost;
	else if (record->type == PERF_RECORD_THROTTLE)
		replay_count_throttle(replay, record);
	if (replay->before_change)
		replay->before_change(replay->before_change_arg);
	resolver_note(&replay->resolver, record);
}

static const struct perfdata_record *
replay_unwind(struct replay *replay, const struct perfdata_record *record)
{
	if (!replay->unwinder)
		replay->unwinder = unwinder_new(
			&replay->resolver, perfdata_reader_env(replay->reader));
	return unwinder_apply(replay->unwinder, record);
}

int replay_next(struct replay *replay, const struct perfdata_record **record)
{
	bool filtered = filter_is_set(&replay->opts.filter);
	int ret;

	while ((ret = perfdata_reader_next(replay->reader, record)) > 0) {
		if (!(replay->nr_records++ % REPLAY_PROGRESS_RECORDS) &&
		    replay->opts.progress)
			perfdata_reader_show_progress(replay->reader);
		if ((*record)->type != PERF_RECORD_SAMPLE)
			replay_note(replay, *record);
		if (filtered && !filter_passes(&replay->filter, *record))
			continue;
		if (unwinder_applies(*record))
			*record = replay_unwind(replay, *record);
		return ret;
	}
	term_hide_progress();
	return ret;
}

/* At its end, perf 6.1 and later counts what the rings lost a second time. */
u64 replay_lost(const struct replay *replay)
{
	const struct perfdata_events *events =
		perfdata_reader_events(replay->reader);
	u64 lost = replay->lost_in_rings > replay->lost_at_end ?
			   replay->lost_in_rings :
			   replay->lost_at_end;

	for (size_t i = 0; i < events->nr; i++)
		lost += events->event[i]->info.lost;
	return lost + replay->lost_in_hardware;
}

u64 replay_throttled(const struct replay *replay,
		     const struct perfdata_event *event)
{
	const struct hashmap_slot *slot =
		hashmap_find(&replay->throttles, event->index, NULL, NULL);

	return event->info.throttled + (slot ? slot->value : 0);
}

void replay_explain(const struct replay *replay)
{
	namer_explain(replay->resolver.namer);
	if (replay->lines && !replay->lines_optional)
		lines_explain(replay->lines);
	if (replay->unwinder)
		unwinder_explain(replay->unwinder);
}

void replay_close(struct replay *replay)
{
	term_hide_progress();
	unwinder_free(replay->unwinder);
	lines_free(replay->lines);
	resolver_clear(&replay->resolver);
	filter_clear(&replay->filter);
	hashmap_clear(&replay->throttles);
	perfdata_reader_close(replay->reader);
	free(replay);
}
