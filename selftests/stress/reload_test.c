// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module comes and goes while its events and files are opened and in use.
 *
 * vm: --cpus 4
 * boards: arm64-debug arm64-latest arm64-5.10 arm64-rt
 */
#include "stress/harness.h"

static bool turn_reload(void)
{
	errno = -stress_unload("softpmi");
	if (errno)
		board_fail("unloading");
	errno = -board_load("softpmi");
	if (errno)
		board_fail("loading");
	usleep(stress_below(50000));
	return true;
}

/* The users rest, or there would never be a moment with none. */
static bool turn_event(void)
{
	struct perf_event_attr attr = stress_attr();
	int cpu = (int)stress_below(stress_cpus() + 1) - 1;
	/* While the type is nobody's, any PMU may answer with any error. */
	int fd = counter_open(&attr, cpu < 0 ? 0 : -1, cpu, -1, 0);

	stress_work(MS);
	close(fd);
	usleep(stress_below(100000));
	return fd >= 0;
}

static bool turn_device(void)
{
	static const char *const devices[] = {
		"/dev/" SOFTPMI_DEVICE_NAME,
		"/dev/" SOFTPMI_CLOCK_DEVICE_NAME,
	};
	struct softpmi_clock_offset offset = { .size = sizeof(offset) };
	int fd = open(stress_pick(devices), O_RDONLY);

	usleep(stress_below(5000));
	ioctl(fd, SOFTPMI_CLOCK_IOC_OFFSET, &offset);
	close(fd);
	usleep(stress_below(50000));
	return fd >= 0;
}

/* These do not hold the module, so they outlive it. */
static bool turn_file(void)
{
	static const char *const files[] = {
		"/proc/softpmi/clockid",
		SOFTPMI_SYSFS "default_clock",
		SOFTPMI_SYSFS "events/hw_cycles",
		SOFTPMI_SYSFS "stats/ticks",
	};
	int fd = open(stress_pick(files), O_RDONLY);
	bool answered = false;
	char text[64];

	for (int i = 0; i < 20; i++) {
		answered |= pread(fd, text, sizeof(text), 0) > 0;
		usleep(stress_below(10000));
	}
	close(fd);
	return answered;
}

TEST(the_module_comes_and_goes_under_its_users)
{
	const struct stress_job jobs[] = {
		{ "reload", turn_reload, stress_is_long() ? 200 : 5 },
		{ "event", turn_event, 3 },
		{ "device", turn_device, 3 },
		{ "file", turn_file, 3 },
	};

	EXPECT_TRUE(stress_run(jobs, ARRAY_SIZE(jobs)));
	EXPECT_TRUE(stress_module_samples());
}

STRESS_TEST_MAIN
