// SPDX-License-Identifier: GPL-2.0-only
/* Decoding. The layouts are those of enum perf_event_type in perf_event.h. */
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

#include "perfdata/format.h"
#include "perfdata/record.h"
#include "perfdata/wire.h"

/* More padding than any writer adds to a record. */
#define RECORD_SLACK 512

/*
 * The index of a one-word field, or 0 if the record lacks it. @before are the
 * fields ahead of it in a sample, @after those behind it in a sample_id.
 */
static size_t record_word(const struct perf_event_attr *attr,
			  const struct perf_event_header *header, u64 field,
			  u64 before, u64 after)
{
	size_t words = header->size / sizeof(u64), skip;

	if (!(attr->sample_type & field))
		return 0;
	if (header->type == PERF_RECORD_SAMPLE) {
		skip = 1 + perfdata_words(attr->sample_type, before);
		return skip < words ? skip : 0;
	}
	skip = 1 + perfdata_words(attr->sample_type, after);
	return attr->sample_id_all && skip < words ? words - skip : 0;
}

static size_t record_identifier_word(const struct perf_event_attr *attr,
				     const void *bytes)
{
	return record_word(attr, bytes, PERF_SAMPLE_IDENTIFIER, 0, 0);
}

static size_t record_id_word(const struct perf_event_attr *attr,
			     const void *bytes)
{
	return record_word(attr, bytes, PERF_SAMPLE_ID,
			   PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
				   PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				   PERF_SAMPLE_ADDR,
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_IDENTIFIER);
}

/* All events of a recording have their id in the same place. */
static const struct perfdata_event *
record_event(const struct perfdata_events *events, const u64 *words, bool swap)
{
	const struct perfdata_event *first;
	size_t i;

	first = events->event[0];
	if (!(first->attr.sample_type &
	      (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    events->nr == 1)
		return first;
	i = record_identifier_word(&first->attr, words) ?:
		    record_id_word(&first->attr, words);
	if (!i || !words[i])
		return first;
	return perfdata_events_find(events,
				    swap ? bswap_64(words[i]) : words[i]);
}

const struct perfdata_event *
perfdata_record_event(const struct perfdata_events *events, const void *bytes)
{
	return events->nr ? record_event(events, bytes, false) : NULL;
}

u64 perfdata_record_time(const struct perfdata_event *event, const void *bytes)
{
	size_t i = record_word(
		&event->attr, bytes, PERF_SAMPLE_TIME,
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
			PERF_SAMPLE_IDENTIFIER);

	return i ? ((const u64 *)bytes)[i] : 0;
}

void perfdata_record_set_id(const struct perfdata_event *event, void *bytes,
			    u64 id)
{
	const struct perf_event_header *header = bytes;
	size_t identifier = record_identifier_word(&event->attr, bytes);
	size_t plain = record_id_word(&event->attr, bytes);
	u64 *words = bytes;

	if (identifier)
		words[identifier] = id;
	if (plain)
		words[plain] = id;
	if (header->type == PERF_RECORD_LOST && header->size >= 16)
		words[1] = id;
}

struct perfdata_value perfdata_read_value(const struct perfdata_read *read,
					  u64 i)
{
	struct perfdata_value value = {};
	const u64 *word;

	if (!(read->format & PERF_FORMAT_GROUP))
		return read->one;
	word = read->values + i * perfdata_member_words(read->format);
	value.value = *word++;
	if (read->format & PERF_FORMAT_ID)
		value.id = *word++;
	if (read->format & PERFDATA_FORMAT_LOST)
		value.lost = *word;
	return value;
}

static inline u64 record_get_if(struct wire *wire, u64 present)
{
	return present ? wire_u64(wire) : 0;
}

/* @nr elements of @words words each. */
static const u64 *record_get_array(struct wire *wire, u64 nr, size_t words)
{
	const u64 *array;

	if (nr > PERFDATA_RECORD_MAX || (uintptr_t)wire->pos % sizeof(u64)) {
		wire_fail(wire);
		return NULL;
	}
	array = wire_bytes(wire, nr * words * sizeof(u64));
	if (array && wire->swap)
		for (size_t i = 0; i < nr * words; i++)
			((u64 *)array)[i] = bswap_64(array[i]);
	return array;
}

static void record_get_read(struct wire *wire, u64 format,
			    struct perfdata_read *read)
{
	u64 first = wire_u64(wire);

	read->format = format;
	read->time_enabled =
		record_get_if(wire, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	read->time_running =
		record_get_if(wire, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		read->nr = first;
		read->values = record_get_array(wire, read->nr,
						perfdata_member_words(format));
		return;
	}
	read->nr = 1;
	read->one.value = first;
	read->one.id = record_get_if(wire, format & PERF_FORMAT_ID);
	read->one.lost = record_get_if(wire, format & PERFDATA_FORMAT_LOST);
}

static void record_get_branches(struct wire *wire, u64 type,
				struct perfdata_sample *sample)
{
	sample->nr_branches = wire_u64(wire);
	sample->branch_hw_idx =
		record_get_if(wire, type & PERFDATA_BRANCH_HW_INDEX);
	sample->branches = record_get_array(wire, sample->nr_branches, 3);
	if (type & PERFDATA_BRANCH_COUNTERS)
		sample->branch_counters =
			record_get_array(wire, sample->nr_branches, 1);
}

static void record_get_regs(struct wire *wire, u64 mask,
			    struct perfdata_regs *regs)
{
	regs->abi = wire_u64(wire);
	if (regs->abi)
		regs->regs =
			record_get_array(wire, perfdata_words(mask, mask), 1);
}

static void record_get_stack(struct wire *wire, struct perfdata_sample *sample)
{
	sample->stack_size = wire_u64(wire);
	if (!sample->stack_size)
		return;
	sample->stack = wire_bytes(wire, sample->stack_size);
	sample->stack_used = wire_u64(wire);
	if (sample->stack_used > sample->stack_size)
		wire_fail(wire);
}

/* The fields behind the call chain, which most samples lack. */
static void record_get_sample_tail(struct wire *wire,
				   const struct perf_event_attr *attr,
				   struct perfdata_sample *sample)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = wire_u32(wire);
		sample->raw = wire_bytes(wire, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		record_get_branches(wire, attr->branch_sample_type, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		record_get_regs(wire, attr->sample_regs_user,
				&sample->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		record_get_stack(wire, sample);
	sample->weight =
		record_get_if(wire, type & (PERF_SAMPLE_WEIGHT |
					    PERFDATA_SAMPLE_WEIGHT_STRUCT));
	sample->data_src = record_get_if(wire, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction =
		record_get_if(wire, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		record_get_regs(wire, attr->sample_regs_intr,
				&sample->intr_regs);
	sample->phys_addr = record_get_if(wire, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = record_get_if(wire, type & PERFDATA_SAMPLE_CGROUP);
	sample->data_page_size =
		record_get_if(wire, type & PERFDATA_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size =
		record_get_if(wire, type & PERFDATA_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERFDATA_SAMPLE_AUX) {
		sample->aux_size = wire_u64(wire);
		sample->aux = wire_bytes(wire, sample->aux_size);
	}
}

static inline void record_get_tid_time(struct wire *wire, u64 type,
				       struct perfdata_record *record)
{
	if (type & PERF_SAMPLE_TID) {
		record->pid = wire_u32(wire);
		record->tid = wire_u32(wire);
	}
	record->time = record_get_if(wire, type & PERF_SAMPLE_TIME);
}

static inline void record_get_id_cpu(struct wire *wire, u64 type,
				     struct perfdata_record *record)
{
	if (type & PERF_SAMPLE_ID)
		record->id = wire_u64(wire);
	record->stream_id = record_get_if(wire, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		record->cpu = wire_u32(wire);
		wire_u32(wire);
	}
}

static void record_get_sample(struct wire *wire, struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct perfdata_sample *sample = &record->sample;
	u64 type = attr->sample_type;

	record->id = record_get_if(wire, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = record_get_if(wire, type & PERF_SAMPLE_IP);
	record_get_tid_time(wire, type, record);
	sample->addr = record_get_if(wire, type & PERF_SAMPLE_ADDR);
	record_get_id_cpu(wire, type, record);
	sample->period = type & PERF_SAMPLE_PERIOD ? wire_u64(wire) :
						     attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		record_get_read(wire, attr->read_format, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 nr = wire_u64(wire);

		sample->callchain = record_get_array(wire, nr, 1);
		sample->nr_callchain = nr;
	}
	if (type & ~(u64)(PERF_SAMPLE_RAW - 1) & ~(u64)PERF_SAMPLE_IDENTIFIER)
		record_get_sample_tail(wire, attr, sample);
}

static void record_get_build_id(struct wire *wire, struct perfdata_build_id *id)
{
	const u8 *bytes = wire_bytes(wire, 4 + PERFDATA_BUILD_ID_MAX);

	if (bytes && bytes[0] <= PERFDATA_BUILD_ID_MAX) {
		id->size = bytes[0];
		memcpy(id->data, bytes + 4, id->size);
	}
}

static void record_get_mmap(struct wire *wire, struct perfdata_record *record)
{
	struct perfdata_mmap *map = &record->mmap;

	map->pid = wire_u32(wire);
	map->tid = wire_u32(wire);
	map->start = wire_u64(wire);
	map->len = wire_u64(wire);
	map->pgoff = wire_u64(wire);
	if (record->type == PERF_RECORD_MMAP) {
		map->prot = PROT_READ;
		if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
			map->prot |= PROT_EXEC;
	} else {
		if (record->misc & PERFDATA_MISC_MMAP_BUILD_ID) {
			record_get_build_id(wire, &map->build_id);
		} else {
			map->maj = wire_u32(wire);
			map->min = wire_u32(wire);
			map->ino = wire_u64(wire);
			map->ino_generation = wire_u64(wire);
		}
		map->prot = wire_u32(wire);
		map->flags = wire_u32(wire);
	}
	map->filename = wire_string(wire);
}

static void record_get_body(struct wire *wire, struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record_get_mmap(wire, record);
		break;
	case PERF_RECORD_COMM:
		record->comm.pid = wire_u32(wire);
		record->comm.tid = wire_u32(wire);
		record->comm.comm = wire_string(wire);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->task.pid = wire_u32(wire);
		record->task.ppid = wire_u32(wire);
		record->task.tid = wire_u32(wire);
		record->task.ptid = wire_u32(wire);
		record->task.time = wire_u64(wire);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		record->lost.id =
			record_get_if(wire, record->type == PERF_RECORD_LOST);
		record->lost.lost = wire_u64(wire);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->throttle.time = wire_u64(wire);
		record->throttle.id = wire_u64(wire);
		record->throttle.stream_id = wire_u64(wire);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->context_switch.other_pid = wire_u32(wire);
		record->context_switch.other_tid = wire_u32(wire);
		break;
	case PERF_RECORD_KSYMBOL:
		record->ksymbol.addr = wire_u64(wire);
		record->ksymbol.len = wire_u32(wire);
		record->ksymbol.type = wire_u16(wire);
		record->ksymbol.flags = wire_u16(wire);
		record->ksymbol.name = wire_string(wire);
		break;
	}
}

/*
 * The body is read up to the record's end and not the sample_id's start, as
 * perf does: some of its versions invent records that have no room for one.
 */
static void record_get_sideband(struct wire *wire,
				struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	u64 type = attr->sample_id_all ? attr->sample_type : 0;
	size_t size =
		perfdata_words(type, PERFDATA_SAMPLE_ID_FIELDS) * sizeof(u64);

	record_get_body(wire, record);
	if (wire_left(wire) < size)
		return;
	wire->pos = wire->end - size;
	record_get_tid_time(wire, type, record);
	record_get_id_cpu(wire, type, record);
	if (type & PERF_SAMPLE_IDENTIFIER)
		record->id = wire_u64(wire);
}

/* In pieces: for the whole, compilers pick a string instruction that is slow to start. */
static inline void record_clear(struct perfdata_record *record)
{
	const size_t piece = 64, whole = sizeof(*record) / piece * piece;

	for (size_t at = 0; at < whole; at += piece) {
		memset((u8 *)record + at, 0, piece);
		__asm__ __volatile__("" : : : "memory");
	}
	memset((u8 *)record + whole, 0, sizeof(*record) - whole);
}

/* Returns how many bytes of a sample are left over, or -EBADMSG. */
static int record_decode(struct perfdata_record *record,
			 const struct perfdata_event *event,
			 const struct perf_event_header *header, bool swap)
{
	struct wire wire = wire_init(header, header->size, swap);

	wire.in_place = true;
	wire_bytes(&wire, sizeof(*header));
	record_clear(record);
	record->type = header->type;
	record->misc = header->misc;
	record->event = event;
	record->pid = PERFDATA_NONE;
	record->tid = PERFDATA_NONE;
	record->cpu = PERFDATA_NONE;
	if (header->type == PERF_RECORD_SAMPLE)
		record_get_sample(&wire, record);
	else
		record_get_sideband(&wire, record);
	return wire.bad ? -EBADMSG : (int)wire_left(&wire);
}

int perfdata_record_decode(struct perfdata_record *record,
			   const struct perfdata_event *event,
			   const void *bytes)
{
	return record_decode(record, event, bytes, false) < 0 ? -EBADMSG : 0;
}

bool perfdata_record_oversized(const struct perfdata_event *event,
			       const void *bytes)
{
	const struct perf_event_header *header = bytes;
	struct perfdata_record record;

	if (header->size <= RECORD_SLACK)
		return false;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		/* A field that is newer than this code may be of any size. */
		return event->attr.sample_type <
			       2 * PERFDATA_SAMPLE_WEIGHT_STRUCT &&
		       record_decode(&record, event, header, false) >
			       RECORD_SLACK;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return header->size > PATH_MAX + RECORD_SLACK;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
		return true;
	default:
		return false;
	}
}

const struct perfdata_event *
perfdata_record_swap(const struct perfdata_events *events, void *bytes)
{
	const struct perfdata_event *event = record_event(events, bytes, true);
	struct perfdata_record record;

	/* Decoding swaps each field that it passes, and fails again later. */
	record_decode(&record, event ?: events->event[0], bytes, true);
	return event;
}

/* Take out the @size bytes at @start, and zero the count in front of them. */
static void record_cut(struct perf_event_header *header, const void *start,
		       size_t size)
{
	size_t offset = (const u8 *)start - (u8 *)header;
	u8 *at = (u8 *)header + offset;

	memset(at - sizeof(u64), 0, sizeof(u64));
	header->size -= size;
	if (header->size > offset)
		memmove(at, at + size, header->size - offset);
}

void perfdata_record_drop_stacks(const struct perfdata_event *event,
				 void *bytes)
{
	const u64 fixed = PERFDATA_SAMPLE_ID_FIELDS | PERF_SAMPLE_IP |
			  PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD;
	struct perf_event_header *header = bytes;
	u64 type = event->attr.sample_type, *words = bytes;
	const struct perfdata_sample *sample;
	struct perfdata_record record;
	size_t i;

	/* As a rule the chain is in a fixed place, and nothing needs decoding. */
	if (!(type & (PERF_SAMPLE_READ | PERF_SAMPLE_STACK_USER))) {
		i = record_word(&event->attr, header, PERF_SAMPLE_CALLCHAIN,
				fixed, 0);
		if (i && words[i] < header->size / sizeof(u64) - i)
			record_cut(header, &words[i + 1],
				   words[i] * sizeof(u64));
		return;
	}
	if (perfdata_record_decode(&record, event, header))
		return;
	sample = &record.sample;
	if (sample->stack && sample->stack_size % sizeof(u64) == 0)
		record_cut(header, sample->stack,
			   sample->stack_size + sizeof(u64));
	if (sample->callchain)
		record_cut(header, sample->callchain,
			   sample->nr_callchain * sizeof(u64));
}
