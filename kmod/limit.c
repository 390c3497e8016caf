// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits on the tick rate and the share of CPU time. The perf core's throttling
 * is not exported, so these are all that keeps a CPU from drowning in ticks.
 */
#include <linux/errno.h>
#include <linux/kernel.h>

#include "limit.h"

#define RATE_DEFAULT 25000
#define RATE_MAX 100000
#define CPU_PERCENT_DEFAULT 25
#define CPU_PERCENT_MAX 50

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
 * How long a throttled tick must let its task run after a pause. A crowd of events
 * makes a context switch dear. Where their samples wake a thread that preempts the
 * task, as on PREEMPT_RT, each switch would earn the next sample and the task would
 * never run. So while this CPU turns ticks away, a pause is priced as their cost.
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
