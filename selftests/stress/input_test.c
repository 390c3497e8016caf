// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attributes, ioctls and settings that are valid but for a few random bits, while
 * valid events run. Each may be refused; none may harm the kernel.
 *
 * vm: --cpus 4
 * boards: arm64-debug
 */
#include "stress/harness.h"

/* Flip a bit, or set a byte, in up to three places. */
static void spoil(void *data, size_t size)
{
	for (int i = stress_below(4); i > 0; i--) {
		u8 *byte = (u8 *)data + stress_below(size);

		*byte ^= stress_one_in(2) ? 1 << stress_below(8) :
					    stress_below(256);
	}
}

static bool turn_attr(void)
{
	struct perf_event_attr attr = stress_attr();
	int cpu = (int)stress_below(stress_cpus() + 2) - 1, fd;
	u32 type = attr.type;

	spoil(&attr, sizeof(attr));
	spoil(&attr.config1, sizeof(attr.config1) + sizeof(attr.config2));
	attr.type = type;
	/* Its signal would end the job. */
	attr.sigtrap = 0;
	fd = counter_open(&attr, -stress_below(2), cpu, -1, 0);
	if (fd < 0)
		return false;

	stress_control(fd, -1);
	stress_work(MS);
	close(fd);
	return true;
}

static const char *const texts[] = {
	"",	     "0",	   "1",	     "50",
	"51",	     "100000",	   "100001", "-1",
	"1e9",	     "4294967296", "2.5e-3", "0x10\n",
	"monotonic", "perf",	   "tai",    "CLOCK_BOOTTIME",
	"off",	     "auto",	   "force",  "hw_no",
	"a/b",	     "name",
};

static void text_pick(char *text, size_t size)
{
	snprintf(text, size, "%s", stress_pick(texts));
	if (stress_one_in(16))
		memset(text, 'a', size - stress_below(2));
}

static bool call_ioctl(int fd, unsigned long command, void *arg, size_t size)
{
	if (stress_one_in(2))
		spoil(arg, size);
	if (stress_one_in(32))
		command = _IO(SOFTPMI_IOC_TYPE, stress_below(256));
	return !ioctl(fd, command, stress_one_in(32) ? NULL : arg);
}

static bool turn_sources(void)
{
	/* With room for any size that the module accepts. */
	static union {
		struct perf_event_attr attr;
		struct softpmi_source_desc desc;
		struct softpmi_source_permit permit;
		struct softpmi_source_remove remove;
		char room[1 << 16];
	} source, arg;
	int event, fd = open("/dev/" SOFTPMI_DEVICE_NAME, O_RDONLY);
	struct perf_event_attr attr = stress_attr();
	bool defined;
	u32 id;

	source.attr = counter_plain(counter_pmu_type("oracle"),
				    stress_below(ORACLE_EVENT_MAX + 1));
	if (stress_one_in(4))
		spoil(&source.attr, sizeof(source.attr));
	arg.desc = (struct softpmi_source_desc){
		.size = sizeof(arg.desc),
		.flags = stress_below(2) * SOFTPMI_SOURCE_TEMPORARY,
		.attr = (uintptr_t)&source,
		.attr_size = sizeof(source.attr),
	};
	if (stress_one_in(2))
		snprintf(arg.desc.name, sizeof(arg.desc.name), "n%u",
			 stress_below(8));
	else if (stress_one_in(2))
		text_pick(arg.desc.name, sizeof(arg.desc.name));
	if (stress_one_in(2))
		text_pick(arg.desc.scale, sizeof(arg.desc.scale));
	text_pick(arg.desc.unit, sizeof(arg.desc.unit));
	defined = call_ioctl(fd, SOFTPMI_IOC_DEFINE, &arg, sizeof(arg.desc));
	/* Or one that the other job has just made. */
	id = arg.desc.id - stress_one_in(4);

	attr.type = counter_pmu_type(SOFTPMI_PMU_NAME);
	attr.config = 0;
	attr.config1 = SOFTPMI_TERM_PREP(source, id);
	event = counter_open(&attr, 0, -1, -1, 0);

	/* A query writes to the address in it, so that stays as it is. */
	arg.desc = (struct softpmi_source_desc){
		.size = sizeof(arg.desc),
		.id = id,
		.attr = stress_one_in(16) ? 0 : (uintptr_t)&source,
		.attr_size = stress_below(2 * sizeof(source.attr)),
	};
	call_ioctl(fd, SOFTPMI_IOC_QUERY, &arg,
		   offsetof(typeof(arg.desc), attr));
	arg.permit = (struct softpmi_source_permit){
		.size = sizeof(arg.permit),
		.id = id,
		.permits = stress_below(8),
	};
	call_ioctl(fd, SOFTPMI_IOC_PERMIT, &arg, sizeof(arg.permit));
	arg.remove = (struct softpmi_source_remove){
		.size = sizeof(arg.remove),
		.id = id,
	};
	call_ioctl(fd, SOFTPMI_IOC_REMOVE, &arg, sizeof(arg.remove));

	stress_work(MS);
	close(event);
	close(fd);
	return defined;
}

static bool turn_clock(void)
{
	static union {
		struct softpmi_clock_offset offset;
		char room[1 << 16];
	} arg;
	int fd = open("/dev/" SOFTPMI_CLOCK_DEVICE_NAME, O_RDONLY);
	bool done;

	arg.offset = (struct softpmi_clock_offset){
		.size = sizeof(arg.offset),
		.clockid = (int)stress_below(16) - 2,
	};
	done = call_ioctl(fd, SOFTPMI_CLOCK_IOC_OFFSET, &arg,
			  sizeof(arg.offset));
	close(fd);
	board_read("/proc/softpmi/clockid");
	usleep(5000);
	return done;
}

static bool turn_settings(void)
{
	static const char *const files[] = {
		SOFTPMI_SYSFS "default_clock",
		SOFTPMI_SYSFS "max_cpu_percent",
		SOFTPMI_SYSFS "max_rate",
		SOFTPMI_SYSFS "takeover",
	};
	const char *file = stress_pick(files);
	char text[8192] = {};

	text_pick(text, sizeof(text) - 1);
	if (stress_one_in(4))
		spoil(text, 8);
	usleep(5000);
	if (!*board_read(file))
		board_fail(file);
	return !board_write(file, text);
}

TEST(random_input_does_no_harm)
{
	const struct stress_job jobs[] = {
		{ "events", stress_turn_events, 5 },
		{ "attributes accepted", turn_attr, 10 },
		{ "sources defined", turn_sources, 5 },
		{ "sources defined", turn_sources, 5 },
		{ "clocks read", turn_clock, 20 },
		{ "settings accepted", turn_settings, 20 },
	};

	EXPECT_TRUE(stress_run(jobs, ARRAY_SIZE(jobs)));
	/* Which also undoes the settings. */
	ASSERT_EQ(0, stress_unload("softpmi"));
	ASSERT_EQ(0, board_load("softpmi"));
	EXPECT_TRUE(stress_module_samples());
}

STRESS_TEST_MAIN
