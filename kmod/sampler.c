// SPDX-License-Identifier: GPL-2.0-only
/*
 * One event's part in a tick: weigh the moment, decide whose it is, and say how
 * soon and with what window the next should come.
 */
#include <linux/math64.h>

#include "../uapi/softpmi.h"
#include "event.h"
#include "sampler.h"

/* Bounds of the interval when it is paced by the event rate. */
#define PACE_FIRST_NS (100 * NSEC_PER_USEC)
#define PACE_MAX_NS (16 * NSEC_PER_MSEC)
/* An interval with this many periods in it means that the rate has jumped. */
#define PACE_JUMP 32

/* A window is made long enough that one in this many holds an event. */
#define WINDOW_ODDS 8
/* Past this part of the interval, a window is not worth its interrupt. */
#define WINDOW_WORTH 4
/* To outweigh its own interrupts, a window grows to this many times their cost. */
#define WINDOW_DILUTE 2

/* A window up to this long is planned anew only on every so many hits. */
#define WINDOW_SHORT_NS (4 * NSEC_PER_USEC)
#define REPLAN_EVERY 64

/* What the interrupts add varies by about one part in this many. */
#define RESIDUE_NOISE 128

/* Ticks in idle after which events that no tick can place are left to idle. */
#define IDLE_PATIENCE 256
/* What idle counted in one interval is scaled up by at most this for another. */
#define IDLE_STRETCH 256

void softpmi_sampler_init(struct softpmi_sampler *sampler,
			  const struct perf_event_attr *attr)
{
	sampler->freq = attr->freq;
	sampler->nowindow = SOFTPMI_TERM_GET(attr, nowindow);
	sampler->fixed_window_ns = SOFTPMI_TERM_GET(attr, window);
	sampler->idle_change = U64_MAX;
	softpmi_ledger_init(&sampler->ledger);
}

/* Settle what follows from the counter, which differs between kinds of core. */
void softpmi_sampler_bind(struct softpmi_sampler *sampler,
			  struct softpmi_counter *counter)
{
	const struct perf_event_attr *attr = &sampler->event->attr;
	const struct softpmi_calibration *cal = &counter->cal;
	bool weighted = sampler->freq && attr->sample_type & PERF_SAMPLE_PERIOD;

	sampler->counter = counter;
	sampler->bound = READ_ONCE(counter->event) || counter->share.domain;
	sampler->windows =
		!sampler->nowindow && cal->min_window_ns &&
		(sampler->fixed_window_ns || !counter->traits.follows_time);
	sampler->learns_residue = cal->irq_events && !sampler->fixed_window_ns;
	sampler->needs_rate = sampler->windows || !weighted;
	sampler->direct = weighted && !(attr->sample_type & PERF_SAMPLE_READ) &&
			  !attr->exclude_user && !attr->exclude_kernel &&
			  !attr->exclude_idle;
	if (!sampler->windows) {
		sampler->planned_ns = 0;
		sampler->window_ns = 0;
	}
}

static u32 sampler_plan_window(const struct softpmi_sampler *sampler)
{
	const struct softpmi_calibration *cal = &sampler->counter->cal;
	const struct softpmi_ledger *ledger = &sampler->ledger;
	u64 ns = cal->min_window_ns;

	if (sampler->fixed_window_ns)
		return max(cal->min_window_ns, min(sampler->fixed_window_ns,
						   sampler->interval_ns / 2));
	if (!ledger->recent_ns)
		return ns;

	if (cal->irq_events) {
		u64 even = softpmi_ledger_time_for(ledger, cal->irq_events);

		ns = max(ns,
			 min_t(u64, even, WINDOW_DILUTE * cal->irq_cost_ns));
	}
	ns = max(ns,
		 softpmi_ledger_time_for(ledger, ledger->grain) / WINDOW_ODDS);
	return ns > sampler->interval_ns / WINDOW_WORTH ? 0 : ns;
}

/* While every window catches events, planning each would only add to its cost. */
static bool sampler_plan_is_stale(const struct softpmi_sampler *sampler,
				  bool hit)
{
	u64 hits = sampler->ledger.hits;

	return !hit || hits < REPLAN_EVERY || !(hits % REPLAN_EVERY) ||
	       sampler->planned_ns > WINDOW_SHORT_NS;
}

static void sampler_next_window(struct softpmi_sampler *sampler,
				const struct softpmi_moment *moment, bool hit)
{
	if (sampler_plan_is_stale(sampler, hit))
		sampler->planned_ns = sampler_plan_window(sampler);

	sampler->window_ns = sampler->planned_ns;
	if (sampler->learns_residue && !moment->odd)
		sampler->window_ns *= 2;
}

/* Start afresh from the event's attr.sample_period. The sampler is running. */
void softpmi_sampler_set_period(struct softpmi_sampler *sampler, u64 period)
{
	sampler->period = period;
	sampler->quanta.size = period;
	sampler->quanta.rest = 0;
	sampler->interval_ns = PACE_FIRST_NS;
	if (sampler->freq)
		sampler->interval_ns = div64_u64(NSEC_PER_SEC, period) ?: 1;
	if (sampler->windows)
		sampler->planned_ns = sampler_plan_window(sampler);
	sampler->window_ns = sampler->planned_ns;
}

/* Aim the next tick one period ahead, and back off by doubling. */
static void sampler_pace(struct softpmi_sampler *sampler, u32 elapsed_ns)
{
	u64 ns = softpmi_ledger_time_for(&sampler->ledger, sampler->period);

	/* Two samples in one tick would share a signal. */
	if (softpmi_sample_needs_core(sampler->event))
		ns /= 2;

	ns = min3(ns, 2ULL * elapsed_ns, (u64)PACE_MAX_NS);
	sampler->interval_ns = ns ?: 1;
}

/* What idle counts in an interval of @ns, going by the last that it had alone. */
static u64 sampler_idle_change(const struct softpmi_sampler *sampler, u32 ns)
{
	u64 change = sampler->idle_change;

	if (!sampler->counter->traits.follows_time)
		return change == U64_MAX ? 0 : change;

	/* Such a counter may run on in idle, and intervals differ in length. */
	if (change == U64_MAX || ns <= sampler->idle_ns)
		return change;
	return mul_u64_u32_div(min(change, SOFTPMI_LEDGER_MAX),
			       min_t(u64, ns,
				     (u64)IDLE_STRETCH * sampler->idle_ns),
			       sampler->idle_ns);
}

/*
 * An idle CPU sleeps through most of the interval but never through a window,
 * and the interval may have held a task. So idle gets what it was last seen to
 * count when alone, and the rest stays owed to the tasks.
 */
static noinline u64 sampler_weigh_idle(struct softpmi_sampler *sampler,
				       const struct softpmi_moment *moment,
				       u64 change)
{
	u32 ns = clamp_t(s64, moment->now - sampler->fired_at, 1, U32_MAX);

	/* A shared counter's change was divided by busy time already. */
	if (sampler->counter->share.domain)
		return max_t(s64, sampler->ledger.owed, 0);

	if (!sampler->saw_task) {
		sampler->idle_change = change;
		sampler->idle_ns = ns;
		return change;
	}

	if (change && ++sampler->idle_misses > IDLE_PATIENCE)
		return softpmi_ledger_weigh_change(&sampler->ledger, change);
	return min(change, sampler_idle_change(sampler, ns));
}

/* Close the window. Sets *@window_ns if the weight comes from it. */
static u64 sampler_weigh_window(struct softpmi_sampler *sampler,
				const struct softpmi_moment *moment, u64 value,
				u64 change, u32 *window_ns)
{
	const struct softpmi_calibration *cal = &sampler->counter->cal;
	u32 irqs = moment->irqs - sampler->open_irq;
	u64 events = value - sampler->open_value;
	s64 span = moment->now - sampler->open_time - irqs * cal->irq_cost_ns;
	u32 ns = clamp_t(s64, span, cal->min_window_ns / 2 + 1, U32_MAX);
	u64 own;

	/* The other samplers read their counters between our two reads. */
	events -= min(events, (u64)(moment->readers - 1) * cal->read_events);
	if (sampler->learns_residue && irqs == 1)
		softpmi_residue_learn(&sampler->residue, cal->irq_events,
				      moment->odd, events, ns);

	own = (u64)irqs * (sampler->residue.events ?: cal->irq_events);
	if (unlikely(events <= own + own / RESIDUE_NOISE))
		return softpmi_ledger_weigh_miss(&sampler->ledger, change);

	*window_ns = ns;
	return softpmi_ledger_weigh_hit(&sampler->ledger, change, events - own,
					ns, sampler->elapsed_ns);
}

/* Whether the tick landed in code that the event excludes. */
static bool sampler_excludes(const struct softpmi_sampler *sampler,
			     const struct softpmi_moment *moment)
{
	const struct perf_event_attr *attr = &sampler->event->attr;

	if (user_mode(moment->regs))
		return attr->exclude_user;
	return attr->exclude_kernel || (moment->idle && attr->exclude_idle);
}

/*
 * The tick landed in excluded code. Returns the registers that @weight belongs
 * to, or NULL for no sample.
 */
static struct pt_regs *sampler_divert(struct softpmi_sampler *sampler,
				      const struct softpmi_moment *moment,
				      u64 weight)
{
	const struct perf_event_attr *attr = &sampler->event->attr;
	struct pt_regs *regs = NULL;

	/* The counter includes this code, so the weight is its share. */
	if (!sampler->counter->traits.filters || moment->idle)
		return NULL;

	/*
	 * The events are the user code's. What a window holds happened just
	 * before it entered the kernel, as a page fault does. A whole interval
	 * has no such tie to that place, and goes to the next sample. So does
	 * weight under sigtrap, which insists on the interrupted address.
	 */
	if (!attr->exclude_user && sampler->windows &&
	    !compat_event_has_sigtrap(sampler->event))
		regs = softpmi_sample_user_regs();
	if (!regs)
		sampler->ledger.owed += weight;
	return regs;
}

/* Write @weight for an event that filters, reads or counts its samples. */
static noinline u32 sampler_write(struct softpmi_sampler *sampler,
				  const struct softpmi_moment *moment,
				  u64 weight, u32 window_ns)
{
	struct perf_event *event = sampler->event;
	struct pt_regs *regs = moment->regs;

	if (unlikely(sampler_excludes(sampler, moment))) {
		regs = sampler_divert(sampler, moment, weight);
		if (!regs)
			return 0;
	}

	if (unlikely(event->attr.sample_type & PERF_SAMPLE_READ))
		softpmi_event_update(event);

	if (sampler->freq) {
		if (likely(event->attr.sample_type & PERF_SAMPLE_PERIOD)) {
			softpmi_sample_write(event, regs, weight, window_ns);
			return 1;
		}
		/* The reader can only count samples, so make them equal. */
		sampler->quanta.size =
			softpmi_ledger_events_in(&sampler->ledger, sampler->elapsed_ns) ?:
				1;
	}
	return softpmi_sample_write_quanta(
		event, regs, &sampler->quanta, weight, window_ns,
		softpmi_sample_burst(event, moment->readers),
		moment->throttled);
}

/* On a tick that a faster event shares, sit out all but a share of the ticks. */
static bool sampler_takes_turn(struct softpmi_sampler *sampler, u32 mean_ns)
{
	sampler->elapsed_ns += mean_ns;
	if (likely(mean_ns >= sampler->interval_ns) || !sampler->freq)
		return true;

	sampler->credit_ns += mean_ns;
	if (sampler->credit_ns < sampler->interval_ns)
		return false;
	sampler->credit_ns -= sampler->interval_ns;
	return true;
}

static void sampler_note_rate(struct softpmi_sampler *sampler, u64 change)
{
	if (!sampler->freq && change / PACE_JUMP > sampler->period)
		softpmi_ledger_forget_rate(&sampler->ledger);
	sampler->ledger.total += change;
	softpmi_ledger_note_rate(&sampler->ledger, change, sampler->elapsed_ns);
	if (!sampler->freq)
		sampler_pace(sampler, sampler->elapsed_ns);
}

/* End the interval, and the window if one is open. Returns samples written. */
u32 softpmi_sampler_fire(struct softpmi_sampler *sampler,
			 const struct softpmi_moment *moment)
{
	u64 value = softpmi_counter_read(sampler->counter);
	struct softpmi_ledger *ledger = &sampler->ledger;
	u32 window_ns = 0, written = 0;
	bool open = sampler->open;
	u64 change, weight;

	sampler->open = false;
	sampler->saw_task |= !moment->stayed_idle;
	if (!sampler_takes_turn(sampler, moment->mean_ns))
		return 0;

	change = value - sampler->base;
	sampler->base = value;
	ledger->owed += change;
	if (sampler->needs_rate)
		sampler_note_rate(sampler, change);

	if (unlikely(moment->idle)) {
		weight = sampler_weigh_idle(sampler, moment, change);
	} else {
		sampler->idle_misses = 0;
		if (open)
			weight = sampler_weigh_window(sampler, moment, value,
						      change, &window_ns);
		else if (sampler->windows)
			weight = softpmi_ledger_weigh_change(ledger, change);
		else
			weight = max_t(s64, ledger->owed, 0);
	}

	if (sampler->windows)
		sampler_next_window(sampler, moment, window_ns);
	ledger->owed -= weight;
	if (weight && sampler->direct) {
		softpmi_sample_write(sampler->event, moment->regs, weight,
				     window_ns);
		written = 1;
	} else if (weight) {
		written = sampler_write(sampler, moment, weight, window_ns);
	}
	sampler->fired_at = moment->now;
	sampler->elapsed_ns = 0;
	sampler->saw_task = false;
	return written;
}
