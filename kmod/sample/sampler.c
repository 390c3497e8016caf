// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samplers. A sampler is the part that one perf event, with all that inherit
 * from it, plays in the ticks of one CPU.
 *
 * It reads the event's counter at both ends of each window and of each
 * interval. What it sees there is an observation (weight/observation.h).
 * weight/ turns an observation into a weight, which is the number of events
 * that a sample stands for. The sampler then applies the event's exclude flags,
 * and passes the sample to emit.c.
 *
 * An event with a frequency asks for a fixed mean interval. One with a period,
 * as from "perf record -c", is paced: its interval follows the counter's recent
 * rate, so that about one period is counted in each.
 */
#include <linux/math64.h>

#include "../../uapi/softpmi.h"
#include "sample/calibrate.h"
#include "sample/sampler.h"

#define CREATE_TRACE_POINTS
#include "sample/trace.h"

/* Bounds of the interval when it is paced by the event rate. */
#define PACE_FIRST_NS (100 * NSEC_PER_USEC)
#define PACE_MAX_NS (16 * NSEC_PER_MSEC)
/* An interval with this many periods in it means that the rate has jumped. */
#define PACE_JUMP 32

/* An interval is taken to last at least this long, whatever a slow clock says. */
#define ELAPSED_MIN_NS 1000

void softpmi_sampler_init(struct softpmi_sampler *sampler,
			  const struct perf_event_attr *attr)
{
	sampler->freq = attr->freq;
	sampler->weighted = attr->freq &&
			    attr->sample_type & PERF_SAMPLE_PERIOD;
	sampler->nowindow = SOFTPMI_TERM_GET(attr, nowindow);
	sampler->observe = SOFTPMI_TERM_GET(attr, observe);
	sampler->fixed_length_ns = SOFTPMI_TERM_GET(attr, window);
	softpmi_estimator_init(&sampler->estimator);
}

/*
 * Choose how to sample @counter. A sampler can move to another CPU, whose
 * counter may differ, as on big.LITTLE.
 */
void softpmi_sampler_bind(struct softpmi_sampler *sampler,
			  struct softpmi_counter *counter)
{
	const struct softpmi_traits *traits = &counter->traits;
	const struct perf_event *event = sampler->event;
	const struct perf_event_attr *attr = &event->attr;
	bool excludes = attr->exclude_user || attr->exclude_kernel;

	sampler->counter = counter;
	sampler->bound = READ_ONCE(counter->held) || counter->share.domain;
	sampler->uses_windows =
		!sampler->nowindow && softpmi_timing.min_window_ns &&
		counter->cal.allows_windows &&
		(sampler->fixed_length_ns || !traits->follows_time);
	sampler->counts_kernel = !traits->filters || !attr->exclude_kernel;
	sampler->steady = !sampler->uses_windows && traits->follows_time &&
			  !traits->shared && !traits->is_clock &&
			  ((traits->filters && excludes) || !event->hw.target);
	sampler->direct = sampler->weighted && !excludes &&
			  !attr->exclude_idle &&
			  !(attr->sample_type & PERF_SAMPLE_READ);

	if (!sampler->plan.stride)
		softpmi_plan_init(&sampler->plan, traits->software,
				  !sampler->weighted,
				  softpmi_timing.irq_cost_ns);
}

/* Start afresh from the event's attr.sample_period. The sampler is running. */
void softpmi_sampler_set_period(struct softpmi_sampler *sampler, u64 period)
{
	sampler->period = period;
	if (!sampler->weighted)
		softpmi_quanta_init(&sampler->quanta, period);
	sampler->interval_ns = PACE_FIRST_NS;
	if (sampler->freq)
		sampler->interval_ns = div64_u64(NSEC_PER_SEC, period) ?: 1;
	sampler->plan.interval_ns = sampler->interval_ns;
}

static u32 sampler_add_ns(u32 sum_ns, u32 ns)
{
	return sum_ns + ns < ns ? U32_MAX : sum_ns + ns;
}

/*
 * A group's tick runs at the rate of its fastest event, and slower events skip
 * some ticks: one at 1 kHz beside one at 4 kHz takes every fourth. Returns
 * whether the sampler takes part in this tick.
 */
bool softpmi_sampler_takes_turn(struct softpmi_sampler *sampler, u32 mean_ns)
{
	if (!sampler->freq)
		return true;

	sampler->credit_ns += mean_ns;
	if (sampler->credit_ns < sampler->interval_ns)
		return false;
	sampler->credit_ns %= sampler->interval_ns;
	return true;
}

/* For a sampler that uses windows. Returns whether it wants any on this tick. */
bool softpmi_sampler_plan_windows(struct softpmi_sampler *sampler,
				  const struct softpmi_tick_context *context)
{
	sampler->span_ns = sampler_add_ns(sampler->span_ns, context->span_ns);
	if (!sampler->has_turn)
		return false;

	if (sampler->fixed_length_ns) {
		sampler->length_ns = min(sampler->fixed_length_ns,
					 sampler->interval_ns / 2 + 1);
		sampler->windows = 1;
	} else {
		sampler->length_ns = sampler->plan.length_ns;
		sampler->windows = softpmi_plan_next_chain(&sampler->plan);
	}

	/*
	 * Open no window on an idle CPU. Windows keep the CPU awake, so they
	 * would not be typical of an interval that it mostly sleeps through.
	 */
	sampler->windows_left = context->idle ? 0 : sampler->windows;
	return sampler->windows_left;
}

/* Whether the tick landed in a mode that the event excludes. */
static bool sampler_excludes_mode(const struct softpmi_sampler *sampler,
				  const struct softpmi_tick_context *context)
{
	const struct perf_event_attr *attr = &sampler->event->attr;

	return user_mode(context->regs) ? attr->exclude_user :
					  attr->exclude_kernel;
}

/*
 * A sample fell in a mode that the event excludes. Returns the registers that
 * its weight belongs to, or NULL for no sample.
 *
 * If the counter cannot filter, it has counted the excluded code. The weight is
 * then that code's, and is dropped.
 *
 * If the counter filters, the events happened just before the change of mode,
 * as a page fault under ":u" does. They go to the place where the task entered
 * the kernel. That is not possible with sigtrap, which insists on the
 * interrupted address, nor under ":k", as the task has left the kernel. Then
 * the next sample gets the weight.
 */
static struct pt_regs *
sampler_divert(struct softpmi_sampler *sampler,
	       const struct softpmi_tick_context *context,
	       const struct softpmi_sample *sample)
{
	struct pt_regs *regs = NULL;

	if (!sampler->counter->traits.filters || context->idle ||
	    !sample->weight)
		return NULL;

	if (!sampler->event->attr.exclude_user &&
	    !compat_event_has_sigtrap(sampler->event))
		regs = softpmi_emit_user_regs();
	if (!regs)
		sampler->estimator.carried += sample->weight;
	return regs;
}

/*
 * The events in a mean interval at the recent rate, or @weight while no rate is
 * known.
 *
 * A window is written before the rate has seen its interval. If events have just
 * become frequent, the rate would cut its weight into thousands of samples. So a
 * tick gets at most as many as the rate covers ticks, plus those of a lucky hit.
 */
static u64 sampler_typical_weight(const struct softpmi_sampler *sampler,
				  const struct softpmi_tick_context *context,
				  u64 weight)
{
	u32 ns = max(sampler->interval_ns, context->mean_ns);
	u64 most, least;

	if (!sampler->rate.events)
		return weight;
	most = div_u64(sampler->rate.ns, ns) + SOFTPMI_PLAN_EQUAL_ODDS;
	least = softpmi_mul_div(sampler->quanta.rest + weight,
				sampler->windows ?: 1, most);
	return max(softpmi_rate_events_in(&sampler->rate, ns), least + 1);
}

/*
 * The slow way to write @sample: apply the exclude flags, update the count for
 * PERF_SAMPLE_READ, and split the weight into equal samples if the event needs
 * those. Returns the number of samples written.
 */
static noinline u32 sampler_write(struct softpmi_sampler *sampler,
				  const struct softpmi_tick_context *context,
				  struct softpmi_sample *sample)
{
	struct perf_event *event = sampler->event;

	if (unlikely(event->attr.exclude_idle) && is_idle_task(current))
		return 0;
	if (unlikely(sampler_excludes_mode(sampler, context))) {
		sample->regs = sampler_divert(sampler, context, sample);
		if (!sample->regs)
			return 0;
	}

	if (unlikely(event->attr.sample_type & PERF_SAMPLE_READ))
		event->pmu->read(event);

	if (sampler->weighted) {
		softpmi_emit(event, sample);
		return 1;
	}

	/* The reader can only count samples, so make them equal. */
	if (sampler->freq)
		sampler->quanta.size = sampler_typical_weight(sampler, context,
							      sample->weight);
	return softpmi_emit_quanta(event, sample, &sampler->quanta, context);
}

/* The word for PERF_SAMPLE_TRANSACTION. */
static u64 sampler_describe(const struct softpmi_sampler *sampler, u64 events,
			    u32 scale, bool last)
{
	const struct perf_event_attr *attr = &sampler->event->attr;
	bool partial = attr->exclude_idle ||
		       (!sampler->counter->traits.filters &&
			(attr->exclude_user || attr->exclude_kernel));

	return min_t(u64, events, U32_MAX) |
	       (u64)scale << SOFTPMI_OBSERVED_SCALE_SHIFT |
	       (last ? SOFTPMI_OBSERVED_TICK : 0) |
	       (partial ? SOFTPMI_OBSERVED_PARTIAL : 0);
}

/*
 * No workload ran in the window that has just closed, so all its events are
 * overhead. Keep them with those of the last such windows.
 */
void softpmi_sampler_note_overhead(struct softpmi_sampler *sampler, bool user)
{
	struct softpmi_overhead *overhead = &sampler->overhead[user];
	const u32 nr = ARRAY_SIZE(overhead->events);

	overhead->events[overhead->seen % nr] =
		min_t(u64, sampler->window_events, U32_MAX);
	overhead->seen = overhead->seen + 1 < 2 * nr ? overhead->seen + 1 : nr;
}

/*
 * The events that the window's own interrupts added. For an aimed window, that
 * is the least that the last three empty windows counted: anything above it
 * varies too much to be told from the workload's events. For a plain window it
 * is known from calibration.
 */
static u64 sampler_overhead(const struct softpmi_sampler *sampler,
			    const struct softpmi_tick_context *context,
			    const struct softpmi_window_result *result)
{
	const u32 *events = sampler->overhead[result->user].events;
	const struct softpmi_counter_cost *cal = &sampler->counter->cal;

	if (!sampler->counts_kernel)
		return 0;
	if (result->aimed)
		return min3(events[0], events[1], events[2]);
	return cal->irq_events +
	       (u64)(context->nr_samplers - 1) * cal->read_events;
}

/*
 * A context switch has held the chain up, so the chain's end covers code that it
 * would not have reached in time. If that is user code, it must not stand for the
 * switch. Returns what is left of @stands_for_ns without that part of the window.
 */
static noinline u32 sampler_unheld_ns(const struct softpmi_sampler *sampler,
				      u32 held_ns, u32 length_ns,
				      u32 stands_for_ns)
{
	s64 in_time_ns = (sampler->windows_left + 1LL) * length_ns - held_ns;

	return softpmi_mul_div(stands_for_ns,
			       clamp_t(s64, in_time_ns, 0, length_ns),
			       length_ns);
}

/* Weigh the window that has just closed, and write its sample. */
void softpmi_sampler_take_window(struct softpmi_sampler *sampler,
				 struct softpmi_tick_context *context,
				 const struct softpmi_window_result *result)
{
	const struct perf_event_attr *attr = &sampler->event->attr;
	bool last;
	bool in_kernel = result->kernel_ip && !attr->exclude_kernel;
	struct softpmi_sample sample = { .regs = context->regs,
					 .window_ns = result->measured_ns };
	struct softpmi_window_seen seen = { .length_ns = result->length_ns,
					    .moved = result->moved };
	u32 parts = 1;

	/*
	 * A plain window over twice as long as planned replaces all that are
	 * left of the chain.
	 */
	if (!result->aimed && result->length_ns / 2 > sampler->length_ns)
		parts = sampler->windows_left;
	sampler->windows_left -= parts;
	sampler->in_window = false;
	last = !sampler->windows_left;

	seen.events = sampler->window_events -
		      min(sampler->window_events,
			  sampler_overhead(sampler, context, result));
	seen.stands_for_ns = sampler->span_ns / sampler->windows * parts;
	if (unlikely(context->held_ns) && user_mode(context->regs))
		seen.stands_for_ns =
			sampler_unheld_ns(sampler, context->held_ns,
					  seen.length_ns, seen.stands_for_ns);
	if (in_kernel)
		seen.opened_at = result->kernel_ip;
	else if (!attr->exclude_user)
		seen.opened_at = result->user_ip;

	if (!sampler->fixed_length_ns)
		softpmi_plan_note_window(&sampler->plan, &seen);
	sample.weight =
		softpmi_estimator_weigh_window(&sampler->estimator, &seen);
	trace_softpmi_window(sampler->event->id, &seen, sample.weight);

	if (sampler->observe) {
		sample.opened_at = seen.opened_at;
		sample.observed =
			sampler_describe(sampler, seen.events,
					 sampler->estimator.scale, last) |
			(in_kernel ? SOFTPMI_OBSERVED_OPENED_IN_KERNEL : 0);
	}
	if (sample.weight || (last && sampler->observe && sampler->weighted))
		context->samples += sampler_write(sampler, context, &sample);
}

/*
 * For an event with a period: ask for the next tick when one more period should
 * have been counted. The interval at most doubles each time.
 */
static void sampler_pace(struct softpmi_sampler *sampler, u32 mean_ns)
{
	u64 ns = softpmi_rate_time_for(&sampler->rate, sampler->period);

	/* Tick twice as often: two samples in one tick would raise only one signal. */
	if (softpmi_emit_needs_core(sampler->event))
		ns /= 2;

	ns = min_t(u64, ns, sampler->quanta.interval_ns);
	sampler->interval_ns = min3(ns, 2ULL * mean_ns, (u64)PACE_MAX_NS) ?: 1;
	sampler->plan.interval_ns = max(sampler->interval_ns, mean_ns);
}

static noinline void
sampler_note_rate(struct softpmi_sampler *sampler,
		  const struct softpmi_tick_context *context,
		  const struct softpmi_interval_seen *seen)
{
	softpmi_quanta_note_interval(&sampler->quanta, seen->elapsed_ns,
				     context->throttled);
	if (!sampler->freq && seen->change / PACE_JUMP > sampler->period)
		sampler->rate = (struct softpmi_rate){};
	softpmi_rate_add(&sampler->rate, seen->change, seen->elapsed_ns);
	if (!sampler->freq)
		sampler_pace(sampler, context->mean_ns);
}

static enum softpmi_landing
sampler_landing(const struct softpmi_sampler *sampler,
		const struct softpmi_tick_context *context)
{
	if (unlikely(context->idle))
		return sampler->saw_task ? SOFTPMI_IDLE :
					   SOFTPMI_IDLE_THROUGHOUT;
	if (!sampler->direct && sampler->counter->traits.filters &&
	    sampler_excludes_mode(sampler, context))
		return SOFTPMI_UNCOUNTED;
	return SOFTPMI_COUNTED;
}

/*
 * How much longer than the mean this interval was drawn, in 1024ths of the time
 * that the sampler's windows stand for. Ticks that the sampler skipped count as
 * being of mean length.
 */
static s32 sampler_jitter(const struct softpmi_sampler *sampler,
			  const struct softpmi_tick_context *context)
{
	s32 unit_ns = sampler->span_ns / SOFTPMI_ONE + 1;

	return clamp_t(s32, context->jitter_ns / unit_ns, -(s32)SOFTPMI_ONE,
		       SOFTPMI_ONE);
}

/* Weigh the interval for a sampler that uses windows, and update its plan. */
static noinline u64
sampler_weigh_windowed(struct softpmi_sampler *sampler,
		       const struct softpmi_interval_seen *seen)
{
	u64 estimate = sampler->estimator.estimate, weight;

	weight = softpmi_estimator_weigh_interval(&sampler->estimator, seen,
						  sampler->windows);
	if (!sampler->fixed_length_ns) {
		softpmi_plan_note_interval(&sampler->plan, seen,
					   estimate + weight);
		if (sampler->freq)
			sampler->interval_ns =
				min_t(u64, NSEC_PER_SEC,
				      mul_u32_u32(sampler->plan.interval_ns,
						  sampler->plan.stride));
	}
	softpmi_sampler_forget_tick(sampler);
	return weight;
}

static u64 sampler_weigh(struct softpmi_sampler *sampler,
			 const struct softpmi_interval_seen *seen)
{
	struct softpmi_counter *counter = sampler->counter;

	if (sampler->uses_windows)
		return sampler_weigh_windowed(sampler, seen);
	if (sampler->steady)
		return softpmi_steady_weigh(&counter->steady, seen->landing,
					    softpmi_interval_change(seen),
					    sampler_add_ns(seen->elapsed_ns,
							   seen->before_ns));
	if (counter->traits.follows_time && !counter->traits.shared)
		return softpmi_interval_change(seen);
	/* A shared counter's change was divided by busy time already. */
	if (counter->traits.shared)
		return seen->change;
	return softpmi_estimator_weigh_interval(&sampler->estimator, seen,
						false);
}

/* End the interval, and sample whatever weight no window has taken. */
void softpmi_sampler_end_tick(struct softpmi_sampler *sampler,
			      struct softpmi_tick_context *context)
{
	struct softpmi_sample sample = { .regs = context->regs };
	struct softpmi_interval_seen seen;
	bool last;
	u64 change;

	sampler->saw_task |= !context->stayed_idle;
	if (unlikely(!sampler->has_turn) && sampler->counter->paused)
		return;
	sampler->elapsed_ns =
		sampler_add_ns(sampler->elapsed_ns, context->elapsed_ns);
	if (unlikely(!sampler->has_turn))
		return;

	if (unlikely(sampler->splits_share))
		softpmi_sampler_collect_idle(sampler);
	change = softpmi_sampler_advance(&sampler->base,
					 softpmi_sampler_read(sampler));
	seen = (struct softpmi_interval_seen){
		.change = min(change, SOFTPMI_EVENTS_MAX),
		.elapsed_ns = max_t(u32, sampler->elapsed_ns, ELAPSED_MIN_NS),
		.before_ns = sampler->has_fired ? 0 : context->before_ns,
		/* This interrupt is not over, and takes about as long again. */
		.cost_ns = context->cost_ns + 2 * softpmi_timing.irq_cost_ns,
		.landing = sampler_landing(sampler, context),
		.drift = context->drift,
	};
	if (sampler->windows)
		seen.jitter = sampler_jitter(sampler, context);
	if (unlikely(sampler->windows_left))
		seen.unwindowed =
			SOFTPMI_ONE * sampler->windows_left / sampler->windows;
	sampler->elapsed_ns = 0;
	sampler->saw_task = false;
	sampler->has_fired = true;
	sampler->has_turn = false;

	/*
	 * One sample of each tick has SOFTPMI_OBSERVED_TICK. If the chain's
	 * last window did not write it, the interval does.
	 */
	last = !sampler->estimator.windows || sampler->windows_left;
	if (unlikely(!sampler->weighted))
		sampler_note_rate(sampler, context, &seen);
	sample.weight = sampler_weigh(sampler, &seen);
	trace_softpmi_interval(sampler->event->id, &seen, sample.weight);

	if (unlikely(sampler->observe)) {
		sample.observed =
			sampler_describe(sampler, 0, SOFTPMI_ONE, last);
		if (!sample.weight && last && sampler->weighted &&
		    sampler->uses_windows && seen.landing == SOFTPMI_COUNTED)
			context->samples +=
				sampler_write(sampler, context, &sample);
	}
	if (!sample.weight)
		return;
	if (likely(sampler->direct)) {
		softpmi_emit(sampler->event, &sample);
		context->samples++;
	} else {
		context->samples += sampler_write(sampler, context, &sample);
	}
}

/* A value that grows by what is counted in idle, while the tick is paused. */
static u64 sampler_read_idle(struct softpmi_sampler *sampler)
{
	if (sampler->counter->traits.shared)
		return softpmi_share_idle_value(&sampler->counter->share);
	return softpmi_sampler_read(sampler);
}

/* The CPU goes idle, and the sampler's tick stops. */
void softpmi_sampler_sleep(struct softpmi_sampler *sampler)
{
	if (!sampler->splits_share)
		sampler->idle_base = sampler_read_idle(sampler);
	sampler->splits_share = sampler->counter->traits.shared;
}

/* Take what was counted in idle out of the interval and the window under way. */
void softpmi_sampler_collect_idle(struct softpmi_sampler *sampler)
{
	u64 change = softpmi_sampler_advance(&sampler->idle_base,
					     sampler_read_idle(sampler));

	sampler->base += change;
	sampler->opened_value += change;
	sampler->idle_weight += change;
}

/* In the idle task: write what has been collected. Returns whether that was a sample. */
bool softpmi_sampler_write_idle(struct softpmi_sampler *sampler,
				struct pt_regs *regs)
{
	struct softpmi_sample sample = { .regs = regs,
					 .weight = sampler->idle_weight };
	struct perf_event *event = sampler->event;

	sampler->idle_weight = 0;
	if (!sample.weight || event->attr.exclude_kernel ||
	    event->attr.exclude_idle)
		return false;

	if (event->attr.sample_type & PERF_SAMPLE_READ)
		event->pmu->read(event);
	if (sampler->observe)
		sample.observed =
			sampler_describe(sampler, 0, SOFTPMI_ONE, true);
	softpmi_emit_to_ring(event, &sample);
	return true;
}
