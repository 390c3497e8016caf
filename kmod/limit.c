// SPDX-License-Identifier: GPL-2.0-only
/*
 * Limits on the tick rate and the share of CPU time. The perf core's throttling
 * is not exported, so these are all that keeps a CPU from drowning in ticks.
 */
#include <linux/errno.h>
#include <linux/hrtimer.h>
#include <linux/kernel.h>
#include <linux/smp.h>

#include "limit.h"
#include "stats.h"

#define RATE_DEFAULT 25000
#define CPU_PERCENT_DEFAULT 25
#define CPU_PERCENT_MAX 50

/* Ticks that are turned away get only this part of a budget, on top of it. */
#define RETRY_MARKUP 4

#define LATE_FIRST_NS (100 * NSEC_PER_USEC)
#define LATE_MAX_NS (NSEC_PER_SEC / 2)
/* Lateness is forgotten after more than this many ticks and timer interrupts. */
#define LATE_TICKS 2
#define LATE_IRQS 3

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

/*
 * Charge for the time since a tick was @due; @irq numbers this timer interrupt. A
 * sample can cost far more once its tick is over, as when the perf core wakes each
 * event on its ring, and that shows only as the next tick's lateness. The charge
 * starts small and grows while ticks keep being late, so that one stall of a virtual
 * CPU costs no samples.
 */
void softpmi_limit_late(ktime_t now, ktime_t due, unsigned int irq)
{
	struct softpmi_budget *budget = this_cpu_ptr(&softpmi_budget);
	s64 late_ns = now - max(due, budget->late_at) - hrtimer_resolution;
	unsigned int tick = __this_cpu_read(softpmi_stats.ticks);
	unsigned int irqs = irq - budget->late_irq;
	bool same_stall = due < budget->late_at;
	u32 cost_ns;

	if (late_ns <= 0)
		return;

	/* Without high-resolution timers, all interrupts have one number. */
	if (!same_stall && tick - budget->late_tick > LATE_TICKS &&
	    (!irqs || irqs > LATE_IRQS))
		budget->late_ns = 0;
	cost_ns = min3((u64)late_ns, 4ULL * budget->late_ns + LATE_FIRST_NS,
		       (u64)LATE_MAX_NS);

	/* A tick behind the first pays only for that, and must not hide the stall. */
	if (!same_stall || cost_ns > budget->late_ns)
		budget->late_ns = cost_ns;
	budget->late_at = now;
	budget->late_tick = tick;
	budget->late_irq = irq;

	/* The rest that this buys will hide the next tick's share. */
	cost_ns *= 2;
	softpmi_limit_spend(budget, now, cost_ns, softpmi_limit_price(cost_ns));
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
