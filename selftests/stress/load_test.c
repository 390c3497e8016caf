// SPDX-License-Identifier: GPL-2.0-only
/*
 * The most that a user can ask for. The workload must keep half of its CPU, a
 * sleeper must wake in time, and the throttling must show. Time is counted in
 * instructions, since a busy host would take any share.
 *
 * vm: --icount
 * boards: arm64-debug
 */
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

/* By the fastest of several parts, because another task may hold any of them up. */
static u64 time_work_alone(unsigned long turns)
{
	u64 least = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		u64 took = time_work(turns / 40);

		if (took < least)
			least = took;
	}
	return 40 * least;
}

/*
 * The events are opened on a task that sleeps, because the perf core schedules all
 * of a running context anew for each one that is added.
 */
static pid_t worker_start(unsigned long turns, volatile u64 *took)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGSTOP);
		*took = time_work(turns);
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

TEST_F(load, leaves_half_of_the_cpu)
{
	struct perf_event_attr attr = counter_of_oracle(variant->source);
	u64 hz = board_read_number(
		"/proc/sys/kernel/perf_event_max_sample_rate");
	u64 irq_ns = board_read_number(SOFTPMI_SYSFS "caps/irq_cost_ns");
	volatile u64 *took = mmap(NULL, sizeof(*took), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned long turns = work_turns(800 * MS);
	u64 alone = time_work_alone(turns), late;
	u64 throttled = board_stat("throttled"),
	    samples = board_stat("samples");
	pid_t worker = worker_start(turns, took);
	int first = -1;

	attr = variant->period ? counter_every(attr, variant->period) :
				 counter_at_rate(attr, hz);
	/* As "perf record -c" asks, so that every event is due a sample. */
	if (variant->period)
		attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	for (int i = 0; i < variant->events; i++) {
		int fd = counter_open(&attr, worker, 0, -1, 0);

		ASSERT_LE(0, fd);
		if (i) {
			ASSERT_EQ(0,
				  ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first));
			continue;
		}
		first = fd;
		ASSERT_NE(MAP_FAILED, mmap(NULL, 9 * getpagesize(), PROT_READ,
					   MAP_SHARED, fd, 0));
	}

	late = work_clock(CLOCK_MONOTONIC);
	kill(worker, SIGCONT);
	usleep(200000);
	late = work_clock(CLOCK_MONOTONIC) - late - 200 * MS;
	ASSERT_TRUE(board_reap(worker));

	TH_LOG("the workload kept %.0f%%; a sleeper was %.1f ms late",
	       100.0 * alone / *took, 1.0 * late / MS);
	EXPECT_RANGE(50, 101, 100.0 * alone / *took);
	/* Each switch to or from the worker starts or stops all its events. */
	EXPECT_GT(100 * MS + 5 * variant->events * irq_ns, late);
	EXPECT_LT(throttled, board_stat("throttled"));
	EXPECT_LT(samples, board_stat("samples"));
}

STRESS_TEST_MAIN
