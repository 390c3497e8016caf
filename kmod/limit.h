/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_LIMIT_H
#define SOFTPMI_LIMIT_H

#include <linux/cache.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/percpu.h>

#define SOFTPMI_LIMIT_RATE_MAX 100000

/* How much unused budget a CPU can save up. */
#define SOFTPMI_LIMIT_BURST_NS (4 * NSEC_PER_MSEC)

/* What a sample may add to the usual cost, and the most that one step can cost. */
#define SOFTPMI_LIMIT_SAMPLE_NS (100 * NSEC_PER_USEC)
#define SOFTPMI_LIMIT_COST_MAX_NS (NSEC_PER_SEC / 2)

struct softpmi_limits {
	unsigned int rate; /* ticks a second on one CPU */
	unsigned int cpu_percent;
	u32 interval_ns; /* NSEC_PER_SEC / rate */
};

/* What one CPU has spent. */
struct softpmi_budget {
	ktime_t paid_at; /* when all ticks so far will have been paid for */
	ktime_t rest_until; /* it is far overdrawn: no tick may sample before */
	ktime_t retry_at; /* the last place given to a tick that came too soon */
};

extern struct softpmi_limits softpmi_limits;
DECLARE_PER_CPU(struct softpmi_budget, softpmi_budget);

int softpmi_limit_set_rate(unsigned int rate);
int softpmi_limit_set_cpu_percent(unsigned int cpu_percent);
void softpmi_limit_overdraw(struct softpmi_budget *budget, ktime_t now,
			    u32 cost_ns);
ktime_t softpmi_limit_retry(struct softpmi_budget *budget, u32 cost_ns);

/*
 * The cost of work on @samples that took @ns, and has taken @usual_ns before. A stall
 * of a virtual CPU must not pass for it.
 */
static inline u32 softpmi_limit_credible(u64 ns, u32 usual_ns, u32 samples)
{
	u64 most = 4ULL * usual_ns +
		   (u64)max(samples, 1U) * SOFTPMI_LIMIT_SAMPLE_NS;

	return min3(ns, most, (u64)SOFTPMI_LIMIT_COST_MAX_NS);
}

/* The time in which a CPU earns @cost_ns. */
static inline u64 softpmi_limit_price(u32 cost_ns)
{
	return (u64)(cost_ns / READ_ONCE(softpmi_limits.cpu_percent)) * 100;
}

/* The same for a whole tick, which also counts against the rate. */
static inline u64 softpmi_limit_tick_price(u32 cost_ns)
{
	return max_t(u64, READ_ONCE(softpmi_limits.interval_ns),
		     softpmi_limit_price(cost_ns));
}

/*
 * Charge this CPU's @budget for a tick that took @cost_ns, and return the time
 * before which that tick must not come again. Interrupts must be off.
 *
 * All ticks of a CPU draw on one budget, so each waits for the debts of those
 * before it, and a thousand events interrupt no more than one may.
 */
static inline ktime_t softpmi_limit_charge(struct softpmi_budget *budget,
					   ktime_t now, u32 cost_ns)
{
	if (unlikely(budget->paid_at > now))
		softpmi_limit_overdraw(budget, now, cost_ns);
	budget->paid_at =
		max_t(s64, budget->paid_at, now - SOFTPMI_LIMIT_BURST_NS) +
		softpmi_limit_tick_price(cost_ns);
	return budget->paid_at;
}

/* When this CPU can afford another tick. Interrupts must be off. */
static inline ktime_t softpmi_limit_earliest(void)
{
	return __this_cpu_read(softpmi_budget.paid_at);
}

#endif /* SOFTPMI_LIMIT_H */
