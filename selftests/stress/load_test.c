// SPDX-License-Identifier: GPL-2.0-only
/*
 * The most that a user can ask for. The workload must keep half of its CPU, a
 * sleeper must wake in time, and the throttling must show. Time is counted in
 * instructions, since a busy host would take any share.
 *
 * vm: --icount
 * boards: arm64-debug
 */
#include <sys/prctl.h>

#include "stress/harness.h"

FIXTURE(load){};

FIXTURE_VARIANT(load)
{
	int events;
	u64 source, period;
};

/* A period of 0 stands for the highest frequency. */
FIXTURE_VARIANT_ADD(load, a_thousand_events){ 1000, ORACLE_EVENT_WORD, 0 };
FIXTURE_VARIANT_ADD(load, a_period_of_one){ 1, ORACLE_EVENT_WORD, 1 };
FIXTURE_VARIANT_ADD(load, a_slow_source){ 1, ORACLE_EVENT_SLOW, 0 };

FIXTURE_SETUP(load)
{
}

FIXTURE_TEARDOWN(load)
{
}

static u64 time_work(unsigned long turns)
{
	u64 start = work_clock(CLOCK_MONOTONIC);

	work_call(WORK_A, 1, turns);
	return work_clock(CLOCK_MONOTONIC) - start;
}

TEST_F(load, leaves_half_of_the_cpu)
{
	struct perf_event_attr attr = counter_of_oracle(variant->source);
	u64 hz = board_read_number("/proc/sys/kernel/perf_event_max_sample_rate");
	unsigned long turns = work_turns(300 * MS);
	u64 alone = time_work(turns / 10) * 10, throttled, samples, took, late;
	int first = -1;

	attr = variant->period ? counter_every(attr, variant->period) :
				 counter_at_rate(attr, hz);
	/* As "perf record -c" asks, so that every event is due a sample. */
	if (variant->period)
		attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	attr.disabled = 1;
	for (int i = 0; i < variant->events; i++) {
		int fd = counter_open(&attr, -1, 0, -1, 0);

		ASSERT_LE(0, fd);
		if (i) {
			ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first));
			continue;
		}
		first = fd;
		ASSERT_NE(MAP_FAILED, mmap(NULL, 9 * getpagesize(), PROT_READ,
					   MAP_SHARED, fd, 0));
	}
	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0));

	throttled = board_stat("throttled");
	samples = board_stat("samples");
	took = time_work(turns);
	late = work_clock(CLOCK_MONOTONIC);
	usleep(10000);
	late = work_clock(CLOCK_MONOTONIC) - late - 10 * MS;

	TH_LOG("the workload kept %.0f%%; a sleeper was %.1f ms late",
	       100.0 * alone / took, 1.0 * late / MS);
	EXPECT_RANGE(50, 101, 100.0 * alone / took);
	EXPECT_GT(100 * MS, late);
	EXPECT_LT(throttled, board_stat("throttled"));
	EXPECT_LT(samples, board_stat("samples"));
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}

STRESS_TEST_MAIN
