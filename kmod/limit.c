// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits on the tick rate and the share of CPU time. The perf core's throttling
 * is not exported, so these are all that keeps a CPU from drowning in ticks.
 */
#include <linux/errno.h>
#include <linux/hrtimer.h>
#include <linux/kernel.h>

#include "limit.h"
#include "stats.h"

#define RATE_DEFAULT 25000
#define RATE_MAX 100000
#define CPU_PERCENT_DEFAULT 25
#define CPU_PERCENT_MAX 50

#define LATE_FIRST_NS (100 * NSEC_PER_USEC)
#define LATE_MAX_NS (NSEC_PER_SEC / 2)
/* Ticks keep being late while one in this many is. */
#define LATE_MEMORY 2

struct softpmi_limits softpmi_limits __read_mostly = {
	.rate = RATE_DEFAULT,
	.cpu_percent = CPU_PERCENT_DEFAULT,
	.interval_ns = NSEC_PER_SEC / RATE_DEFAULT,
};

DEFINE_PER_CPU(struct softpmi_budget, softpmi_budget);

/*
 * A tick has run while the budget was in debt. That is usual for one that had
 * waited its turn. But many can fall due at once, when they are new or were
 * paused, and must not all run before any has paid.
 */
void softpmi_limit_overdraw(struct softpmi_budget *budget, ktime_t now,
			    u32 cost_ns)
{
	budget->rest_until =
		max_t(s64, budget->rest_until, now - SOFTPMI_LIMIT_BURST_NS) +
		softpmi_limit_price(cost_ns);
}

/* When a tick that spent @cost_ns to find the CPU resting may try again. */
ktime_t softpmi_limit_retry(struct softpmi_budget *budget, u32 cost_ns)
{
	budget->retry_at = max(budget->retry_at, budget->rest_until) +
			   softpmi_limit_tick_price(cost_ns);
	return budget->retry_at;
}

/*
 * Charge for the time since a tick was @due. A sample can cost far more once the
 * tick is over, as when the perf core wakes each event on its ring, and that shows
 * only as the next tick's lateness. The charge starts small and grows while ticks
 * keep being late, so that one stall of a virtual CPU costs no samples.
 */
void softpmi_limit_late(struct softpmi_budget *budget, ktime_t now, ktime_t due)
{
	s64 late_ns = now - max(due, budget->late_at) - hrtimer_resolution;
	unsigned long seq = __this_cpu_read(softpmi_stats.ticks);
	u64 most = LATE_FIRST_NS;
	u32 cost_ns;

	if (seq - budget->late_seq <= LATE_MEMORY)
		most += 4ULL * budget->late_ns;
	if (late_ns <= 0)
		return;

	budget->late_at = now;
	budget->late_seq = seq;
	budget->late_ns = min3((u64)late_ns, most, (u64)LATE_MAX_NS);

	/* The rest that this buys will hide the next tick's share. */
	cost_ns = 2 * budget->late_ns;
	if (budget->paid_at > now)
		softpmi_limit_overdraw(budget, now, cost_ns);
	budget->paid_at =
		max_t(s64, budget->paid_at, now - SOFTPMI_LIMIT_BURST_NS) +
		softpmi_limit_price(cost_ns);
}

/*
 * How long a throttled tick must let its task run after a pause. A crowd of events
 * makes a context switch dear. Where their samples wake a thread that preempts the
 * task, as on PREEMPT_RT, each switch would earn the next sample and the task would
 * hardly run. So while this CPU turns ticks away, a pause is priced as their cost.
 */
u64 softpmi_limit_respite(ktime_t paused_at, s64 pause_ns)
{
	if (__this_cpu_read(softpmi_budget.retry_at) <
	    paused_at - SOFTPMI_LIMIT_BURST_NS)
		return 0;
	return softpmi_limit_price(
		min_t(s64, pause_ns, SOFTPMI_LIMIT_BURST_NS));
}

int softpmi_limit_set_rate(unsigned int rate)
{
	if (!rate || rate > RATE_MAX)
		return -EINVAL;

	WRITE_ONCE(softpmi_limits.rate, rate);
	WRITE_ONCE(softpmi_limits.interval_ns, NSEC_PER_SEC / rate);
	return 0;
}

int softpmi_limit_set_cpu_percent(unsigned int cpu_percent)
{
	if (!cpu_percent || cpu_percent > CPU_PERCENT_MAX)
		return -EINVAL;

	WRITE_ONCE(softpmi_limits.cpu_percent, cpu_percent);
	return 0;
}
