// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits on the tick rate and the share of CPU time. The perf core's throttling
 * is not exported, so these are all that keeps a CPU from drowning in ticks.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/smp.h>

#include "limit.h"

#define RATE_DEFAULT 25000
#define CPU_PERCENT_DEFAULT 25
#define CPU_PERCENT_MAX 50

/* Ticks that are turned away get only this part of a budget, on top of it. */
#define RETRY_MARKUP 4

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
			   RETRY_MARKUP * softpmi_limit_tick_price(cost_ns);
	return budget->retry_at;
}

/* Debts at the old limits could take hours to pay. */
static void limit_forgive(void *unused)
{
	*this_cpu_ptr(&softpmi_budget) = (struct softpmi_budget){};
}

int softpmi_limit_set_rate(unsigned int rate)
{
	if (!rate || rate > SOFTPMI_LIMIT_RATE_MAX)
		return -EINVAL;

	WRITE_ONCE(softpmi_limits.rate, rate);
	WRITE_ONCE(softpmi_limits.interval_ns, NSEC_PER_SEC / rate);
	on_each_cpu(limit_forgive, NULL, 1);
	return 0;
}

int softpmi_limit_set_cpu_percent(unsigned int cpu_percent)
{
	if (!cpu_percent || cpu_percent > CPU_PERCENT_MAX)
		return -EINVAL;

	WRITE_ONCE(softpmi_limits.cpu_percent, cpu_percent);
	on_each_cpu(limit_forgive, NULL, 1);
	return 0;
}
