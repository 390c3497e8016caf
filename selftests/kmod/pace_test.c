// SPDX-License-Identifier: GPL-2.0-only
/*
 * -F and -c, and the module's limits on its own rate and cost.
 *
 * vm: --icount
 */
#include <sys/utsname.h>

#include "kmod/harness.h"

#define MAX_RATE SOFTPMI_SYSFS "max_rate"
#define MAX_CPU_PERCENT SOFTPMI_SYSFS "max_cpu_percent"

FIXTURE(pace)
{
	struct counter counter;
	struct perf_event_attr source;
	long long max_rate, max_cpu_percent;
};

FIXTURE_VARIANT(pace)
{
	u64 terms;
};

FIXTURE_VARIANT_ADD(pace, window){ 0 };
FIXTURE_VARIANT_ADD(pace, no_window){ NO_WINDOW };

FIXTURE_SETUP(pace)
{
	self->source = counter_of_oracle(ORACLE_EVENT_WORD);
	self->source.config2 = variant->terms;
	self->source.read_format = READ_TIMES;
	self->max_rate = board_read_number(MAX_RATE);
	self->max_cpu_percent = board_read_number(MAX_CPU_PERCENT);
}

FIXTURE_TEARDOWN_PARENT(pace)
{
	board_write_number(MAX_RATE, self->max_rate);
	board_write_number(MAX_CPU_PERCENT, self->max_cpu_percent);
}

/*
 * @weight, from @ticks ticks of steady work, is the @raised events. Without windows, only
 * the last interval and less than a sample of @period are missing. Windows stand for
 * mean intervals, so their total moves as the number of ticks does.
 */
#define EXPECT_RAISED(raised, period, ticks, weight)                         \
	EXPECT_WITHIN(                                                       \
		raised,                                                      \
		(period) + (double)(raised) / (ticks) *                      \
				   (variant->terms ?                         \
					    3 :                              \
					    CHANCE_AND_COMMON_FACTOR *       \
						    chance_in_ticks(ticks)), \
		0.5 * (raised), weight)

TEST_F(pace, a_frequency_is_samples_a_second)
{
	for (u64 hz = KHZ; hz <= 8 * KHZ; hz *= 8) {
		u64 throttled = board_stat("throttled");

		self->counter.attr = counter_at_rate(self->source, hz);
		ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
		work_for(250 * NSEC_PER_SEC / hz, 1);
		counter_stop(&self->counter);
		EXPECT_TICKS(counter_intervals(&self->counter),
			     self->counter.nr);
		EXPECT_EQ(throttled, board_stat("throttled"));
		counter_close(&self->counter);
	}
}

TEST_F(pace, a_frequency_without_the_period)
{
	self->counter.attr = counter_at_rate(self->source, 4 * KHZ);
	self->counter.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	work_for(125 * MS, 1);
	counter_stop(&self->counter);
	/* Chance moves both the ticks and the size of a sample. */
	EXPECT_WITHIN(counter_intervals(&self->counter),
		      2 * chance_in_ticks(500), 375, self->counter.nr);
}

/* The first ticks see a trickle of events, by which samples would be far too small. */
TEST_F(pace, a_quiet_start_is_not_followed_by_a_flood)
{
	u64 dropped = board_stat("dropped_samples"), ticks;

	self->counter.attr = counter_at_rate(self->source, 4 * KHZ);
	self->counter.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	ticks = board_stat("ticks");
	for (int i = 0; i < 50; i++) {
		work_call(WORK_A, 1, 1);
		work_call(WORK_C, 0, work_turns(MS / 50));
	}
	ticks = board_stat("ticks") - ticks + 1;
	work_for(125 * MS, 1);
	counter_stop(&self->counter);
	/*
	 * While the rate catches up, the n-th tick writes up to 1 / n of a sample
	 * too many for each quiet one. Over the rate's 64 ticks that makes five.
	 * The first two may each pass for a lucky hit, which is 16 samples.
	 */
	EXPECT_WITHIN(counter_intervals(&self->counter),
		      2 * chance_in_ticks(500) + 5 * ticks + 2 * 16, 750,
		      self->counter.nr);
	EXPECT_EQ(dropped, board_stat("dropped_samples"));
}

TEST_F(pace, a_child_inherits_the_frequency)
{
	pid_t child;

	self->counter.attr = counter_at_rate(self->source, 4 * KHZ);
	self->counter.attr.inherit = 1;
	ASSERT_EQ(0, counter_start(&self->counter, 0, 0));
	child = fork();
	if (!child)
		_exit(!work_for(150 * MS, 1));
	ASSERT_TRUE(board_reap(child));
	counter_stop(&self->counter);
	/* Ticks find no event while the child starts and ends. */
	EXPECT_WITHIN(counter_intervals(&self->counter),
		      chance_in_ticks(600) + CHANCE_NOISE * 600, 450,
		      self->counter.nr);
}

TEST_F(pace, a_period_is_events_a_sample)
{
	u64 period = work_turns(MS / 4);

	for (int with_period = 0; with_period <= 1; with_period++) {
		u64 raised, ticks = board_stat("ticks");

		self->counter.attr = counter_every(self->source, period);
		if (!with_period)
			self->counter.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
		ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
		/* The rate of events changes; their number a sample does not. */
		raised = work_for(80 * MS, 4) + work_for(160 * MS, 1);
		EXPECT_EQ(raised, counter_stop(&self->counter));
		ticks = board_stat("ticks") - ticks;
		EXPECT_RAISED(raised, period, ticks, self->counter.nr * period);
		for_each_sample(sample, &self->counter)
			ASSERT_EQ(period, sample->period);
		counter_close(&self->counter);
	}
}

TEST_F(pace, the_timer_follows_the_rate_of_events)
{
	u64 ticks[2];

	self->counter.attr =
		counter_every(self->source, 8 * work_turns(MS / 4));
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	for (int fast = 0; fast <= 1; fast++) {
		work_for((fast ? 100 : 20) * MS, fast ? 8 : 1);
		ticks[fast] = board_stat("ticks");
		work_for(40 * MS, fast ? 8 : 1);
		ticks[fast] = board_stat("ticks") - ticks[fast];
	}
	/* 20 and 160 samples are due. */
	EXPECT_RANGE(80, 480, ticks[1]);
	EXPECT_RANGE(10, ticks[1] / 2, ticks[0]);
}

/* The longest mean interval of an event with a period. */
#define SLOWEST_NS (16 * NSEC_PER_MSEC)

/*
 * A tick that stands for a long time is the only one to do so: the next keeps away
 * from it by half that time. Returns how many such ticks there were.
 */
static int expect_room_after_long_ticks(struct __test_metadata *_metadata,
					const struct counter *counter)
{
	int found = 0;

	for (size_t i = 1, first = 0; i < counter->nr; i++) {
		const struct sample *sample = &counter->samples[i];
		u64 stands_for = (i - first) * MS / 4;

		if (sample->time - sample[-1].time < 50 * US)
			continue;
		if (i - first >= 32) {
			EXPECT_LT(0.4 * stands_for,
				  sample->time - counter->samples[first].time);
			found++;
		}
		first = i;
	}
	return found;
}

TEST_F(pace, the_timer_backs_off_and_comes_back)
{
	u64 period = work_turns(MS / 4), before, raised, ticks;

	self->counter.attr = counter_every(self->source, period);
	self->counter.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	/* Long enough that a steady error in its length does not matter. */
	if (!variant->terms)
		self->counter.attr.config2 = SOFTPMI_TERM_PREP(window, 50 * US);
	ASSERT_EQ(0, counter_start(&self->counter, -1, 0));
	before = work_for(20 * MS, 1);
	ticks = board_stat("ticks");
	sleep(1);
	/* It would be 4,000 at the pace before. */
	EXPECT_RANGE(1, 400, board_stat("ticks") - ticks);
	raised = before + work_for(100 * MS, 1);
	counter_stop(&self->counter);

	/* Two slow ticks can fall into the work, each off by less than its interval. */
	EXPECT_WITHIN(raised,
		      work_turns(2 * SLOWEST_NS) +
			      period * chance_in_ticks(480),
		      before, self->counter.weight);
	if (!variant->terms && work_stretch == 1)
		EXPECT_LT(0, expect_room_after_long_ticks(_metadata,
							  &self->counter));
}

TEST_F(pace, max_rate_holds_and_shows)
{
	u64 ticks = board_stat("ticks"), throttled = board_stat("throttled");
	u64 raised;

	ASSERT_EQ(0, board_write_number(MAX_RATE, 4 * KHZ));
	self->counter.attr = counter_at_rate(self->source, 20 * KHZ);
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	raised = work_for(300 * MS, 1);
	counter_stop(&self->counter);
	ticks = board_stat("ticks") - ticks;
	/* A throttled tick waits for up to half as long again. */
	EXPECT_RANGE(800, 1200 + chance_in_ticks(1200), ticks);
	EXPECT_LT(throttled, board_stat("throttled"));
	EXPECT_RAISED(raised, 0, ticks, self->counter.weight);
}

TEST_F(pace, max_rate_is_for_all_events_together)
{
	struct perf_event_attr attr = counter_at_rate(self->source, 2 * KHZ);
	u64 ticks;

	ASSERT_EQ(0, board_write_number(MAX_RATE, 2 * KHZ));
	for (int i = 0; i < 10; i++)
		ASSERT_LE(0, counter_open(&attr, 0, -1, -1, 0));
	ticks = board_stat("ticks");
	work_for(100 * MS, 1);
	EXPECT_RANGE(100, 260, board_stat("ticks") - ticks);
}

TEST_F(pace, a_new_limit_forgives_old_debts)
{
	struct perf_event_attr attr = counter_at_rate(self->source, KHZ);

	ASSERT_EQ(0, board_write_number(MAX_RATE, 1));
	for (int i = 0; i < 10; i++)
		ASSERT_LE(0, counter_open(&attr, -1, 0, -1, 0));
	/*
	 * The first tick comes within a second, and takes a second to pay for. Stay
	 * busy, since these events' timers stand still while the CPU is idle.
	 */
	for (u64 ticks = board_stat("ticks"); board_stat("ticks") < ticks + 2;)
		work_spin(MS);

	ASSERT_EQ(0, board_write_number(MAX_RATE, self->max_rate));
	self->counter.attr = attr;
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	work_for(100 * MS, 1);
	counter_stop(&self->counter);
	EXPECT_TICKS(100, self->counter.nr);
}

TEST_F(pace, a_period_of_one_keeps_its_weights)
{
	u64 raised, ticks = board_stat("ticks");

	self->counter.attr = counter_every(self->source, 1);
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	raised = work_for(120 * MS, 1);
	counter_stop(&self->counter);
	ticks = board_stat("ticks") - ticks;
	EXPECT_RAISED(raised, 0, ticks, self->counter.weight);
	EXPECT_LT(30, self->counter.nr);
}

/* As after "perf record -c": no sample can carry the weight of several. */
static struct perf_event_attr without_period(struct perf_event_attr source,
					     u64 period)
{
	struct perf_event_attr attr = counter_every(source, period);

	attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	return attr;
}

TEST(hundreds_of_samples_at_once_are_all_written)
{
	struct counter counter = { .attr = without_period(
					   counter_of_oracle(ORACLE_EVENT_WORD),
					   1000) };
	u64 dropped = board_stat("dropped_samples");

	counter.attr.config2 = NO_WINDOW;
	ASSERT_EQ(0, counter_start(&counter, 0, -1));
	work_call(WORK_A, 250 * 1000, 1);
	counter_settle(&counter, 250 * 1000);
	counter_stop(&counter);
	EXPECT_EQ(250, counter.nr);
	EXPECT_EQ(dropped, board_stat("dropped_samples"));
}

/*
 * Ask for a sample for each event, which is thousands of times too many. Seven silent
 * events share the tick. That makes its bursts small, so that all fit in the ring.
 */
static void start_flood(struct counter *counter, struct perf_event_attr source)
{
	struct perf_event_attr silent = counter_every(source, 1ULL << 50);

	silent.config2 = NO_WINDOW;
	counter->attr = without_period(source, 1);
	counter->attr.disabled = 1;
	if (board_write_number(MAX_RATE, 4 * KHZ) ||
	    counter_start(counter, 0, -1))
		board_fail("starting a flood");
	for (int i = 0; i < 7; i++) {
		if (counter_open(&silent, 0, -1, counter->fd, 0) < 0)
			board_fail("opening a silent event");
	}
	if (ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0))
		board_fail("enabling a flood");
}

TEST_F(pace, samples_that_cannot_be_written_are_counted)
{
	u64 dropped = board_stat("dropped_samples"), raised;
	u64 ticks = board_stat("ticks");

	start_flood(&self->counter, self->source);
	raised = work_for(60 * MS, 1);
	counter_stop(&self->counter);
	ticks = board_stat("ticks") - ticks;
	dropped = board_stat("dropped_samples") - dropped;
	EXPECT_LT(30, self->counter.nr);
	EXPECT_LT(0, dropped);
	EXPECT_RAISED(raised, 0, ticks, self->counter.nr + dropped);
}

/* If each tick wrote a full burst, both functions would get half. */
TEST_F(pace, a_flood_is_thinned_and_keeps_its_shares)
{
	unsigned long turns = work_turns(370 * US);
	u64 ticks = board_stat("ticks");

	/* Without windows, only long calls can be told apart. */
	if (variant->terms)
		turns *= 30;
	start_flood(&self->counter, self->source);
	for (u64 done = 0; done < work_turns(120 * MS); done += 2 * turns) {
		work_call(WORK_A, 3, turns);
		work_call(WORK_B, 1, turns);
	}
	counter_stop(&self->counter);
	ticks = board_stat("ticks") - ticks;

	/*
	 * Each tick more in WORK_A adds 75 / ticks points. The 15 or so ticks in which
	 * thinning sets in are cut off, and are worth 5 points at most.
	 */
	EXPECT_WITHIN(75, 75 * chance_in_hits(ticks, 0.5) / ticks + 5, 50,
		      work_share(&self->counter, WORK_A));
}

/* How a busy loop fared. */
struct stalls {
	u64 longest, total;
};

static struct stalls stalls_in(u64 ns)
{
	u64 start = work_clock(CLOCK_MONOTONIC), last = start;
	unsigned long turns = work_turns(2 * US);
	struct stalls stalls = {};

	while (last - start < ns) {
		u64 now;

		/* Reading the clock without a pause would slow an emulator down. */
		work_call(WORK_C, 0, turns);
		now = work_clock(CLOCK_MONOTONIC);
		if (now - last > stalls.longest)
			stalls.longest = now - last;
		if (now - last > MS / 50)
			stalls.total += now - last;
		last = now;
	}
	return stalls;
}

/*
 * How much of @ns a crowd may take. Where a thread wakes readers, the task also pays
 * for switching all the events back in.
 */
static u64 stalls_allowed(u64 ns)
{
	struct utsname kernel;
	bool threaded = !uname(&kernel) && strstr(kernel.version, "PREEMPT_RT");

	return ns / 100 * (threaded ? 65 : 40);
}

/* Each owes thousands of large samples on every tick, and all start at once. */
TEST_F(pace, a_crowd_of_heavy_events_does_not_hold_the_cpu)
{
	struct perf_event_attr attr = counter_every(
		counter_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), 1);
	u64 samples = board_stat("samples");
	struct stalls stalls;
	int leader = -1, fd;

	attr.config2 = self->source.config2;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 8192;
	for (int i = 0; i < (work_stretch > 1 ? 160 : 500); i++) {
		attr.disabled = !i;
		fd = counter_open(&attr, 0, -1, leader, 0);
		ASSERT_LE(0, fd);
		if (i) {
			ASSERT_EQ(0,
				  ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader));
			continue;
		}
		leader = fd;
		/* Read-only, so it is overwritten and never full. */
		ASSERT_NE(MAP_FAILED, mmap(NULL, 65 * getpagesize(), PROT_READ,
					   MAP_SHARED, fd, 0));
	}
	ASSERT_EQ(0, ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	stalls = stalls_in(200 * MS);
	EXPECT_GT(12 * MS, stalls.longest);
	EXPECT_GT(stalls_allowed(200 * MS), stalls.total);
	EXPECT_LT(500, board_stat("samples") - samples);
}

/*
 * Start a group of @members, and return its leader. Hundreds of other events
 * share its ring, and the perf core visits them all to wake a reader.
 */
static int start_on_a_crowded_ring(struct perf_event_attr attr, int flags,
				   int members)
{
	int leader;

	attr.disabled = 1;
	leader = counter_open(&attr, 0, 0, -1, 0);
	if (leader < 0 || fcntl(leader, F_SETFL, flags) ||
	    mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, leader, 0) ==
		    MAP_FAILED)
		board_fail("opening the leader");

	for (int i = 1; i < (work_stretch > 1 ? 100 : 900); i++) {
		bool member = i < members;
		int fd;

		attr.disabled = !member;
		/* Unless it inherits all, a child never swaps events with us. */
		attr.inherit &= member;
		fd = counter_open(&attr, 0, 0, member ? leader : -1, 0);
		if (fd < 0 || fcntl(fd, F_SETFL, flags) ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader))
			board_fail("sharing the ring");
	}
	if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		board_fail("enabling the group");
	return leader;
}

static void expect_throttled_wakeups(struct __test_metadata *_metadata)
{
	u64 throttled = board_stat("throttled");
	u64 samples = board_stat("samples");
	struct stalls stalls = stalls_in(300 * MS);

	EXPECT_LT(samples, board_stat("samples"));
	EXPECT_GT(stalls_allowed(300 * MS), stalls.total);
	EXPECT_LT(throttled, board_stat("throttled"));
}

TEST_F(pace, dear_wakeups_do_not_hold_the_cpu)
{
	struct perf_event_attr attr = counter_at_rate(
		counter_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK),
		20 * KHZ);

	attr.config2 = self->source.config2;
	attr.wakeup_events = 1;
	/* Two ticks serve so many. */
	start_on_a_crowded_ring(attr, 0, 64);
	expect_throttled_wakeups(_metadata);
}

/* The leader's samples are written in the middle of a tick, before another window. */
TEST(dear_wakeups_between_windows_do_not_hold_the_cpu)
{
	struct perf_event_attr attr = counter_at_rate(
		counter_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK),
		10 * KHZ);
	int leader;

	attr.config2 = SOFTPMI_TERM_PREP(window, 10 * US);
	attr.wakeup_events = 1;
	leader = start_on_a_crowded_ring(attr, 0, 1);
	attr.config2 = SOFTPMI_TERM_PREP(window, 30 * US);
	ASSERT_LE(0, counter_open(&attr, 0, 0, leader, 0));
	expect_throttled_wakeups(_metadata);
}

/* SIGIO wakes through the child's event, even when the ring takes nothing. */
TEST(dear_signals_of_a_child_do_not_hold_the_cpu)
{
	struct perf_event_attr attr = counter_at_rate(
		counter_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK),
		2 * KHZ);
	pid_t child;

	attr.inherit = 1;
	ASSERT_EQ(0, ioctl(start_on_a_crowded_ring(attr, O_ASYNC, 64),
			   PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	child = fork();
	if (!child) {
		expect_throttled_wakeups(_metadata);
		_exit(!__test_passed(_metadata));
	}
	EXPECT_TRUE(board_reap(child));
}

/* Each read takes 200 us, so the ticks asked for would leave no time at all. */
TEST_F(pace, a_slow_source_gets_only_its_share_of_the_cpu)
{
	u64 throttled = board_stat("throttled"), handler, start, took;

	ASSERT_EQ(0, board_write_number(MAX_CPU_PERCENT, 20));
	self->source.config = ORACLE_EVENT_SLOW;
	self->counter.attr = counter_at_rate(self->source, 10 * KHZ);
	ASSERT_EQ(0, counter_start(&self->counter, 0, -1));
	handler = board_stat("handler_ns");
	start = work_clock(CLOCK_MONOTONIC);
	work_call(WORK_A, 1, work_turns(200 * MS));
	took = work_clock(CLOCK_MONOTONIC) - start;
	handler = board_stat("handler_ns") - handler;
	counter_stop(&self->counter);
	EXPECT_RANGE(5, 27, 100 - 100.0 * 200 * MS / took);
	EXPECT_RANGE(5, 27, 100.0 * handler / took);
	EXPECT_LT(throttled, board_stat("throttled"));
	EXPECT_LT(5, self->counter.nr);
}

TEST(limits_refuse_nonsense)
{
	static const char *const bad[] = { "0", "-1", "many", "1x",
					   "99999999999999999999" };
	long long max_rate = board_read_number(MAX_RATE);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_GT(0, board_write(MAX_RATE, bad[i]));
		EXPECT_GT(0, board_write(MAX_CPU_PERCENT, bad[i]));
	}
	EXPECT_GT(0, board_write(MAX_CPU_PERCENT, "101"));
	EXPECT_EQ(max_rate, board_read_number(MAX_RATE));
}

/* The percentage of intervals that are within 2% of @mean. */
static double even_intervals(const struct counter *counter, u64 mean)
{
	size_t even = 0;

	for (size_t i = 1; i < counter->nr; i++) {
		u64 gap =
			counter->samples[i].time - counter->samples[i - 1].time;

		even += gap > mean * 98 / 100 && gap < mean * 102 / 100;
	}
	return 100.0 * even / (counter->nr - 1);
}

TEST(ticks_are_jittered_unless_told_not_to)
{
	struct counter counter = { .attr = counter_at_rate(
					   counter_of_oracle(ORACLE_EVENT_WORD),
					   2 * KHZ) };

	for (int jitter = 0; jitter <= 1; jitter++) {
		counter.attr.config2 = NO_WINDOW | (jitter ? 0 : NO_JITTER);
		ASSERT_EQ(0, counter_start(&counter, -1, 0));
		work_for(40 * MS, 1);
		counter_stop(&counter);
		ASSERT_LT(60, counter.nr);
		EXPECT_RANGE(jitter ? 0 : 80, jitter ? 30 : 100,
			     even_intervals(&counter, MS / 2));
		counter_close(&counter);
	}
}

KMOD_TIMED_TEST_MAIN
