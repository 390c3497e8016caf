// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each allocation that the module makes or causes while it sets something up
 * fails in turn. The call must fail or do without, and leave nothing behind.
 *
 * vm: --cpus 4
 * boards: arm64-debug
 */
#include <limits.h>

#include "stress/harness.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"
#define FAIL_PAGES "/sys/kernel/debug/fail_page_alloc/"

static unsigned long symbol_address(const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	unsigned long address = 0;
	char line[512];

	while (file && !address && fgets(line, sizeof(line), file)) {
		if (strstr(line, name))
			address = strtoul(line, NULL, 16);
	}
	if (!address || fclose(file))
		board_fail(name);
	return address;
}

static void knob_set(const char *dir, const char *name, unsigned long value)
{
	char path[128], text[24];

	snprintf(path, sizeof(path), "%s%s", dir, name);
	snprintf(text, sizeof(text), "%lu", value);
	errno = -board_write(path, text);
	if (errno)
		board_fail(path);
}

/* Only calls from a module fail. All modules lie on one side of the kernel. */
static void knobs_set(const char *dir)
{
	unsigned long kernel = symbol_address(" _stext\n");
	bool below = symbol_address("[oracle_pmu]") < kernel;

	knob_set(dir, "require-start", below ? 1 : symbol_address(" _etext\n"));
	knob_set(dir, "require-end", below ? kernel : ULONG_MAX - 1);
	knob_set(dir, "ignore-gfp-wait", 0);
	knob_set(dir, "verbose", 0);
}

FIXTURE(fault)
{
	int nth_fd;
};

FIXTURE_SETUP(fault)
{
	if (access(FAILSLAB "require-start", W_OK) || access(FAIL_PAGES, F_OK))
		SKIP(return, "there is no fault injection with a stack filter");
	knobs_set(FAILSLAB);
	knobs_set(FAIL_PAGES);
	knob_set(FAIL_PAGES, "min-order", 0);
	self->nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_LE(0, self->nth_fd);
}

FIXTURE_TEARDOWN(fault)
{
	EXPECT_EQ(0, board_load("softpmi"));
	EXPECT_TRUE(stress_module_samples());
}

/* Have the @nth allocation from now fail. Returns how many were still to go. */
static int fail_nth(int fd, int nth)
{
	char text[16] = {};

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0 ||
	    dprintf(fd, "%d", nth) <= 0)
		board_fail("fail-nth");
	return atoi(text);
}

/*
 * Call @set_up, which returns a negative errno or something for @undo, with each
 * of its allocations failing; or about one in @stride. Returns the number of calls
 * that failed, or -1 if the last, in which no allocation did, is one of them.
 */
static int fail_each(int fd, int (*set_up)(void), int (*undo)(int), u32 stride)
{
	int refused = 0;

	for (int nth = 1;; nth += 1 + stress_below(2 * stride - 1)) {
		int result, left;

		fail_nth(fd, nth);
		result = set_up();
		left = fail_nth(fd, 0);
		if (result < 0)
			refused++;
		else if (undo(result))
			board_fail("undoing");
		if (left) {
			printf("# %d allocations; %d calls failed\n",
			       nth - left, refused);
			return result < 0 ? -1 : refused;
		}
	}
}

/*
 * The same, for a call that is quick. The debugging code's allocations count too,
 * and vary, so one sweep can step over some of the module's.
 */
static int fail_each_often(int fd, int (*set_up)(void))
{
	int most = 0;

	for (int sweep = 0; sweep < 10 && (most < 3 || stress_is_long());
	     sweep++) {
		int refused = fail_each(fd, set_up, close, 1);

		if (refused < 0)
			return refused;
		most = refused > most ? refused : most;
	}
	return most;
}

static struct perf_event_attr attr;
static int cpu;

static int event_open(void)
{
	return counter_open(&attr, cpu < 0 ? 0 : -1, cpu, -1, 0);
}

TEST_F(fault, in_opening_an_event)
{
	attr = counter_at_rate(counter_of_oracle(ORACLE_EVENT_WORD), 100);
	attr.inherit = 1;
	cpu = -1;
	EXPECT_LE(3, fail_each_often(self->nth_fd, event_open));
}

TEST_F(fault, in_taking_an_event_over)
{
	attr = counter_at_rate(counter_plain(PERF_TYPE_HARDWARE,
					     PERF_COUNT_HW_CPU_CYCLES),
			       100);
	cpu = 1;
	EXPECT_LE(3, fail_each_often(self->nth_fd, event_open));
}

TEST_F(fault, in_opening_a_shared_counter)
{
	attr = counter_at_rate(counter_of(counter_pmu_type("oracle_ddr"),
					  ORACLE_DDR_EVENT),
			       100);
	cpu = 1;
	EXPECT_LE(3, fail_each_often(self->nth_fd, event_open));
}

/* Returns the file that owns the definition. */
static int source_define(void)
{
	struct softpmi_source_desc desc = {
		.size = sizeof(desc),
		.flags = SOFTPMI_SOURCE_TEMPORARY,
		.attr = (uintptr_t)&attr,
		.attr_size = sizeof(attr),
		.name = "frail",
		.scale = "0.5",
		.unit = "apples",
	};
	int fd = open("/dev/" SOFTPMI_DEVICE_NAME, O_RDONLY);

	if (!ioctl(fd, SOFTPMI_IOC_DEFINE, &desc))
		return fd;
	close(fd);
	if (!access(SOFTPMI_SYSFS "events/frail.scale", F_OK))
		board_fail("a file is left");
	return -ENOMEM;
}

TEST_F(fault, in_defining_a_source)
{
	attr = counter_plain(counter_pmu_type("oracle"), ORACLE_EVENT_WORD);
	EXPECT_LE(3, fail_each_often(self->nth_fd, source_define));
}

static int module_load(void)
{
	int err = board_load("softpmi");

	if (err &&
	    (!access(SOFTPMI_SYSFS, F_OK) || !access("/proc/softpmi", F_OK) ||
	     !access("/dev/" SOFTPMI_CLOCK_DEVICE_NAME, F_OK)))
		board_fail("a file is left");
	return err;
}

static int module_unload(int unused __maybe_unused)
{
	return stress_unload("softpmi");
}

TEST_F(fault, in_loading)
{
	ASSERT_EQ(0, module_unload(0));
	EXPECT_LE(1, fail_each(self->nth_fd, module_load, module_unload,
			       stress_is_long() ? 1 : 32));
}

STRESS_TEST_MAIN
