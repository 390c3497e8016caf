// SPDX-License-Identifier: GPL-2.0-only
/*
 * The plan: how long a sampler's next windows should be, and how many a tick
 * should have (its chain). Three errors depend on a window's length:
 *
 *   blur          a long window holds other functions than those at its ends
 *   disturbance   a short one holds mostly misses that its own interrupt has
 *                 caused, by evicting the workload's cache lines
 *   chance        a short one seldom holds an event, so the profile is noisy
 *
 * All three are measured, and the length moves to where the harm of blur equals
 * that of the other two together. A plan rests on earlier ticks alone, so it
 * cannot bias the estimator.
 *
 * A "hit" is a window that holds an event. The "gap" is the mean time between
 * two steps of the counter. To "fade" sums is to shrink them, so that recent
 * ticks count most.
 */
#include "weight/plan.h"

#define FIRST_LENGTH_NS 256
/* The plan is revised once in so many ticks, and sooner at first. */
#define REVISE_EVERY 64
/* The length stays until this many windows have been seen. */
#define WINDOWS_NEEDED 16
/* Counts of windows are kept in 16ths, so that small ones fade too. */
#define UNIT 16

/* The part of the profile that the worst blur spoils, in 1024ths. */
#define BLUR_HARM 768
/*
 * Disturbance spoils about this part of the profile, times the square of the
 * disturbance. A little is harmless: much of it falls on code that misses
 * anyway, and "softpmi report" takes some out.
 */
#define DISTURBANCE_HARM 170
/*
 * Windows may grow past SOFTPMI_PLAN_LONG_NS, up to DISTURBED_MAX_NS, only with
 * at least this much disturbance and at most this much blur; in 1024ths.
 */
#define DISTURBED_LEAST 100
#define DISTURBED_BLUR_MAX 128
#define DISTURBED_MAX_NS (16 * NSEC_PER_USEC)
/*
 * Chance spoils about this part, in 1024ths, divided by the square root of the
 * hits in a second.
 */
#define CHANCE_HARM 2048
/* Added to the drift, so that a rare call does not pass for blur; in 1024ths. */
#define DRIFT_LEAST 100

/* Events this far apart are rare: no short window would catch enough. */
#define RARE_GAP_NS (32 * NSEC_PER_USEC)
/* For rare events, windows are so long that one in this many is a hit. */
#define RARE_ODDS 8
/* Windows take at most this part of an interval; beyond it there are none. */
#define INTERVAL_PART 4
/* The counter's step size, its grain, is believed after this many changes. */
#define GRAIN_CHANGES 8

/*
 * What a tick may cost: about 4% of the default interval, and up to 7% on a board
 * where that would pay for fewer than so many interrupts.
 */
#define TICK_COST_NS 9500
#define TICK_COST_MAX_NS 17000
#define TICK_INTERRUPTS 7
/* A chain is made long enough for this many hits, in 1024ths. More gain little. */
#define CHAIN_HITS 410
/*
 * Starting a chain is costly. So the interval is stretched, by up to STRIDE_MAX
 * times, until a tick can afford this many windows.
 */
#define CHAIN_WORTHWHILE 4
#define STRIDE_MAX 4

void softpmi_plan_init(struct softpmi_plan *plan, bool software,
		       bool equal_samples, u32 irq_cost_ns)
{
	plan->tick_cost_ns = softpmi_within((u64)TICK_INTERRUPTS * irq_cost_ns,
					    TICK_COST_NS, TICK_COST_MAX_NS);
	plan->software = software;
	plan->equal_samples = equal_samples;
	plan->length_ns = software ? SOFTPMI_PLAN_LONG_NS : FIRST_LENGTH_NS;
	plan->chain = SOFTPMI_ONE;
	plan->stride = 1;
}

void softpmi_plan_note_window(struct softpmi_plan *plan,
			      const struct softpmi_window_seen *seen)
{
	plan->surplus_ns += (s64)seen->length_ns - plan->length_ns;
	plan->lengths_ns += seen->length_ns;
	plan->windows += UNIT;
	plan->windows_hit += seen->events ? UNIT : 0;
	plan->hits_moved += seen->events && seen->moved ? UNIT : 0;
}

/*
 * Some counters move in steps of many events, and a window then holds a whole
 * step or nothing. The step size is the greatest common divisor of all changes.
 */
static void plan_note_grain(struct softpmi_plan *plan, u64 change)
{
	plan->changes += change && plan->changes < GRAIN_CHANGES;
	while (change && plan->grain != 1) {
		u64 rest =
			plan->grain - div64_u64(plan->grain, change) * change;

		plan->grain = change;
		change = rest;
	}
}

/* The mean time between two steps of the counter. */
static u64 plan_gap_ns(const struct softpmi_plan *plan)
{
	return softpmi_mul_div(plan->elapsed_ns,
			       plan->changes < GRAIN_CHANGES ? 1 : plan->grain,
			       plan->balance.counted);
}

/* The timer may not manage windows as short as planned. */
static u64 plan_real_length(const struct softpmi_plan *plan, u64 planned_ns)
{
	if (plan->surplus_ns <= 0)
		return planned_ns;
	return planned_ns +
	       softpmi_mul_div(plan->surplus_ns, UNIT, plan->windows);
}

/*
 * The sums come from windows of several lengths. The three errors below are what
 * they imply for windows @growth times as long as their mean. All are in 1024ths.
 */

/*
 * Blur: how often a hit ends in another function than it began in, relative to
 * how often two ticks far apart do. At 1, a window's ends say nothing of what
 * lies between them.
 */
static u64 plan_blur(const struct softpmi_plan *plan, u64 growth)
{
	u64 moved = softpmi_mul_div(plan->hits_moved, growth,
				    plan->windows_hit + UNIT);
	u64 drift = softpmi_mul_div(plan->drifts_moved, SOFTPMI_ONE,
				    plan->drifts + 1);

	return softpmi_at_most(softpmi_mul_div(moved, SOFTPMI_ONE,
					       drift + DRIFT_LEAST),
			       SOFTPMI_ONE);
}

/*
 * Disturbance: by how much the windows' estimate exceeds the count, as a part
 * of the count.
 */
static u64 plan_disturbance(const struct softpmi_plan *plan, u64 growth)
{
	u64 real = softpmi_within(softpmi_balance_ratio(&plan->balance, 2), 1,
				  SOFTPMI_ONE);

	return softpmi_mul_div((SOFTPMI_ONE - real) * SOFTPMI_ONE, SOFTPMI_ONE,
			       real * growth);
}

static u64 plan_chance(const struct softpmi_plan *plan, u64 growth)
{
	u64 hits = softpmi_at_most((plan->windows_hit + UNIT) * growth /
					   SOFTPMI_ONE,
				   plan->windows);

	hits = softpmi_mul_div(hits, NSEC_PER_SEC / UNIT, plan->elapsed_ns);
	return CHANCE_HARM / (int_sqrt64(hits) ?: 1);
}

static u64 plan_balance_length(const struct softpmi_plan *plan)
{
	u64 ns = softpmi_within(plan->length_ns ?: SOFTPMI_PLAN_LONG_NS,
				SOFTPMI_PLAN_SHORT_NS, DISTURBED_MAX_NS);
	u64 growth, disturbance, blur, longer, shorter,
		most_ns = DISTURBED_MAX_NS;

	if (plan->windows < WINDOWS_NEEDED * UNIT)
		return softpmi_at_most(ns, SOFTPMI_PLAN_LONG_NS);

	growth = softpmi_mul_div(plan_real_length(plan, ns) * SOFTPMI_ONE,
				 plan->windows, plan->lengths_ns * UNIT + 1);
	growth = softpmi_within(growth, SOFTPMI_ONE / 16, 16ULL * SOFTPMI_ONE);
	disturbance = softpmi_at_most(plan_disturbance(plan, growth),
				      16ULL * SOFTPMI_ONE);
	blur = plan_blur(plan, growth);
	longer = (disturbance * disturbance * DISTURBANCE_HARM >>
		  2 * SOFTPMI_ONE_SHIFT) +
		 plan_chance(plan, growth) + 1;
	shorter = blur * BLUR_HARM / SOFTPMI_ONE;

	/*
	 * Not every call shows as blur. So go past SOFTPMI_PLAN_LONG_NS only if
	 * there is disturbance to gain from it, and otherwise shrink back.
	 */
	if (disturbance < DISTURBED_LEAST || blur > DISTURBED_BLUR_MAX)
		most_ns = softpmi_at_least(ns * 3 / 4, SOFTPMI_PLAN_LONG_NS);

	/* Move towards the balance, by at most a factor of three. */
	ns = softpmi_mul_div(ns, 3 * longer + shorter, longer + 3 * shorter);
	return softpmi_within(ns, SOFTPMI_PLAN_SHORT_NS, most_ns);
}

static u32 plan_length(const struct softpmi_plan *plan, u64 gap_ns)
{
	u64 ns;

	/* In a long silence, wait for events with one cheap window a tick. */
	if (!plan->balance.counted)
		return plan->ticks < REVISE_EVERY ? plan->length_ns :
						    SOFTPMI_PLAN_LONG_NS;

	if (plan->software || gap_ns > RARE_GAP_NS)
		ns = softpmi_at_least(gap_ns / RARE_ODDS, SOFTPMI_PLAN_LONG_NS);
	else
		ns = plan_balance_length(plan);
	if (plan->equal_samples)
		ns = softpmi_at_least(ns, gap_ns / SOFTPMI_PLAN_EQUAL_ODDS);
	return ns > plan->interval_ns / INTERVAL_PART ? 0 : ns;
}

/* Chain as many windows as are worth having, and can be paid for. */
static void plan_chain(struct softpmi_plan *plan, u64 gap_ns)
{
	u64 length_ns, window_cost_ns, wanted, affordable;

	plan->chain = SOFTPMI_ONE;
	plan->stride = 1;
	if (!plan->length_ns || !plan->windows || !plan->balance.counted)
		return;

	length_ns = plan_real_length(plan, plan->length_ns);
	wanted = softpmi_mul_div(gap_ns, CHAIN_HITS, length_ns);
	/* Disturbance makes hits more frequent than the count would. */
	if (plan->windows_hit >= WINDOWS_NEEDED * UNIT)
		wanted = softpmi_at_most(
			wanted, softpmi_mul_div(plan->windows, CHAIN_HITS,
						plan->windows_hit));
	wanted = softpmi_at_most(
		wanted, softpmi_mul_div(plan->interval_ns / INTERVAL_PART,
					SOFTPMI_ONE, length_ns));
	wanted = softpmi_at_most(wanted,
				 SOFTPMI_PLAN_CHAIN_MAX * (u64)SOFTPMI_ONE);
	window_cost_ns = softpmi_mul_div(plan->cost_ns, UNIT, plan->windows);
	affordable = softpmi_mul_div(plan->tick_cost_ns, SOFTPMI_ONE,
				     window_cost_ns);

	while (affordable < CHAIN_WORTHWHILE * (u64)SOFTPMI_ONE &&
	       affordable <= wanted && plan->stride < STRIDE_MAX &&
	       length_ns < SOFTPMI_PLAN_LONG_NS && !plan->equal_samples) {
		plan->stride *= 2;
		affordable *= 2;
		wanted = softpmi_at_most(2 * wanted, SOFTPMI_PLAN_CHAIN_MAX *
							     (u64)SOFTPMI_ONE);
	}
	plan->chain = softpmi_at_least(softpmi_at_most(wanted, affordable),
				       SOFTPMI_ONE);
}

static void plan_fade(struct softpmi_plan *plan)
{
	softpmi_balance_fade(&plan->balance);
	plan->elapsed_ns -= plan->elapsed_ns / 4;
	plan->cost_ns -= plan->cost_ns / 4;
	plan->lengths_ns -= plan->lengths_ns / 4;
	plan->surplus_ns -= plan->surplus_ns / 4;
	plan->windows -= plan->windows / 4;
	plan->windows_hit -= plan->windows_hit / 4;
	plan->hits_moved -= plan->hits_moved / 4;
	plan->drifts -= plan->drifts / 4;
	plan->drifts_moved -= plan->drifts_moved / 4;
}

/*
 * Note the end of a tick, and revise the plan if that is due. @estimate is the
 * tick's estimate of the change, from its windows and from any part of the
 * interval that had none.
 */
void softpmi_plan_note_interval(struct softpmi_plan *plan,
				const struct softpmi_interval_seen *seen,
				u64 estimate)
{
	u64 before = plan->balance.counted, gap_ns;
	u32 ticks = ++plan->ticks;
	bool due = ticks < REVISE_EVERY ? !(ticks & (ticks - 1)) :
					  !(ticks % REVISE_EVERY);

	plan_note_grain(plan, seen->change);
	softpmi_balance_add(&plan->balance, seen->change,
			    softpmi_at_most(estimate, SOFTPMI_EVENTS_MAX));
	if (!softpmi_landing_is_idle(seen->landing)) {
		plan->elapsed_ns += seen->elapsed_ns;
		plan->cost_ns += seen->cost_ns;
	}
	plan->drifts += seen->drift != SOFTPMI_DRIFT_UNKNOWN ? UNIT : 0;
	plan->drifts_moved += seen->drift == SOFTPMI_DRIFT_MOVED ? UNIT : 0;

	/*
	 * Revise early if windows are long or off, and this one interval
	 * counted more than all recent ones: rare events have become frequent.
	 */
	if (!due &&
	    (seen->change <= before ||
	     (plan->length_ns && plan->length_ns < SOFTPMI_PLAN_LONG_NS)))
		return;

	gap_ns = plan_gap_ns(plan);
	plan->length_ns = plan_length(plan, gap_ns);
	plan_chain(plan, gap_ns);
	if (due)
		plan_fade(plan);
}

/* The number of windows for the next tick. */
u32 softpmi_plan_next_chain(struct softpmi_plan *plan)
{
	u32 chain = plan->chain + plan->chain_rest;

	plan->chain_rest = chain % SOFTPMI_ONE;
	return plan->length_ns ? chain / SOFTPMI_ONE : 0;
}
