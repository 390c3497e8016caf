// SPDX-License-Identifier: GPL-2.0-only
/*
 * The timer that stands in for the overflow interrupt.
 *
 * A tick is one interrupt, or with a window two: the first reads the counters
 * and the second samples. An event that needs a far longer window than the rest
 * of its group gets an earlier opening, so that it does not blur them.
 */
#include <asm/irq_regs.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "limit.h"
#include "stats.h"
#include "tick.h"
#include "wake.h"

/* Windows within this factor of each other open together. */
#define WINDOW_SPREAD 4
/* A window is short up to this many times the cost of its interrupts. */
#define WINDOW_SHORT 8
/* Attempts after which a tick goes without a window. */
#define WINDOW_TRIES 4

/* The most that is added to a delay that proved too short. */
#define MARGIN_MAX_NS (200 * NSEC_PER_USEC)
/* That and the slack fade by this part on each tick that is timed. */
#define ALLOWANCE_FADE 64

/* A pause is brief if this many fit in an interval, or in a throttled wait. */
#define PAUSE_BRIEF 8

/* A cheap tick is timed once in so many, at random: the clock adds to its cost. */
#define COST_EVERY 32
#define COST_CHEAP_NS (10 * NSEC_PER_USEC)

/* Uniform in [0, @range). The kernel's generators lock, or cost far more. */
static u32 tick_random(struct softpmi_tick *tick, u32 range)
{
	tick->random = tick->random * 1664525 + 1013904223;
	return mul_u32_u32(tick->random, range) >> 32;
}

/* In this interrupt, which wrote @samples. */
static u32 tick_time_spent(const struct softpmi_tick *tick, u32 samples)
{
	return softpmi_limit_credible(ktime_get() - tick->moment.now,
				      tick->cost_ns, samples);
}

/* What the samplers ask of the next tick. */
struct tick_wish {
	u32 interval_ns;
	u32 window_ns;
};

static void tick_wish_add(struct tick_wish *wish,
			  const struct softpmi_sampler *sampler)
{
	wish->interval_ns = min(wish->interval_ns, sampler->interval_ns);
	wish->window_ns = max(wish->window_ns, sampler->window_ns);
}

static void tick_grant(struct softpmi_tick *tick, struct tick_wish wish)
{
	u32 floor_ns = READ_ONCE(softpmi_limits.interval_ns);

	tick->moment.throttled = wish.interval_ns < floor_ns;
	tick->moment.mean_ns = max(wish.interval_ns, floor_ns);
	tick->window_ns = wish.window_ns;
}

static void tick_plan(struct softpmi_tick *tick)
{
	struct tick_wish wish = { .interval_ns = NSEC_PER_SEC };
	struct softpmi_sampler *sampler;

	list_for_each_entry(sampler, &tick->samplers, node)
		tick_wish_add(&wish, sampler);
	tick_grant(tick, wish);
}

/*
 * Open the longest windows that are still shut, and return the time of the next
 * opening or of the close.
 */
static ktime_t tick_open(struct softpmi_tick *tick)
{
	u32 window_ns = tick->window_ns, next_ns = 0, delay_ns;
	struct softpmi_moment *moment = &tick->moment;
	struct softpmi_sampler *sampler;

	list_for_each_entry(sampler, &tick->samplers, node) {
		if (unlikely(sampler->open || !sampler->window_ns))
			continue;
		if (unlikely(sampler->window_ns < window_ns / WINDOW_SPREAD)) {
			next_ns = max(next_ns, sampler->window_ns);
			continue;
		}
		softpmi_sampler_open(sampler, moment);
	}

	/* A shorter window may fit where a longer one was spoiled. */
	if (unlikely(next_ns | tick->spoiled))
		window_ns = max((window_ns - next_ns) >> (2 * tick->spoiled),
				tick->cal.min_window_ns);
	delay_ns = softpmi_calibrate_delay(&tick->cal, window_ns);
	delay_ns += tick->margin_ns;
	tick->window_ns = next_ns;
	tick->expected_ns = window_ns + tick->cal.irq_cost_ns + tick->margin_ns;
	tick->irq_seq = compat_timer_irq_seq(&tick->timer);
	tick->opener = current;
	if (unlikely(tick->cost_ns > COST_CHEAP_NS))
		tick->opening_ns =
			min_t(u32, tick->opening_ns + tick_time_spent(tick, 0),
			      SOFTPMI_LIMIT_COST_MAX_NS);
	return moment->now + delay_ns;
}

/*
 * A window is no use if another task ran in it, if its timer expired before the
 * opening interrupt had returned, or if it closes late. Between threads the perf
 * core may swap contexts and tell the PMU nothing, hence ->opener.
 */
static bool tick_window_is_spoiled(struct softpmi_tick *tick, ktime_t now)
{
	unsigned int irqs = compat_timer_irq_seq(&tick->timer) - tick->irq_seq;
	s64 late_ns;

	if (unlikely(!irqs)) {
		/* Once is chance. Twice, and calibration was too hopeful. */
		if (tick->spoiled)
			tick->margin_ns =
				min_t(u64, MARGIN_MAX_NS,
				      tick->margin_ns + now - tick->moment.now);
		return true;
	}
	if (unlikely(tick->opener != current))
		return true;

	/* In a short window, another timer's interrupt drowns the workload. */
	if (irqs > 1 &&
	    tick->expected_ns < WINDOW_SHORT * tick->cal.irq_cost_ns)
		return true;

	/*
	 * Late, it may hold the work of a timer that shared an interrupt with
	 * us. Where lateness is usual, ->slack_ns grows to allow for it.
	 */
	late_ns = now - tick->moment.now - tick->expected_ns - tick->slack_ns;
	if (likely(late_ns <= (s64)tick->cal.irq_cost_ns
				      << (2 * tick->spoiled)))
		return false;

	tick->slack_ns += min_t(s64, late_ns, 2LL * tick->cal.irq_cost_ns) / 4;
	return true;
}

/*
 * Drop the open windows, and return how soon to try again. Moving the sample to
 * the next stretch of running time, not dropping it, is what keeps threads with
 * short stretches from being undercounted.
 */
static u32 tick_spoil(struct softpmi_tick *tick)
{
	const struct softpmi_calibration *cal = &tick->cal;
	struct softpmi_sampler *sampler;
	u32 window_ns = 0;

	softpmi_stats_add(spoiled_windows, 1);
	tick->spoiled += tick->spoiled < WINDOW_TRIES;
	list_for_each_entry(sampler, &tick->samplers, node) {
		sampler->open = false;
		window_ns = max(window_ns, sampler->window_ns);
	}
	tick->window_ns = tick->spoiled < WINDOW_TRIES ? window_ns : 0;
	tick->opener = NULL;

	/* Long enough to leave this interrupt, or the timer core sees a hang. */
	return 2 * (cal->irq_cost_ns + cal->min_delay_ns + tick->margin_ns);
}

static void tick_note_idle(struct softpmi_tick *tick, bool idle)
{
	struct softpmi_moment *moment = &tick->moment;

	moment->stayed_idle = false;
	if (unlikely(idle)) {
		unsigned long switches = current->nvcsw + current->nivcsw;

		moment->stayed_idle = moment->idle &&
				      switches == tick->idle_switches;
		tick->idle_switches = switches;
	}
	moment->idle = idle;
}

/* What this tick took, with all its interrupts. */
static u32 tick_cost(struct softpmi_tick *tick, u32 samples)
{
	if (unlikely(samples > tick->moment.readers ||
		     tick->cost_ns > COST_CHEAP_NS ||
		     tick->random < U32_MAX / COST_EVERY || !tick->cost_ns)) {
		tick->cost_ns = tick_time_spent(tick, samples);
		tick->margin_ns -=
			DIV_ROUND_UP(tick->margin_ns, ALLOWANCE_FADE);
		tick->slack_ns -= DIV_ROUND_UP(tick->slack_ns, ALLOWANCE_FADE);
	}

	return tick->cost_ns + tick->opening_ns +
	       tick->moment.irqs * tick->cal.irq_cost_ns;
}

static void tick_throttle(struct softpmi_tick *tick)
{
	tick->moment.throttled = true;
	softpmi_stats_add(throttled, 1);
}

/* Set the time of the next tick, within this CPU's budget. */
static void tick_advance(struct softpmi_tick *tick,
			 struct softpmi_budget *budget, u32 cost_ns)
{
	struct softpmi_moment *moment = &tick->moment;
	ktime_t earliest = softpmi_limit_charge(budget, moment->now, cost_ns);
	u32 mean_ns = moment->mean_ns, jitter_ns;

	/* Intervals spread over a whole mean make each phase independent. */
	jitter_ns = tick_random(tick, mean_ns);
	tick->due += tick->nojitter ? mean_ns : mean_ns / 2 + jitter_ns;

	/* A late tick is not made up for by a volley. */
	if (unlikely(tick->due < moment->now + 2 * (s64)cost_ns))
		tick->due = moment->now + max(2 * cost_ns, mean_ns / 2);

	if (unlikely(tick->due < earliest)) {
		moment->throttled = true;
		moment->mean_ns = clamp_t(s64, earliest - moment->now, mean_ns,
					  NSEC_PER_SEC);
		tick->due = earliest;
		if (!tick->nojitter)
			tick->due += tick_random(tick, moment->mean_ns / 2);
	}
	if (unlikely(moment->throttled))
		tick_throttle(tick);
}

/* The CPU must rest: try again later. */
static noinline ktime_t tick_yield(struct softpmi_tick *tick,
				   struct softpmi_budget *budget)
{
	struct softpmi_moment *moment = &tick->moment;
	u32 cost_ns = tick->opening_ns + moment->irqs * tick->cal.irq_cost_ns;
	struct softpmi_sampler *sampler;

	list_for_each_entry(sampler, &tick->samplers, node)
		sampler->open = false;
	tick->opener = NULL;
	tick->opening_ns = 0;
	moment->irqs = 0;

	tick_plan(tick);
	tick_throttle(tick);
	tick->due = softpmi_limit_retry(budget, cost_ns);
	return tick->due;
}

/* The interrupt that samples. Returns the time of the next tick. */
static ktime_t tick_sample(struct softpmi_tick *tick, bool idle)
{
	struct softpmi_budget *budget = this_cpu_ptr(&softpmi_budget);
	struct tick_wish wish = { .interval_ns = NSEC_PER_SEC };
	struct softpmi_moment *moment = &tick->moment;
	struct softpmi_sampler *sampler;
	struct softpmi_stats *stats;
	u32 cost_ns, samples = 0;
	unsigned int wakes = 0;

	if (unlikely(moment->now < budget->rest_until))
		return tick_yield(tick, budget);

	tick_note_idle(tick, idle);

	/* An overflow handler may stop events, which keep their ->next. */
	list_for_each_entry(sampler, &tick->samplers, node) {
		struct perf_event *event = sampler->event;

		if (likely(event)) {
			samples += softpmi_sampler_fire(sampler, moment);
			wakes |= softpmi_wake_is_due(event);
		}
		tick_wish_add(&wish, sampler);
	}
	tick_grant(tick, wish);

	cost_ns = tick_cost(tick, samples);
	stats = this_cpu_ptr(&softpmi_stats);
	stats->ticks++;
	stats->samples += samples;
	stats->windows += !!tick->opener;

	tick->opener = NULL;
	tick->spoiled = 0;
	moment->irqs = 0;
	moment->odd = !moment->odd;
	tick->opening_ns = 0;

	/* The core has raised an interrupt for that, too. */
	if (unlikely(wakes))
		cost_ns += softpmi_wake(samples) + tick->cal.irq_cost_ns;
	stats->handler_ns += cost_ns;
	tick_advance(tick, budget, cost_ns);
	return tick->due;
}

/* One interrupt of the tick. Returns the time of the next. */
static ktime_t tick_step(struct softpmi_tick *tick, ktime_t now)
{
	struct softpmi_moment *moment = &tick->moment;
	bool spoiled = tick->opener && tick_window_is_spoiled(tick, now);
	bool idle = is_idle_task(current);

	moment->now = now;
	moment->irqs++;

	if (unlikely(spoiled))
		return now + tick_spoil(tick);
	if (tick->window_ns && likely(!idle))
		return tick_open(tick);

	/* Some clock drivers run timers outside an interrupt. */
	moment->regs = get_irq_regs();
	if (unlikely(!moment->regs))
		return now + moment->mean_ns;
	return tick_sample(tick, idle);
}

static enum hrtimer_restart tick_fire(struct hrtimer *timer)
{
	struct softpmi_tick *tick =
		container_of(timer, struct softpmi_tick, timer);
	ktime_t now;

	lockdep_assert_irqs_disabled();

	/* The timer was left behind, and the tick is not ours to touch. */
	if (unlikely(READ_ONCE(tick->cpu) != smp_processor_id()))
		return HRTIMER_NORESTART;

	/* It is early if it ran on while the tick was paused. */
	now = ktime_get();
	if (likely(now >= tick->next)) {
		tick->firing = true;
		tick->next = tick_step(tick, now);
		tick->firing = false;
	}

	hrtimer_set_expires(timer, tick->next);
	return HRTIMER_RESTART;
}

/* Have the timer fire on this CPU, at tick->next or before. */
static void tick_arm(struct softpmi_tick *tick)
{
	struct hrtimer *timer = &tick->timer;

	/*
	 * A timer whose handler is running cannot move. The wait is short and
	 * safe under any lock, since on that CPU the handler returns at once.
	 */
	if (unlikely(!compat_timer_is_local(timer)))
		hrtimer_cancel(timer);
	else if (hrtimer_is_queued(timer) &&
		 hrtimer_get_expires(timer) <= tick->next)
		return;

	hrtimer_start(timer, tick->next, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* @sampler has started to run. With @afresh its period is new. */
void softpmi_tick_join(struct softpmi_tick *tick,
		       struct softpmi_sampler *sampler, bool afresh)
{
	struct softpmi_moment *moment = &tick->moment;
	int cpu = smp_processor_id();
	ktime_t now;

	lockdep_assert_irqs_disabled();

	list_add_tail(&sampler->node, &tick->samplers);
	if (likely(sampler->counter->cal.min_window_ns))
		tick->cal = sampler->counter->cal;
	if (moment->readers++ && !afresh)
		return;

	now = ktime_get();
	if (unlikely(afresh)) {
		if (tick->opener)
			tick_spoil(tick);
		tick_plan(tick);
		/* A random phase gives a short life its fair chance. */
		tick->next = now + (tick->nojitter ?
					    moment->mean_ns :
					    tick_random(tick, moment->mean_ns));
		if (tick->next < softpmi_limit_earliest()) {
			tick->next = softpmi_limit_earliest();
			tick_throttle(tick);
		}
		tick->due = tick->next;
	} else {
		s64 pause_ns = now - tick->paused_at;
		s64 wait_ns = max_t(s64, moment->mean_ns,
				    tick->next - tick->paused_at);

		tick->next += pause_ns;
		tick->due += pause_ns;
		tick->pauses_briefly = pause_ns * PAUSE_BRIEF < wait_ns;
	}

	if (likely(!tick->firing))
		tick_arm(tick);
	WRITE_ONCE(tick->cpu, cpu);
}

/* @sampler stops running. May be called from inside the tick's handler. */
void softpmi_tick_leave(struct softpmi_tick *tick,
			struct softpmi_sampler *sampler)
{
	lockdep_assert_irqs_disabled();

	if (unlikely(tick->opener))
		tick->next = ktime_get() + tick_spoil(tick);

	__list_del_entry(&sampler->node);
	if (--tick->moment.readers)
		return;

	WRITE_ONCE(tick->cpu, -1);
	tick->paused_at = ktime_get();

	/*
	 * Programming the timer twice is most of the cost of a context switch.
	 * For a task that comes straight back, an idle interrupt now and then
	 * is cheaper.
	 */
	if (!tick->pauses_briefly)
		hrtimer_try_to_cancel(&tick->timer);
}

struct softpmi_ticks *softpmi_ticks_alloc(unsigned int nr, bool nojitter)
{
	struct softpmi_ticks *ticks;
	unsigned int i;

	ticks = kvzalloc(struct_size(ticks, tick, nr), GFP_KERNEL_ACCOUNT);
	if (!ticks)
		return NULL;

	refcount_set(&ticks->refs, 1);
	ticks->nr = nr;
	for (i = 0; i < nr; i++) {
		struct softpmi_tick *tick = &ticks->tick[i];

		hrtimer_setup(&tick->timer, tick_fire, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_PINNED_HARD);
		tick->cpu = -1;
		tick->cal = softpmi_calibration;
		INIT_LIST_HEAD(&tick->samplers);
		tick->nojitter = nojitter;
		tick->random = get_random_u32();
	}
	return ticks;
}

/* May sleep. The caller's samplers have left. */
void softpmi_ticks_put(struct softpmi_ticks *ticks)
{
	unsigned int i;

	if (!ticks || !refcount_dec_and_test(&ticks->refs))
		return;

	for (i = 0; i < ticks->nr; i++)
		hrtimer_cancel(&ticks->tick[i].timer);
	kvfree(ticks);
}
