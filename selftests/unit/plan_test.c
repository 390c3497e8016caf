// SPDX-License-Identifier: GPL-2.0-only
/*
 * The choice of routes, against an invented kernel with two kinds of core. As on
 * x86, a generic event means the big core's unless its config names a PMU.
 */
#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "kselftest_harness.h"

#include "event/parse.h"
#include "event/plan.h"
#include "event/syscall.h"
#include "unit/fake_sysfs.h"

static struct {
	bool big_pmi, little_pmi;
	bool unprivileged, old;
	int module_err;
} kernel;

static int kernel_check_core(const struct perf_event_attr *attr, int cpu)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE;
	u32 pmu = generic ? attr->config >> 32 ?: FAKE_BIG : attr->type;

	if (pmu != (cpu < 2 ? FAKE_BIG : FAKE_LITTLE))
		return -ENOENT;
	if (generic && (u32)attr->config == PERF_COUNT_HW_BUS_CYCLES)
		return -ENOENT;
	if (attr->precise_ip > 1 ||
	    (attr->sample_period &&
	     !(pmu == FAKE_BIG ? kernel.big_pmi : kernel.little_pmi)))
		return -EOPNOTSUPP;
	return attr->use_clockid && attr->clockid == CLOCK_REALTIME ? -EINVAL :
								      0;
}

static int kernel_check(const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr source = { .type = attr->config1,
					  .config = attr->config };

	if (kernel.unprivileged && !attr->exclude_kernel)
		return -EACCES;
	if (kernel.old && attr->inherit &&
	    (attr->sample_type & PERF_SAMPLE_READ))
		return -EINVAL;
	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_TRACEPOINT:
		return 0;
	case FAKE_MSR:
	case FAKE_POWER:
		return attr->sample_period || attr->exclude_kernel ? -EINVAL :
								     0;
	case FAKE_SOFTPMI:
		if (kernel.unprivileged)
			return -EACCES;
		if (attr->precise_ip)
			return -EOPNOTSUPP;
		return kernel.module_err ?: kernel_check(&source, cpu);
	}
	return kernel_check_core(attr, cpu);
}

int syscall_perf_event_open(const struct perf_event_attr *attr,
			    int pid __maybe_unused, int cpu,
			    int group_fd __maybe_unused)
{
	return kernel_check(attr, cpu) ?: open("/dev/null", O_RDONLY);
}

FIXTURE(plan)
{
	struct number_list cpus;
	struct spec_list specs;
	struct plan plan;
	struct problem problem;
};

FIXTURE_SETUP(plan)
{
	fake_sysfs_create();
	number_list_parse(&self->cpus, "0-3");
	self->plan.probe.cpus = &self->cpus;
	self->plan.probe.options.clock = CLOCK_MONOTONIC;
}

FIXTURE_TEARDOWN(plan)
{
	plan_free(&self->plan);
	spec_list_free(&self->specs);
	number_list_free(&self->cpus);
	fake_sysfs_remove();
}

static int make(FIXTURE_DATA(plan) * self, const char *events,
		enum route_kind wanted)
{
	plan_free(&self->plan);
	spec_list_free(&self->specs);
	return parse_events(&self->specs, events, &self->problem)    ?:
		       probe_init(&self->plan.probe, &self->problem) ?:
		       plan_make(&self->plan, &self->specs, wanted,
				 &self->problem);
}

#define ROUTE(i) (self->plan.routes[i])
#define GROUP(i) (self->plan.groups[i])
#define EXPECT_SAYS(text, part) \
	EXPECT_NE(NULL, strstr(text, part)) TH_LOG("%s", text)

TEST_F(plan, pmi_on_both_kinds_of_core)
{
	kernel.big_pmi = true;
	kernel.little_pmi = true;
	fake_sysfs_load_module();
	ASSERT_EQ(0, make(self, "cycles:P,inst_retired", ROUTE_ANY));
	EXPECT_EQ(ROUTE_PMI, ROUTE(0).kind);
	EXPECT_EQ(4, ROUTE(0).cpus.nr);
	EXPECT_EQ(1, (int)ROUTE(0).recorded.precise_ip);
	EXPECT_EQ(0, ROUTE(1).cpus.values[0]);
	EXPECT_EQ(2, ROUTE(2).cpus.values[0]);
	EXPECT_EQ(2, ROUTE(2).cpus.nr);
	EXPECT_EQ(3, self->plan.nr_groups);
}

TEST_F(plan, one_kind_without_interrupt_decides)
{
	kernel.big_pmi = true;
	ASSERT_EQ(0, make(self, "cycles", ROUTE_ANY));
	EXPECT_EQ(ROUTE_GROUP, ROUTE(0).kind);
	EXPECT_EQ(4, ROUTE(0).cpus.nr);
	fake_sysfs_load_module();
	ASSERT_EQ(0, make(self, "cycles", ROUTE_ANY));
	EXPECT_EQ(ROUTE_MODULE, ROUTE(0).kind);
	EXPECT_EQ(4, ROUTE(0).cpus.nr);
}

TEST_F(plan, module_events_share_a_tick)
{
	const u64 small = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			  PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			  PERF_SAMPLE_PERIOD;

	fake_sysfs_load_module();
	ASSERT_EQ(
		0,
		make(self,
		     "cycles,cs,instructions,cache-misses:u,branches/freq=10/,branches/nowindow/,cycles/window=900/",
		     ROUTE_ANY));
	ASSERT_EQ(5, self->plan.nr_groups);
	EXPECT_EQ(3, GROUP(0).nr);
	EXPECT_EQ(small, ROUTE(0).opened.sample_type);
	EXPECT_EQ(small | PERF_SAMPLE_WEIGHT, ROUTE(2).opened.sample_type);
	EXPECT_EQ(small, ROUTE(5).opened.sample_type);
	EXPECT_EQ(small | PERF_SAMPLE_WEIGHT, ROUTE(6).opened.sample_type);
	/* The file shows the counter, not the way to it. */
	EXPECT_EQ(FAKE_SOFTPMI, ROUTE(2).opened.type);
	EXPECT_EQ(PERF_TYPE_HARDWARE, ROUTE(2).recorded.type);
}

TEST_F(plan, group_is_followed_before_6_12)
{
	ASSERT_EQ(0, make(self, "cycles,instructions", ROUTE_ANY));
	ASSERT_EQ(1, self->plan.nr_groups);
	EXPECT_EQ(3, GROUP(0).nr);
	EXPECT_TRUE(GROUP(0).counters[2].attr.inherit && !GROUP(0).follows);
	kernel.old = true;
	ASSERT_EQ(0, make(self, "cycles,instructions", ROUTE_ANY));
	EXPECT_TRUE(!GROUP(0).counters[2].attr.inherit && GROUP(0).follows);
}

TEST_F(plan, ordinary_user)
{
	fake_sysfs_load_module();
	kernel.unprivileged = true;
	ASSERT_EQ(0, make(self, "cycles,cycles:u,cycles:I,big/event=1/",
			  ROUTE_ANY));
	EXPECT_EQ(ROUTE_GROUP, ROUTE(0).kind);
	EXPECT_SAYS(ROUTE(0).why, "CAP_PERFMON");
	EXPECT_STREQ("cycles:u", ROUTE(0).name);
	EXPECT_STREQ("cycles:u", ROUTE(1).name);
	EXPECT_STREQ("cycles:Iu", ROUTE(2).name);
	EXPECT_STREQ("big/event=1/u", ROUTE(3).name);
	EXPECT_EQ(-EACCES, make(self, "cycles:k", ROUTE_ANY));
	EXPECT_EQ(-EACCES, make(self, "msr/tsc/", ROUTE_ANY));
	EXPECT_SAYS(self->problem.cause, "cannot leave out");
}

TEST_F(plan, clock_that_an_nmi_cannot_read)
{
	kernel.big_pmi = true;
	kernel.little_pmi = true;
	self->plan.probe.options.clock = CLOCK_REALTIME;
	EXPECT_EQ(-ETIME, make(self, "cycles", ROUTE_PMI));
	EXPECT_SAYS(self->problem.cause, "NMI");
	fake_sysfs_load_module();
	ASSERT_EQ(0, make(self, "cycles", ROUTE_ANY));
	EXPECT_EQ(ROUTE_MODULE, ROUTE(0).kind);
	EXPECT_SAYS(ROUTE(0).why, "NMI");
}

TEST_F(plan, shared_counter)
{
	self->plan.probe.options.system_wide = true;
	ASSERT_EQ(0, make(self, "power/energy-pkg/", ROUTE_ANY));
	EXPECT_EQ(ROUTE_GROUP, ROUTE(0).kind);
	EXPECT_EQ(1, ROUTE(0).cpus.nr);
	EXPECT_EQ(FAKE_POWER, GROUP(0).owned->type);
	fake_sysfs_load_module();
	ASSERT_EQ(0, make(self, "power/energy-pkg,window=900/", ROUTE_ANY));
	EXPECT_EQ(ROUTE_MODULE, ROUTE(0).kind);
	EXPECT_EQ(4, ROUTE(0).cpus.nr);
	EXPECT_EQ(NULL, GROUP(0).owned);
	EXPECT_EQ(0, ROUTE(0).opened.config2);
	EXPECT_EQ(0, ROUTE(0).opened.sample_type & PERF_SAMPLE_WEIGHT);
}

TEST_F(plan, missing_permit_is_named)
{
	static const char *const cases[][2] = {
		{ "cpu-cycles/name=x,period=9/", "cycles:u" },
		{ "softpmi/hw_cycles/", "cycles:u" },
		{ "big/event=8/", "big/inst_retired/u" },
		{ "little/event=0x1f/:H", "little/config=0x1f/u" },
	};

	fake_sysfs_load_module();
	kernel.unprivileged = true;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, make(self, cases[i][0], ROUTE_ANY));
		EXPECT_EQ(ROUTE_GROUP, ROUTE(0).kind);
		EXPECT_NE(FAKE_SOFTPMI, ROUTE(0).opened.type);
		EXPECT_STREQ(cases[i][1], strrchr(ROUTE(0).permit, ' ') + 1);
	}
}

TEST_F(plan, refusals)
{
	fake_sysfs_load_module();
	EXPECT_EQ(-ENOENT, make(self, "bus-cycles", ROUTE_ANY));
	EXPECT_NE(0, make(self, "cycles:p", ROUTE_ANY));
	EXPECT_SAYS(self->problem.cause, "precise");
	EXPECT_NE(0, make(self, "power/energy-pkg/", ROUTE_ANY));
	EXPECT_SAYS(self->problem.cause, "share");
	EXPECT_NE(0, make(self, "sched:sched_switch", ROUTE_GROUP));
	EXPECT_EQ(0, make(self, "cycles,sched:sched_switch", ROUTE_GROUP));
	EXPECT_NE(0, make(self, "softpmi/hw_cycles/", ROUTE_GROUP));
	kernel.module_err = -EBUSY;
	EXPECT_EQ(-EBUSY, make(self, "cycles", ROUTE_ANY));
	EXPECT_SAYS(self->problem.cause, "no free counter");
}

TEST_HARNESS_MAIN
