// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings are drained one after another, so a sample can arrive before the MMAP
 * record that explains it. Records therefore pass through a sorter, and then
 * through the same model of tasks that a report will use.
 */
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

#include "perfdata/sorter.h"
#include "profile/embed.h"
#include "profile/frames.h"
#include "profile/tasks.h"
#include "symbols/capture.h"
#include "symbols/regs.h"
#include "util/alloc.h"

/* The tag of a struct embed_sample. Other tags are an event's index. */
#define EMBED_TAG_SAMPLE UINT32_MAX

/* No user code is mapped outside these. */
#define EMBED_LOWEST_CODE 4096
#define EMBED_HIGHEST_CODE (1ULL << 56)

#define EMBED_SEEN_BITS 11

/* All of a sample that has to wait for its turn. */
struct embed_sample {
	u32 pid, tid;
	u64 addrs[];
};

#define EMBED_MAX_ADDRS \
	((PERFDATA_RECORD_MAX - sizeof(struct embed_sample)) / sizeof(u64))

struct embed {
	const struct perfdata_events *events;
	struct perfdata_sorter *sorter;
	struct tasks tasks;
	struct capture capture;
	struct utsname uts;
	void *scratch; /* for one record */
	u64 changes; /* of the tasks and their maps */
	u64 seen[1 << EMBED_SEEN_BITS];
};

struct embed *embed_new(const struct perfdata_events *events)
{
	struct embed *embed = xcalloc(1, sizeof(*embed));

	embed->events = events;
	embed->sorter = perfdata_sorter_new(PERFDATA_SORTER_MEMORY);
	embed->scratch = xmalloc(PERFDATA_RECORD_MAX);
	uname(&embed->uts);
	return embed;
}

/* Most frames are the same few return addresses, over and over. */
static inline bool embed_is_new(struct embed *embed, u64 key)
{
	u64 *slot = &embed->seen[key * HASH_GOLDEN >> (64 - EMBED_SEEN_BITS)];

	if (*slot == key)
		return false;
	*slot = key;
	return true;
}

/* Kernel addresses mean the same at any time, and need not wait. */
static inline size_t embed_add_frame(struct embed *embed,
				     const struct frame *frame, size_t nr)
{
	struct embed_sample *sample = embed->scratch;

	if (frame->cpumode == PERF_RECORD_MISC_KERNEL &&
	    (!frame->returns || embed_is_new(embed, frame_site(frame))))
		capture_hit_kernel(&embed->capture, frame_site(frame));
	else if (frame->cpumode == PERF_RECORD_MISC_USER &&
		 nr < EMBED_MAX_ADDRS)
		sample->addrs[nr++] = frame_site(frame);
	return nr;
}

static inline size_t embed_add_guess(struct embed *embed,
				     const struct regs *regs, u64 word,
				     size_t nr)
{
	struct frame frame = { word & regs->arch->code_mask,
			       PERF_RECORD_MISC_USER, 1 };

	if (frame.addr < EMBED_LOWEST_CODE || frame.addr > EMBED_HIGHEST_CODE ||
	    frame.addr - regs->stack_start < regs->stack_size)
		return nr;
	return embed_add_frame(embed, &frame, nr);
}

/*
 * Unwinding is left to the report, so any word of a copied stack that points
 * into code may turn out to be a return address.
 */
static size_t embed_add_stack(struct embed *embed,
			      const struct perfdata_record *record, size_t nr)
{
	struct frame frame = { .cpumode = PERF_RECORD_MISC_USER };
	struct regs regs;

	if (!regs_load(&regs, embed->uts.machine, record))
		return nr;
	embed->capture.tables = true;
	frame.addr = regs.value[regs.arch->pc];
	nr = embed_add_frame(embed, &frame, nr);
	for (size_t i = 0; i < REGS_MAX; i++)
		nr = embed_add_guess(embed, &regs, regs.value[i], nr);
	for (size_t at = 0; at + regs.arch->word <= regs.stack_size;
	     at += regs.arch->word)
		nr = embed_add_guess(embed, &regs, regs_word(&regs, at), nr);
	return nr;
}

static void embed_queue_sample(struct embed *embed,
			       const struct perfdata_record *record)
{
	struct perfdata_sorted key = { .time = record->time,
				       .tag = EMBED_TAG_SAMPLE };
	struct embed_sample *sample = embed->scratch;
	struct frames frames = frames_start(record);
	size_t nr = embed_add_frame(embed, &frames.frame, 0);

	for (const struct frame *frame; (frame = frames_next(&frames));)
		if (frame->returns || frame->addr != record->sample.ip ||
		    frame->cpumode != frame_of_sample(record).cpumode)
			nr = embed_add_frame(embed, frame, nr);
	if (record->sample.stack && record->sample.user_regs.regs)
		nr = embed_add_stack(embed, record, nr);
	if (!nr)
		return;
	sample->pid = record->pid;
	sample->tid = record->tid;
	key.size = sizeof(*sample) + nr * sizeof(*sample->addrs);
	perfdata_sorter_push(embed->sorter, &key, sample);
}

/* The time of @record by the wall clock, or 0 if that cannot be told. */
static u64 embed_wall_time(const struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct timespec own, wall;

	if (!record->time || !attr->use_clockid ||
	    clock_gettime(attr->clockid, &own) ||
	    clock_gettime(CLOCK_REALTIME, &wall))
		return 0;
	return record->time + (wall.tv_sec - own.tv_sec) * NSEC_PER_SEC +
	       wall.tv_nsec - own.tv_nsec;
}

static void embed_queue_sideband(struct embed *embed,
				 const struct perfdata_record *record)
{
	struct perfdata_sorted key = { .time = record->time,
				       .tag = record->event->index };
	int size = perfdata_record_encode(record, embed->scratch);

	if (size < 0)
		return;
	key.size = size;
	perfdata_sorter_push(embed->sorter, &key, embed->scratch);
	if (tasks_is_user_code(record))
		capture_pin(&embed->capture,
			    dso_list_get_mapped(&embed->tasks.dsos,
						&record->mmap),
			    &record->mmap, embed_wall_time(record));
}

void embed_record(struct embed *embed, const struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		embed_queue_sample(embed, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		embed_queue_sideband(embed, record);
		break;
	}
}

void embed_bytes(struct embed *embed, const void *bytes)
{
	const struct perfdata_event *event;
	struct perfdata_record record;

	event = perfdata_record_event(embed->events, bytes);
	if (event && !perfdata_record_decode(&record, event, bytes))
		embed_record(embed, &record);
}

static void embed_apply_sample(struct embed *embed,
			       const struct embed_sample *sample, size_t size)
{
	struct task *task = tasks_get(&embed->tasks, sample->pid, sample->tid);
	size_t nr = (size - sizeof(*sample)) / sizeof(*sample->addrs);
	/* An address is new again in another process, or after any change. */
	u64 salt = hash_mix(HASH_GOLDEN,
			    embed->changes << 32 | task->process->pid);

	for (size_t i = 0; i < nr; i++) {
		u64 addr = sample->addrs[i];
		const struct map *map;

		if (!embed_is_new(embed, addr ^ salt))
			continue;
		map = maps_find(task->process->maps, addr);
		if (map)
			capture_hit(map->dso, map_offset(map, addr));
	}
}

static void embed_apply_ready(struct embed *embed)
{
	const struct perfdata_sorted *item;
	struct perfdata_record record;

	while ((item = perfdata_sorter_pop(embed->sorter))) {
		if (item->tag == EMBED_TAG_SAMPLE) {
			embed_apply_sample(embed, (const void *)item->bytes,
					   item->size);
			continue;
		}
		embed->changes++;
		if (!perfdata_record_decode(&record,
					    embed->events->event[item->tag],
					    item->bytes))
			tasks_apply(&embed->tasks, &record);
	}
}

void embed_round(struct embed *embed)
{
	perfdata_sorter_round(embed->sorter);
	embed_apply_ready(embed);
}

void embed_finish(struct embed *embed, struct perfdata_env *env,
		  struct perfdata_trailer *trailer)
{
	perfdata_sorter_flush(embed->sorter);
	embed_apply_ready(embed);
	capture_store(&embed->capture, &embed->tasks.dsos, env, trailer);
}

void embed_free(struct embed *embed)
{
	if (!embed)
		return;
	capture_clear(&embed->capture, &embed->tasks.dsos);
	tasks_clear(&embed->tasks);
	perfdata_sorter_free(embed->sorter);
	free(embed->scratch);
	free(embed);
}
