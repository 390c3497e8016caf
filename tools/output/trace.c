// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "output/trace.h"
#include "util/alloc.h"
#include "util/diag.h"
#include "util/text.h"

/* A name that has been escaped once, and is printed many times. */
struct trace_name {
	size_t len;
	char text[];
};

struct trace {
	struct out *out;
	const struct trace_opts *opts;
	struct replay *replay;
	struct hashmap names; /* by the address of the raw string */
	struct strpool event_names;

	bool has_wall_offset;
	u64 wall_offset;
	u64 date_second;
	char date[32]; /* of @date_second */
};

/* @name must keep its address and contents for as long as the replay. */
static void trace_put_name(struct trace *trace, const char *name)
{
	struct trace_name *known = hashmap_get(&trace->names, (uintptr_t)name);

	if (!known) {
		char *text = text_escape(name);
		size_t len = strlen(text);

		known = xmalloc(sizeof(*known) + len);
		known->len = len;
		memcpy(known->text, text, len);
		hashmap_add(&trace->names, (uintptr_t)name, known);
		free(text);
	}
	out_write(trace->out, known->text, known->len);
}

/* Not at the start: in a stream, the reference may come with the records. */
static int trace_find_wall_offset(struct trace *trace,
				  const struct perf_event_attr *attr)
{
	const struct perfdata_env *env =
		perfdata_reader_env(trace->replay->reader);
	const struct perfdata_clock *clock =
		attr->use_clockid ? &env->clock : &env->perf_clock;

	trace->has_wall_offset = true;
	if (attr->use_clockid && attr->clockid == CLOCK_REALTIME)
		return 0;
	if (!clock->wall_ns) {
		diag_error(
			"the recording does not tie its clock to the wall clock");
		diag_hint("leave out --wall, or record with -k monotonic");
		return -ENODATA;
	}
	trace->wall_offset = clock->wall_ns - clock->clock_ns;
	return 0;
}

static void trace_put_time(struct trace *trace, u64 time)
{
	u64 second = (time + trace->wall_offset) / NSEC_PER_SEC;

	if (!trace->opts->wall) {
		out_decimal(trace->out, second, 5, ' ');
	} else {
		if (second != trace->date_second || !trace->date[0]) {
			time_t seconds = second;
			struct tm tm = {};

			gmtime_r(&seconds, &tm);
			strftime(trace->date, sizeof(trace->date), "%FT%T",
				 &tm);
			trace->date_second = second;
		}
		out_puts(trace->out, trace->date);
	}
	out_putc(trace->out, '.');
	out_decimal(trace->out, (time + trace->wall_offset) % NSEC_PER_SEC, 9,
		    '0');
	if (trace->opts->wall)
		out_putc(trace->out, 'Z');
}

static void trace_put_id(struct out *out, u32 id)
{
	if (id == PERFDATA_NONE)
		out_puts(out, "-1");
	else
		out_decimal(out, id, 0, ' ');
}

/* "comm pid/tid [cpu] time: " */
static struct task *trace_put_head(struct trace *trace,
				   const struct perfdata_record *record,
				   u32 pid, u32 tid)
{
	struct task *task = tasks_get(&trace->replay->resolver.tasks, pid, tid);
	struct out *out = trace->out;

	trace_put_name(trace, task->comm);
	out_putc(out, ' ');
	trace_put_id(out, pid);
	out_putc(out, '/');
	trace_put_id(out, tid);
	if (record->cpu != PERFDATA_NONE) {
		out_puts(out, " [");
		out_decimal(out, record->cpu, 3, '0');
		out_putc(out, ']');
	}
	out_putc(out, ' ');
	trace_put_time(trace, record->time);
	out_puts(out, ": ");
	return task;
}

/* "address symbol+0x1f (binary)" */
static void trace_put_frame(struct trace *trace, const struct task *task,
			    u64 time, const struct frame *frame)
{
	struct out *out = trace->out;
	struct location loc;

	resolver_locate(&trace->replay->resolver, task, time, frame, true,
			&loc);
	out_hex(out, frame->addr, 16);
	out_putc(out, ' ');
	trace_put_name(trace, loc.symbol);
	if (loc.symbol != location_unknown) {
		out_puts(out, "+0x");
		out_hex(out, loc.offset, 0);
	}
	out_puts(out, " (");
	trace_put_name(trace, loc.dso);
	out_puts(out, ")\n");
}

static void trace_put_sample(struct trace *trace,
			     const struct perfdata_record *record)
{
	struct task *task =
		trace_put_head(trace, record, record->pid, record->tid);
	struct frames frames = frames_start(record);
	const struct frame *frame = NULL;
	struct out *out = trace->out;

	out_decimal(out, record->sample.period, 10, ' ');
	out_putc(out, ' ');
	/* A stream may rename an event, which frees the old name. */
	trace_put_name(trace, strpool_intern(&trace->event_names,
					     record->event->name));
	out_putc(out, ':');
	if (!trace->opts->no_chains)
		frame = frames_next(&frames);
	if (!frame) {
		struct frame own = frame_of_sample(record);

		out_putc(out, ' ');
		trace_put_frame(trace, task, record->time, &own);
		return;
	}
	out_putc(out, '\n');
	for (; frame; frame = frames_next(&frames)) {
		out_putc(out, '\t');
		trace_put_frame(trace, task, record->time, frame);
	}
	out_putc(out, '\n');
}

static void trace_put_comm(struct trace *trace,
			   const struct perfdata_record *record)
{
	const struct perfdata_comm *comm = &record->comm;

	trace_put_head(trace, record, comm->pid, comm->tid);
	out_puts(trace->out, record->misc & PERF_RECORD_MISC_COMM_EXEC ?
				     "PERF_RECORD_COMM exec: " :
				     "PERF_RECORD_COMM: ");
	out_escaped(trace->out, comm->comm);
	out_printf(trace->out, ":%d/%d\n", (s32)comm->pid, (s32)comm->tid);
}

static void trace_put_task(struct trace *trace,
			   const struct perfdata_record *record)
{
	const struct perfdata_task *task = &record->task;

	trace_put_head(trace, record, task->pid, task->tid);
	out_printf(trace->out, "PERF_RECORD_%s(%d:%d):(%d:%d)\n",
		   record->type == PERF_RECORD_FORK ? "FORK" : "EXIT",
		   (s32)task->pid, (s32)task->tid, (s32)task->ppid,
		   (s32)task->ptid);
}

static void trace_put_mmap(struct trace *trace,
			   const struct perfdata_record *record)
{
	const struct perfdata_mmap *mmap = &record->mmap;

	trace_put_head(trace, record, mmap->pid, mmap->tid);
	out_printf(trace->out,
		   "PERF_RECORD_MMAP%s [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64
		   "]: ",
		   record->type == PERF_RECORD_MMAP2 ? "2" : "", mmap->start,
		   mmap->len, mmap->pgoff);
	out_escaped(trace->out, mmap->filename);
	out_putc(trace->out, '\n');
}

static void trace_put_mark(struct trace *trace,
			   const struct perfdata_record *record)
{
	u32 kind = record->mark.kind;

	trace_put_head(trace, record, record->pid, record->tid);
	out_puts(trace->out, kind == PERFDATA_MARK_BEGIN ? "SPAN_BEGIN: " :
			     kind == PERFDATA_MARK_END	 ? "SPAN_END: " :
							   "MARK: ");
	out_escaped(trace->out, record->mark.name);
	out_putc(trace->out, '\n');
}

static void trace_put_record(struct trace *trace,
			     const struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		trace_put_sample(trace, record);
		break;
	case PERF_RECORD_COMM:
		trace_put_comm(trace, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		trace_put_task(trace, record);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (trace->opts->mmaps)
			trace_put_mmap(trace, record);
		break;
	case PERFDATA_RECORD_MARK:
		trace_put_mark(trace, record);
		break;
	case PERF_RECORD_LOST:
		trace_put_head(trace, record, record->pid, record->tid);
		out_printf(trace->out, "PERF_RECORD_LOST lost %" PRIu64 "\n",
			   record->lost.lost);
		break;
	}
}

int trace_print(struct out *out, struct replay *replay,
		const struct trace_opts *opts)
{
	struct trace trace = { .out = out, .opts = opts, .replay = replay };
	const struct perfdata_record *record;
	int ret = 0;

	if (opts->no_chains)
		perfdata_reader_drop_stacks(replay->reader);
	while (!out->error && (ret = replay_next(replay, &record)) > 0) {
		/* What was so before the recording began has no place in time. */
		if (!record->time && record->type != PERF_RECORD_SAMPLE &&
		    !opts->mmaps)
			continue;
		if (opts->wall && !trace.has_wall_offset) {
			ret = trace_find_wall_offset(&trace,
						     &record->event->attr);
			if (ret)
				break;
		}
		trace_put_record(&trace, record);
	}
	hashmap_for_each(&trace.names, slot)
		free(hashmap_ptr(slot));
	hashmap_clear(&trace.names);
	strpool_clear(&trace.event_names);
	return ret < 0 ? ret : 0;
}
