// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel memory that an event takes, beyond what any perf event does. A debug
 * kernel would add its own to each allocation.
 *
 * vm: --icount
 * boards: arm64-latest
 */
#include "stress/harness.h"

#define EVENTS 1000

/* Documentation/module.md promises these. */
#define COUNTING_BYTES 256
#define SAMPLING_BYTES 1024

static long long kernel_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	long long kb, total = 0;
	char line[128];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "SUnreclaim: %lld", &kb) == 1 ||
		    sscanf(line, "VmallocUsed: %lld", &kb) == 1)
			total += kb << 10;
	}
	if (!file || fclose(file))
		board_fail("/proc/meminfo");
	return total;
}

/* The events stay open, so that the next cannot reuse their memory. */
static double bytes_each(struct perf_event_attr attr)
{
	long long before = 0;

	attr.disabled = 1;
	/* The first ones make the source, and use up the slabs' free room. */
	for (int i = -EVENTS / 2; i < EVENTS; i++) {
		if (!i)
			before = kernel_bytes();
		if (counter_open(&attr, 0, -1, -1, 0) < 0)
			board_fail("opening an event");
	}
	return (double)(kernel_bytes() - before) / EVENTS;
}

TEST(an_event_takes_what_the_manual_says)
{
	struct perf_event_attr attr =
		counter_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	double any = bytes_each(
		counter_plain(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
	double counting = bytes_each(attr) - any, sampling, roaming;

	attr = counter_at_rate(attr, 100);
	sampling = bytes_each(attr) - any;
	attr.inherit = 1;
	roaming = bytes_each(attr) - any;

	TH_LOG("any event: %.0f bytes; beyond that, counting: %.0f", any,
	       counting);
	TH_LOG("sampling: %.0f; inherited on any of %d CPUs: %.0f", sampling,
	       stress_cpus(), roaming);
	/* Memory is counted in whole slabs, and in batches for each CPU. */
	EXPECT_RANGE(-200, COUNTING_BYTES + 200, counting);
	EXPECT_RANGE(200, SAMPLING_BYTES + 200, sampling);
	EXPECT_RANGE(200, stress_cpus() * SAMPLING_BYTES + 200, roaming);
}

STRESS_TEST_MAIN
