// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "event/stamp.h"
#include "record/meter.h"
#include "record/poller.h"
#include "record/spread.h"
#include "softpmi_clock.h"
#include "util/alloc.h"
#include "util/diag.h"
#include "util/monotonic.h"

/* The most by which a late sample stands for more than its period. */
#define METER_MAX_LATE_NS (100 * NSEC_PER_MSEC)
/* How much longer than two updates a sensor is waited for, at the start and the end. */
#define METER_PATIENCE_NS (1200 * NSEC_PER_MSEC)
/* Samples wait for a silent sensor up to these limits. */
#define METER_MAX_HOLD_NS (30 * NSEC_PER_SEC)
#define METER_MAX_HOLD_BYTES (32U << 20)
/* Clocks drift apart, so their offset is measured this often. */
#define METER_OFFSET_NS (10 * NSEC_PER_SEC)

/* A time for which the events were enabled. */
struct meter_run {
	u64 begin, stop;
};

/* Its times are on the recording's clock. */
struct meter {
	const struct route *route;
	struct stream *stream;
	struct perfdata_event *event;
	struct perfdata_event layout; /* of the clock's samples */
	bool on_module;
	u64 period_ns;

	struct poller poller;
	struct integral integral;
	struct stretch *stretches; /* whose samples may not all have come */
	size_t nr_stretches, cap_stretches;
	struct stretch previous; /* the last that was spread */
	struct spread spread;
	/* Those whose energy is not all spread yet, and the last in any case. */
	struct meter_run *runs;
	size_t nr_runs, cap_runs;

	u64 *sampled_at; /* the time of each CPU's last sample */
	size_t nr_cpus, next_idle_cpu;
	u64 idle_ip,
		idle_votes; /* the idle loop, as most of idle's time says */
};

/*
 * What to add to monotonic_now() to undo a time namespace. Being held up between the
 * two readings can only lower it, so the highest of a few counts.
 */
static s64 meters_measure_namespace(void)
{
	s64 best = INT64_MIN;

	for (int i = 0; i < 3; i++) {
		u64 outside = softpmi_clock_read(CLOCK_MONOTONIC);
		s64 offset = outside - monotonic_now();

		if (offset > best)
			best = offset;
	}
	return best;
}

static void meters_measure_offset(struct meters *meters)
{
	s64 offset;

	meters->offset_time = monotonic_now();
	if (!stamp_offset(CLOCK_MONOTONIC, meters->clock, &offset))
		meters->offset = offset + meters_measure_namespace();
}

static u64 meters_read_now(const struct meters *meters)
{
	return monotonic_now() + meters->offset;
}

/* Idle is a state of the whole machine, so its samples go to each CPU in turn. */
static struct perfdata_record meter_make_idle(struct meter *meter, u64 time)
{
	const struct number_list *cpus = &meter->route->cpus;

	return (struct perfdata_record){
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_KERNEL,
		.cpu = cpus->values[meter->next_idle_cpu++ % cpus->nr],
		.time = time,
		.sample.ip = meter->idle_ip,
	};
}

static void meter_write(void *arg, const struct spread_part *part)
{
	struct meter *meter = arg;
	struct perfdata_record record;

	if (part->bytes)
		perfdata_record_decode(&record, &meter->layout, part->bytes);
	else
		record = meter_make_idle(meter, part->time);
	record.sample.period = part->weight;
	record.sample.weight = part->stretch_weight;
	record.sample.transaction = part->stretch;
	stream_write_record(meter->stream, meter->event, &record);
}

static void meter_queue(struct meter *meter, const struct stretch *stretch)
{
	meter->stretches = xgrow(meter->stretches, &meter->cap_stretches,
				 meter->nr_stretches + 1,
				 sizeof(*meter->stretches));
	meter->stretches[meter->nr_stretches++] = *stretch;
}

static void meter_take_readings(struct meter *meter, s64 offset)
{
	size_t nr;
	struct reading *readings = poller_take(&meter->poller, &nr);

	for (size_t i = 0; i < nr; i++) {
		struct stretch stretch;

		readings[i].time += offset;
		if (integral_add(&meter->integral, readings[i], &stretch))
			meter_queue(meter, &stretch);
	}
	free(readings);
}

/* Wait until the sensor has told the energy up to @time, but not for ever. */
static void meter_await(struct meter *meter, const struct meters *meters,
			u64 time, u64 since)
{
	const struct sensor *sensor = meter->integral.sensor;
	const struct timespec rest = { .tv_nsec = poller_get_pace(sensor) / 4 };
	u64 deadline = since + 2 * sensor->update_ns + METER_PATIENCE_NS;

	for (;;) {
		meter_take_readings(meter, meters->offset);
		if (integral_get_reach(&meter->integral) >= time ||
		    monotonic_now() > deadline)
			return;
		nanosleep(&rest, NULL);
	}
}

static int meter_open(struct meter *meter, const struct route *route,
		      struct stream *stream, struct perfdata_event *event)
{
	const struct sensor *sensor = route->spec->sensor;
	int err;

	*meter = (struct meter){
		.route = route,
		.stream = stream,
		.event = event,
		.layout.attr = route->opened,
		.on_module = route->opened.type != PERF_TYPE_SOFTWARE,
		.period_ns = NSEC_PER_SEC / route->opened.sample_freq,
		.integral.sensor = sensor,
		.spread = { .fn = meter_write, .arg = meter },
	};
	meter->spread.idle_step_ns = meter->period_ns;
	err = poller_start(&meter->poller, sensor);
	if (err)
		diag_error("cannot start a thread to read %s: %s", route->name,
			   strerror(-err));
	return err;
}

int meters_open(struct meters *meters, const struct plan *plan,
		struct stream *stream)
{
	u64 since = monotonic_now();
	size_t nr = 0;
	int err = 0;

	for (size_t i = 0; i < plan->nr_routes; i++)
		nr += plan->routes[i].kind == ROUTE_SENSOR;
	if (!nr)
		return 0;
	meters->meter = xcalloc(nr, sizeof(*meters->meter));
	meters->clock = plan->probe.options.clock;
	meters_measure_offset(meters);
	for (size_t i = 0; !err && i < plan->nr_routes; i++)
		if (plan->routes[i].kind == ROUTE_SENSOR)
			err = meter_open(&meters->meter[meters->nr++],
					 &plan->routes[i], stream,
					 stream->events.event[i]);
	/* It is not known how old a count is until it has been seen to change. */
	for (size_t i = 0; !err && i < meters->nr; i++)
		meter_await(&meters->meter[i], meters, 1, since);
	return err;
}

void meters_begin(struct meters *meters)
{
	for (size_t i = 0; i < meters->nr; i++) {
		struct meter *meter = &meters->meter[i];
		struct meter_run *run;

		meter_take_readings(meter, meters->offset);
		meter->runs = xgrow(meter->runs, &meter->cap_runs,
				    meter->nr_runs + 1, sizeof(*meter->runs));
		run = &meter->runs[meter->nr_runs++];
		*run = (struct meter_run){ meters_read_now(meters),
					   UINT64_MAX };
		/* No sample stands for the pause before it. */
		for (size_t cpu = 0; cpu < meter->nr_cpus; cpu++)
			meter->sampled_at[cpu] = 0;
		/* A count that has stood still so far has all its rise to come. */
		if (!meter->integral.sensor->is_power &&
		    !meter->integral.changed_at && meter->nr_runs == 1)
			meter->integral.edge = run->begin;
	}
}

void meters_stop(struct meters *meters)
{
	for (size_t i = 0; i < meters->nr; i++) {
		struct meter *meter = &meters->meter[i];

		meter->runs[meter->nr_runs - 1].stop = meters_read_now(meters);
	}
}

static struct meter_run meter_get_last_run(const struct meter *meter)
{
	return meter->nr_runs ? meter->runs[meter->nr_runs - 1] :
				(struct meter_run){};
}

/*
 * The time that @sample stands for. The module tells it. cpu-clock only repeats its
 * period, however late it is, but also samples idle: so it is the time since the last.
 */
static u64 meter_get_length(struct meter *meter,
			    const struct perfdata_record *sample)
{
	size_t had = meter->nr_cpus;
	u64 ns = sample->sample.period, *last;

	meter->sampled_at = xgrow(meter->sampled_at, &meter->nr_cpus,
				  sample->cpu + 1, sizeof(*last));
	memset(meter->sampled_at + had, 0,
	       (meter->nr_cpus - had) * sizeof(*last));
	last = &meter->sampled_at[sample->cpu];
	if (!meter->on_module && *last && sample->time > *last)
		ns = sample->time - *last;
	*last = sample->time;
	return ns < meter->period_ns + METER_MAX_LATE_NS ?
		       ns :
		       meter->period_ns + METER_MAX_LATE_NS;
}

/* The idle task also runs interrupts, whose code must not get all its energy in perf. */
static void meter_vote_idle(struct meter *meter, u64 ip, u64 ns)
{
	if (ip == meter->idle_ip) {
		meter->idle_votes += ns;
	} else if (ns < meter->idle_votes) {
		meter->idle_votes -= ns;
	} else {
		meter->idle_ip = ip;
		meter->idle_votes = ns - meter->idle_votes;
	}
}

void meters_add_sample(struct meters *meters, const struct route *route,
		       const void *bytes)
{
	const struct perf_event_header *header = bytes;
	struct meter *meter = meters->meter;
	struct perfdata_record sample;
	u64 ns;

	while (meter->route != route)
		meter++;
	if (perfdata_record_decode(&sample, &meter->layout, bytes))
		return;
	ns = meter_get_length(meter, &sample);
	if (sample.pid || sample.tid ||
	    (sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		    PERF_RECORD_MISC_USER)
		spread_add_sample(&meter->spread, sample.time - ns, sample.time,
				  bytes, header->size);
	else
		meter_vote_idle(meter, sample.sample.ip, ns);
}

static void meter_spread_run(struct meter *meter, size_t i,
			     struct meter_run run)
{
	struct stretch stretch = meter->stretches[i];
	struct spread *spread = &meter->spread;

	spread->begin = run.begin;
	spread->stop = run.stop;
	integral_trim(&meter->integral, &stretch, spread->begin,
		      &meter->previous);
	if (i + 1 < meter->nr_stretches)
		integral_trim(&meter->integral, &stretch, spread->stop,
			      &meter->stretches[i + 1]);
	spread_add_stretch(spread, stretch);
}

/* The energy of the times between the runs is left out. */
static void meter_spread_one(struct meter *meter, size_t i)
{
	u64 end = meter->stretches[i].end;

	for (size_t j = 0; j < meter->nr_runs && meter->runs[j].begin < end;
	     j++)
		meter_spread_run(meter, i, meter->runs[j]);
	while (meter->nr_runs > 1 && meter->runs[0].stop <= end)
		memmove(meter->runs, meter->runs + 1,
			--meter->nr_runs * sizeof(*meter->runs));
	spread_skip(&meter->spread, end);
	meter->previous = meter->stretches[i];
}

/* Spread the stretches that end by @time. */
static void meter_spread(struct meter *meter, u64 time)
{
	size_t done = 0;

	while (done < meter->nr_stretches && meter->stretches[done].end <= time)
		meter_spread_one(meter, done++);
	meter->nr_stretches -= done;
	if (done)
		memmove(meter->stretches, meter->stretches + done,
			meter->nr_stretches * sizeof(*meter->stretches));
}

static void meter_drain(struct meter *meter, u64 drained_at)
{
	struct spread *spread = &meter->spread;
	u64 longest = meter->period_ns + METER_MAX_LATE_NS;
	/* Every sample that begins before this time has come. */
	u64 whole = drained_at > longest ? drained_at - longest : 0;

	meter_spread(meter, whole);
	if (spread->nr_bytes > METER_MAX_HOLD_BYTES)
		spread_skip(spread, whole);
	else if (whole > METER_MAX_HOLD_NS)
		spread_skip(spread, whole - METER_MAX_HOLD_NS);
}

bool meters_drain(struct meters *meters)
{
	bool behind = false;
	u64 now;

	if (!meters->nr)
		return false;
	if (monotonic_now() - meters->offset_time > METER_OFFSET_NS)
		meters_measure_offset(meters);
	for (size_t i = 0; i < meters->nr; i++) {
		struct meter *meter = &meters->meter[i];

		if (!meter->poller.running)
			continue;
		meter_take_readings(meter, meters->offset);
		meter_drain(meter, meters->pass_time);
		behind |= meter->spread.settled < meters->round_time;
	}
	now = meters_read_now(meters);
	meters->pass_time = now;
	if (!behind)
		meters->round_time = now;
	return behind;
}

static void meter_count(const struct meter *meter,
			struct perfdata_event_info *info)
{
	info->flags |= PERFDATA_EVENT_HAS_TOTAL;
	info->total = (u64)round(meter->spread.total);
	info->unsampled = (u64)round(meter->spread.unsampled);
}

void meters_count(const struct meters *meters,
		  struct perfdata_event_info *infos)
{
	for (size_t i = 0; i < meters->nr; i++)
		meter_count(&meters->meter[i],
			    &infos[meters->meter[i].event->index]);
}

static void meter_finish(struct meter *meter)
{
	struct stretch stretch;

	poller_stop(&meter->poller);
	if (integral_finish(&meter->integral, &stretch))
		meter_queue(meter, &stretch);
	meter_spread(meter, UINT64_MAX);
	spread_skip(&meter->spread, UINT64_MAX);
	meter_count(meter, &meter->event->info);
}

void meters_finish(struct meters *meters)
{
	u64 since = monotonic_now();

	for (size_t i = 0; i < meters->nr; i++) {
		struct meter *meter = &meters->meter[i];

		/* One update more tells what the machine draws afterwards. */
		meter_await(meter, meters,
			    meter_get_last_run(meter).stop +
				    meter->integral.sensor->update_ns,
			    since);
		meter_finish(meter);
	}
}

static void meter_warn(const struct meter *meter)
{
	const struct spread *spread = &meter->spread;
	const struct meter_run last = meter_get_last_run(meter);
	const char *name = meter->route->name;
	u64 reach = integral_get_reach(&meter->integral);

	if (meter->poller.failures)
		diag_warn("%s: %" PRIu64 " reads of the sensor failed: %s",
			  name, meter->poller.failures,
			  strerror(-meter->poller.err));
	if (meter->integral.resets)
		diag_warn("%s: the count stepped back %" PRIu64
			  " times; the energy of those readings is not known",
			  name, meter->integral.resets);
	if (meter->event->info.unsampled)
		diag_warn(
			"%s: the sensor was silent for so long that %.3g " SENSOR_UNIT
			" are in no sample",
			name, spread->unsampled * SENSOR_SCALE);
	if (reach >= last.stop)
		return;
	reach = reach > last.begin ? reach : last.begin;
	diag_warn("%s: the sensor told nothing of the last %.2f s", name,
		  (double)(last.stop - reach) / NSEC_PER_SEC);
	diag_hint(
		"if it is only slow, give the time between its updates with the term interval=MS");
}

void meters_warn(const struct meters *meters)
{
	for (size_t i = 0; i < meters->nr; i++)
		meter_warn(&meters->meter[i]);
}

void meters_close(struct meters *meters)
{
	for (size_t i = 0; i < meters->nr; i++) {
		struct meter *meter = &meters->meter[i];

		poller_stop(&meter->poller);
		spread_free(&meter->spread);
		free(meter->runs);
		free(meter->stretches);
		free(meter->sampled_at);
	}
	free(meters->meter);
}
