// SPDX-License-Identifier: GPL-2.0-only
/* Encoding of records: the mirror of record.c. */
#include <errno.h>
#include <string.h>

#include "perfdata/format.h"
#include "perfdata/record.h"

#define ENCODE_MAX (PERFDATA_RECORD_MAX - sizeof(u64))

struct encoder {
	u8 *bytes;
	size_t size;
	bool full;
};

/* NULL @bytes gives zeros. */
static void encode_bytes(struct encoder *enc, const void *bytes, u64 size)
{
	if (size > ENCODE_MAX - enc->size) {
		enc->full = true;
		return;
	}
	if (bytes)
		memcpy(enc->bytes + enc->size, bytes, size);
	else
		memset(enc->bytes + enc->size, 0, size);
	enc->size += size;
}

static void encode_u64(struct encoder *enc, u64 value)
{
	encode_bytes(enc, &value, sizeof(value));
}

static void encode_if(struct encoder *enc, u64 present, u64 value)
{
	if (present)
		encode_u64(enc, value);
}

static void encode_pair(struct encoder *enc, u32 first, u32 second)
{
	u32 pair[] = { first, second };

	encode_bytes(enc, pair, sizeof(pair));
}

static void encode_array(struct encoder *enc, const u64 *array, u64 nr,
			 size_t words)
{
	if (nr > ENCODE_MAX)
		enc->full = true;
	else
		encode_bytes(enc, array, nr * words * sizeof(u64));
}

static void encode_string(struct encoder *enc, const char *str)
{
	size_t len = strlen(str);

	encode_bytes(enc, str, len);
	encode_bytes(enc, NULL, 8 - len % 8);
}

static void encode_read(struct encoder *enc, u64 format,
			const struct perfdata_read *read)
{
	encode_u64(enc,
		   format & PERF_FORMAT_GROUP ? read->nr : read->one.value);
	encode_if(enc, format & PERF_FORMAT_TOTAL_TIME_ENABLED,
		  read->time_enabled);
	encode_if(enc, format & PERF_FORMAT_TOTAL_TIME_RUNNING,
		  read->time_running);
	if (format & PERF_FORMAT_GROUP) {
		encode_array(enc, read->values, read->nr,
			     perfdata_member_words(format));
		return;
	}
	encode_if(enc, format & PERF_FORMAT_ID, read->one.id);
	encode_if(enc, format & PERFDATA_FORMAT_LOST, read->one.lost);
}

/* The size counts the padding that keeps the next field aligned. */
static void encode_raw(struct encoder *enc,
		       const struct perfdata_sample *sample)
{
	u32 padding = -(sample->raw_size + sizeof(u32)) & 7;
	u32 size = sample->raw_size + padding;

	encode_bytes(enc, &size, sizeof(size));
	encode_bytes(enc, sample->raw, sample->raw_size);
	encode_bytes(enc, NULL, padding);
}

static void encode_branches(struct encoder *enc, u64 type,
			    const struct perfdata_sample *sample)
{
	encode_u64(enc, sample->nr_branches);
	encode_if(enc, type & PERFDATA_BRANCH_HW_INDEX, sample->branch_hw_idx);
	encode_array(enc, sample->branches, sample->nr_branches, 3);
	if (type & PERFDATA_BRANCH_COUNTERS)
		encode_array(enc, sample->branch_counters, sample->nr_branches,
			     1);
}

static void encode_regs(struct encoder *enc, u64 mask,
			const struct perfdata_regs *regs)
{
	encode_u64(enc, regs->abi);
	if (regs->abi)
		encode_array(enc, regs->regs, perfdata_words(mask, mask), 1);
}

static void encode_blob(struct encoder *enc, const void *bytes, u64 size)
{
	encode_u64(enc, size + (-size & 7));
	encode_bytes(enc, bytes, size);
	encode_bytes(enc, NULL, -size & 7);
}

static void encode_sample_tail(struct encoder *enc,
			       const struct perf_event_attr *attr,
			       const struct perfdata_sample *sample)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_RAW)
		encode_raw(enc, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		encode_branches(enc, attr->branch_sample_type, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		encode_regs(enc, attr->sample_regs_user, &sample->user_regs);
	if (type & PERF_SAMPLE_STACK_USER) {
		encode_blob(enc, sample->stack, sample->stack_size);
		encode_if(enc, sample->stack_size, sample->stack_used);
	}
	encode_if(enc,
		  type & (PERF_SAMPLE_WEIGHT | PERFDATA_SAMPLE_WEIGHT_STRUCT),
		  sample->weight);
	encode_if(enc, type & PERF_SAMPLE_DATA_SRC, sample->data_src);
	encode_if(enc, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		encode_regs(enc, attr->sample_regs_intr, &sample->intr_regs);
	encode_if(enc, type & PERF_SAMPLE_PHYS_ADDR, sample->phys_addr);
	encode_if(enc, type & PERFDATA_SAMPLE_CGROUP, sample->cgroup);
	encode_if(enc, type & PERFDATA_SAMPLE_DATA_PAGE_SIZE,
		  sample->data_page_size);
	encode_if(enc, type & PERFDATA_SAMPLE_CODE_PAGE_SIZE,
		  sample->code_page_size);
	if (type & PERFDATA_SAMPLE_AUX)
		encode_blob(enc, sample->aux, sample->aux_size);
}

static void encode_tid_time(struct encoder *enc, u64 type,
			    const struct perfdata_record *record)
{
	if (type & PERF_SAMPLE_TID)
		encode_pair(enc, record->pid, record->tid);
	encode_if(enc, type & PERF_SAMPLE_TIME, record->time);
}

static void encode_id_cpu(struct encoder *enc, u64 type,
			  const struct perfdata_record *record)
{
	encode_if(enc, type & PERF_SAMPLE_ID, record->id);
	encode_if(enc, type & PERF_SAMPLE_STREAM_ID, record->stream_id);
	if (type & PERF_SAMPLE_CPU)
		encode_pair(enc, record->cpu, 0);
}

static void encode_sample(struct encoder *enc,
			  const struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	const struct perfdata_sample *sample = &record->sample;
	u64 type = attr->sample_type;

	encode_if(enc, type & PERF_SAMPLE_IDENTIFIER, record->id);
	encode_if(enc, type & PERF_SAMPLE_IP, sample->ip);
	encode_tid_time(enc, type, record);
	encode_if(enc, type & PERF_SAMPLE_ADDR, sample->addr);
	encode_id_cpu(enc, type, record);
	encode_if(enc, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		encode_read(enc, attr->read_format, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		encode_u64(enc, sample->nr_callchain);
		encode_array(enc, sample->callchain, sample->nr_callchain, 1);
	}
	encode_sample_tail(enc, attr, sample);
}

static void encode_mmap2_file(struct encoder *enc,
			      const struct perfdata_mmap *map)
{
	const u8 size[4] = { map->build_id.size };

	if (map->build_id.size) {
		encode_bytes(enc, size, sizeof(size));
		encode_bytes(enc, map->build_id.data, PERFDATA_BUILD_ID_MAX);
	} else {
		encode_pair(enc, map->maj, map->min);
		encode_u64(enc, map->ino);
		encode_u64(enc, map->ino_generation);
	}
	encode_pair(enc, map->prot, map->flags);
}

static bool encode_body(struct encoder *enc,
			const struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		encode_pair(enc, record->mmap.pid, record->mmap.tid);
		encode_u64(enc, record->mmap.start);
		encode_u64(enc, record->mmap.len);
		encode_u64(enc, record->mmap.pgoff);
		if (record->type == PERF_RECORD_MMAP2)
			encode_mmap2_file(enc, &record->mmap);
		encode_string(enc, record->mmap.filename);
		return true;
	case PERF_RECORD_COMM:
		encode_pair(enc, record->comm.pid, record->comm.tid);
		encode_string(enc, record->comm.comm);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		encode_pair(enc, record->task.pid, record->task.ppid);
		encode_pair(enc, record->task.tid, record->task.ptid);
		encode_u64(enc, record->task.time);
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		encode_if(enc, record->type == PERF_RECORD_LOST,
			  record->lost.id);
		encode_u64(enc, record->lost.lost);
		return true;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		encode_u64(enc, record->throttle.time);
		encode_u64(enc, record->throttle.id);
		encode_u64(enc, record->throttle.stream_id);
		return true;
	case PERF_RECORD_SWITCH:
		return true;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		encode_pair(enc, record->context_switch.other_pid,
			    record->context_switch.other_tid);
		return true;
	case PERF_RECORD_KSYMBOL:
		encode_u64(enc, record->ksymbol.addr);
		encode_bytes(enc, &record->ksymbol.len, sizeof(u32));
		encode_bytes(enc, &record->ksymbol.type, sizeof(u16));
		encode_bytes(enc, &record->ksymbol.flags, sizeof(u16));
		encode_string(enc, record->ksymbol.name);
		return true;
	default:
		return false;
	}
}

static void encode_sample_id(struct encoder *enc,
			     const struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	u64 type = attr->sample_id_all ? attr->sample_type : 0;

	encode_tid_time(enc, type, record);
	encode_id_cpu(enc, type, record);
	encode_if(enc, type & PERF_SAMPLE_IDENTIFIER, record->id);
}

int perfdata_record_encode(const struct perfdata_record *record, void *bytes)
{
	struct perf_event_header header = { record->type, record->misc, 0 };
	struct encoder enc = { .bytes = bytes, .size = sizeof(header) };

	if (record->type == PERF_RECORD_SAMPLE)
		encode_sample(&enc, record);
	else if (encode_body(&enc, record))
		encode_sample_id(&enc, record);
	else
		return -EINVAL;
	if (enc.full)
		return -E2BIG;
	if (record->type == PERF_RECORD_MMAP2) {
		header.misc &= ~PERFDATA_MISC_MMAP_BUILD_ID;
		if (record->mmap.build_id.size)
			header.misc |= PERFDATA_MISC_MMAP_BUILD_ID;
	}
	header.size = enc.size;
	memcpy(bytes, &header, sizeof(header));
	return enc.size;
}
