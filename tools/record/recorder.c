// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "event/module.h"
#include "record/describe.h"
#include "record/recorder.h"
#include "util/alloc.h"
#include "util/diag.h"

/* The most that a kill loses, and the time that a binary has to be seen in. */
#define RECORDER_DRAIN_MS 100
#define RECORDER_HURRY_MS 10
#define RECORDER_WATCH_PAGES 16

/* Each event takes a descriptor for each thread and CPU. */
static void recorder_raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool recorder_must_follow(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_groups; i++)
		if (plan->groups[i].follows)
			return true;
	return false;
}

static size_t recorder_default_pages(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_routes; i++)
		if (plan->routes[i].recorded.sample_stack_user)
			return RECORDER_STACKS_RING_BYTES / getpagesize();
	return RECORDER_DEFAULT_RING_BYTES / getpagesize();
}

static int recorder_open_rings(struct recorder *recorder)
{
	const struct attr_options *attr = &recorder->plan->probe.options;
	const struct number_list *cpus = &recorder->target->present_cpus;
	const struct rings_options watch = {
		.pages = RECORDER_WATCH_PAGES,
		.may_shrink = true,
		.eager = true,
	};
	const struct rings_options samples = {
		.pages = recorder->ring_pages ?:
				 recorder_default_pages(recorder->plan),
		.may_shrink = !recorder->ring_pages,
	};
	int err = 0;

	if (recorder_must_follow(recorder->plan))
		err = rings_open(&recorder->watch_rings, cpus, attr, &watch);
	return err ?: rings_open(&recorder->rings, cpus, attr, &samples);
}

static int recorder_explain(const struct recorder *recorder, int err, int tid)
{
	const struct route *route = recorder->counters.failed->route;
	const char *name = route ? route->name : "the events";

	if ((err == -EACCES || err == -EPERM) && tid != COUNTERS_ANY) {
		diag_error("no permission to record task %d", tid);
		diag_hint(
			"run as root or with CAP_PERFMON, or as the task's owner");
		return err;
	}
	if (err == -ESRCH) {
		diag_error("no such process: task %d has just ended", tid);
		return err;
	}
	diag_error("cannot open %s: %s", name,
		   err == -EBUSY ? "no free counter" : strerror(-err));
	if (err == -EMFILE)
		diag_hint(
			"each event needs a file for each thread and CPU: raise 'ulimit -Hn', or record with -a");
	if (err == -EBUSY)
		diag_hint("record fewer events, or stop other profilers");
	return err;
}

static int recorder_open_threads(struct recorder *recorder)
{
	const struct number_list *threads = &recorder->target->threads;

	recorder->alive = xcalloc(threads->nr, sizeof(*recorder->alive));
	for (size_t i = 0; i < threads->nr; i++) {
		int err = counters_open(&recorder->counters,
					&recorder->alive[recorder->nr_alive],
					threads->values[i], COUNTERS_ANY,
					COUNTERS_ALL, false);

		if (!err)
			recorder->nr_alive++;
		else if (err != -ESRCH)
			return recorder_explain(recorder, err,
						threads->values[i]);
	}
	if (!recorder->nr_alive)
		return recorder_explain(recorder, -ESRCH, threads->values[0]);
	return 0;
}

/* Otherwise a command only says how long to record. */
static bool recorder_targets_command(const struct recorder *recorder)
{
	return !recorder->target->system_wide && !recorder->target->threads.nr;
}

static int recorder_open_targets(struct recorder *recorder)
{
	int err = hotplug_init(&recorder->hotplug, &recorder->counters);
	struct counters_site *site;

	if (err)
		return recorder_explain(recorder, err, COUNTERS_ANY);
	if (recorder->target->system_wide)
		return 0;
	if (!recorder_targets_command(recorder))
		return recorder_open_threads(recorder);
	err = counters_open(&recorder->counters, &site, recorder->workload->pid,
			    COUNTERS_ANY, COUNTERS_ALL, true);
	return err ? recorder_explain(recorder, err, recorder->workload->pid) :
		     0;
}

int recorder_open(struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;

	recorder->layouts =
		xcalloc(plan->nr_groups, sizeof(*recorder->layouts));
	for (size_t i = 0; i < plan->nr_groups; i++) {
		const struct plan_group *group = &plan->groups[i];

		recorder->layouts[i].attr = group->counters[group->reader].attr;
	}
	counters_init(&recorder->counters, plan, recorder->target,
		      &recorder->rings, &recorder->watch_rings);
	deltas_init(&recorder->deltas, plan, recorder->stream);
	follow_init(&recorder->follow, &recorder->counters);

	recorder_raise_file_limit();
	return recorder_open_rings(recorder) ?: recorder_open_targets(recorder);
}

void recorder_close(struct recorder *recorder)
{
	hotplug_free(&recorder->hotplug);
	follow_free(&recorder->follow);
	deltas_free(&recorder->deltas);
	counters_free(&recorder->counters);
	rings_close(&recorder->rings);
	rings_close(&recorder->watch_rings);
	free(recorder->layouts);
	free(recorder->alive);
}

static void recorder_describe_threads(struct recorder *recorder)
{
	const struct target *target = recorder->target;
	const struct number_list *asked[] = { &target->pids, &target->tids };
	struct number_list described = {};

	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		for (size_t j = 0; j < asked[i]->nr; j++) {
			int pid = target_read_tgid(asked[i]->values[j]);

			if (pid <= 0 || number_list_has(&described, pid))
				continue;
			number_list_add(&described, pid);
			describe_process(recorder->stream, pid);
		}
	}
	number_list_free(&described);
}

static bool recorder_samples_kernel(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_routes; i++)
		if (!plan->routes[i].recorded.exclude_kernel)
			return true;
	return false;
}

/* The event that a counter's records are written as; NULL for side-band. */
static const struct perfdata_event *
recorder_get_event(const struct recorder *recorder,
		   const struct counter *counter)
{
	const struct route *route;

	if (!counter || !counter->group)
		return NULL;
	route = counter->planned->route ?: counter->group->first;
	return recorder->stream->events
		.event[plan_get_index(recorder->plan, route)];
}

static bool recorder_reads_group(const struct counter *counter)
{
	return counter &&
	       (counter->planned->attr.sample_type & PERF_SAMPLE_READ);
}

static void recorder_on_side_band(struct recorder *recorder, struct ring *ring,
				  const struct counter *counter,
				  struct perfdata_record *record)
{
	switch (record->type) {
	case PERF_RECORD_LOST:
	case PERF_RECORD_UNTHROTTLE:
		ring->gaps++;
		break;
	case PERF_RECORD_EXIT:
		deltas_note_exit(&recorder->deltas, record->task.tid,
				 record->task.time);
		break;
	}
	stream_write_record(recorder->stream,
			    recorder_get_event(recorder, counter), record);
}

static void recorder_on_record(void *arg, struct ring *ring, void *bytes)
{
	struct recorder *recorder = arg;
	const struct perf_event_header *header = bytes;
	bool sample = header->type == PERF_RECORD_SAMPLE;
	const struct perfdata_event *layout = recorder->stream->events.event[0];
	/* PERF_SAMPLE_IDENTIFIER is a sample's first word, and others' last. */
	size_t id_at = sample ? 1 : header->size / sizeof(u64) - 1;
	const struct counter *counter =
		counters_find(&recorder->counters, ((u64 *)bytes)[id_at]);
	struct perfdata_record record;

	if (!counter && header->type != PERF_RECORD_LOST)
		return;
	if (recorder_reads_group(counter)) {
		layout = &recorder->layouts[counter->group -
					    recorder->plan->groups];
	} else if (sample) {
		stream_write_sample(recorder->stream,
				    recorder_get_event(recorder, counter),
				    bytes);
		return;
	}
	if (perfdata_record_decode(&record, layout, bytes))
		return;
	if (sample)
		deltas_add_sample(&recorder->deltas, counter->group, &record,
				  ring->gaps);
	else
		recorder_on_side_band(recorder, ring, counter, &record);
}

/* Returns how long the next pass may wait, in ms. */
static int recorder_drain(struct recorder *recorder)
{
	rings_drain(&recorder->rings, recorder_on_record, recorder);
	counters_forget_closed(&recorder->counters);
	deltas_end_round(&recorder->deltas);
	return stream_end_round(recorder->stream) ? RECORDER_HURRY_MS :
						    RECORDER_DRAIN_MS;
}

int recorder_start(struct recorder *recorder)
{
	struct workload *workload = recorder->workload;
	struct stream *stream = recorder->stream;

	/* A new task goes unsampled for as long as we wait for a CPU. */
	recorder->niceness = getpriority(PRIO_PROCESS, 0);
	if (recorder->watch_rings.nr)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);

	if (recorder_samples_kernel(recorder->plan))
		describe_kernel(stream);
	recorder->module_throttled = module_read_number("stats/throttled");

	if (recorder_targets_command(recorder)) {
		/* An exec enables the events just before it renames the task. */
		describe_name(stream, workload->pid, workload->pid,
			      basename(workload->argv[0]));
	} else {
		/* What changes while /proc is read is then on record too. */
		counters_start_side_band(&recorder->counters);
		if (recorder->target->system_wide)
			describe_all_processes(stream);
		else
			recorder_describe_threads(recorder);
		counters_start_sampling(&recorder->counters);
	}
	hotplug_start(&recorder->hotplug);
	/* An output that takes nothing shows before the command has run. */
	stream_end_round(stream);
	return stream->err ?: workload_start(workload);
}

static bool recorder_threads_have_ended(struct recorder *recorder)
{
	if (!recorder->target->threads.nr)
		return false;
	while (recorder->nr_alive &&
	       counters_have_ended(recorder->alive[recorder->nr_alive - 1]))
		recorder->nr_alive--;
	return !recorder->nr_alive;
}

static size_t recorder_add_polls(struct pollfd *fds, const struct rings *rings)
{
	for (size_t i = 0; i < rings->nr; i++)
		fds[i] = (struct pollfd){ .fd = rings->ring[i].fd,
					  .events = POLLIN };
	return rings->nr;
}

static void recorder_loop(struct recorder *recorder)
{
	struct pollfd *fds =
		xcalloc(1 + recorder->rings.nr + recorder->watch_rings.nr,
			sizeof(*fds));
	int timeout = RECORDER_HURRY_MS;
	size_t nr = 1;

	fds[0].fd = recorder->workload->signal_fd;
	fds[0].events = POLLIN;
	nr += recorder_add_polls(fds + nr, &recorder->rings);
	nr += recorder_add_polls(fds + nr, &recorder->watch_rings);
	while (!recorder->stream->err && !recorder->stream->done) {
		poll(fds, nr, timeout);
		follow_drain(&recorder->follow);
		if (fds[0].revents && workload_poll(recorder->workload))
			break;
		/* With a command, that says when to stop. */
		if (!recorder->workload->argv &&
		    recorder_threads_have_ended(recorder))
			break;
		hotplug_check(&recorder->hotplug);
		timeout = recorder_drain(recorder);
	}
	free(fds);
}

int recorder_run(struct recorder *recorder)
{
	recorder_loop(recorder);
	setpriority(PRIO_PROCESS, 0, recorder->niceness);
	hotplug_finish(&recorder->hotplug);
	counters_disable_all(&recorder->counters);
	recorder->module_throttled = module_read_number("stats/throttled") -
				     recorder->module_throttled;

	rings_drain(&recorder->rings, recorder_on_record, recorder);
	rings_flush_losses(&recorder->rings);
	recorder_drain(recorder);
	counters_close_all(&recorder->counters);
	return recorder->stream->err;
}
