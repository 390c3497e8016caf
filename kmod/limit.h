/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_LIMIT_H
#define SOFTPMI_LIMIT_H

#include <linux/cache.h>
#include <linux/ktime.h>
#include <linux/percpu.h>

/* How much unused budget a CPU can save up. */
#define SOFTPMI_LIMIT_BURST_NS (4 * NSEC_PER_MSEC)

struct softpmi_limits {
	unsigned int rate; /* ticks a second on one CPU */
	unsigned int cpu_percent;
	u32 interval_ns; /* NSEC_PER_SEC / rate */
};

extern struct softpmi_limits softpmi_limits;
DECLARE_PER_CPU(ktime_t, softpmi_limit_paid_at);

int softpmi_limit_set_rate(unsigned int rate);
int softpmi_limit_set_cpu_percent(unsigned int cpu_percent);

/*
 * Charge this CPU for a tick that took @cost_ns, and return the time before
 * which that tick must not come again. Interrupts must be off.
 *
 * All ticks of a CPU draw on one budget, so each waits for the debts of those
 * before it, and a thousand events interrupt no more than one may.
 */
static inline ktime_t softpmi_limit_charge(ktime_t now, u32 cost_ns)
{
	u32 percent = READ_ONCE(softpmi_limits.cpu_percent);
	u64 charge = max_t(u64, READ_ONCE(softpmi_limits.interval_ns),
			   (u64)(cost_ns / percent) * 100);
	ktime_t *paid_at = this_cpu_ptr(&softpmi_limit_paid_at);

	*paid_at = max_t(s64, *paid_at, now - SOFTPMI_LIMIT_BURST_NS) + charge;
	return *paid_at;
}

/* When this CPU can afford another tick. Interrupts must be off. */
static inline ktime_t softpmi_limit_earliest(void)
{
	return __this_cpu_read(softpmi_limit_paid_at);
}

#endif /* SOFTPMI_LIMIT_H */
