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

DEFINE_PER_CPU(ktime_t, softpmi_limit_paid_at);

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
