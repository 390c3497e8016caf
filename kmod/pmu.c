// SPDX-License-Identifier: GPL-2.0-only
/* The softpmi PMU. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "../uapi/softpmi.h"
#include "compat.h"
#include "event.h"
#include "names.h"
#include "pmu.h"
#include "sysfs.h"

/* No cpumask or cpus file: either changes how perf opens a PMU's events. */
static const struct attribute_group *pmu_groups[] = {
	&softpmi_names_format_group,   &softpmi_names_events_group,
	&softpmi_sysfs_settings_group, &softpmi_sysfs_caps_group,
	&softpmi_sysfs_stats_group,    NULL
};

struct pmu softpmi_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	/* Samples come from an ordinary interrupt, so any clock is safe. */
	.capabilities = PERF_PMU_CAP_NO_NMI,
	.attr_groups = pmu_groups,
	.event_init = softpmi_event_init,
	.add = softpmi_event_add,
	.del = softpmi_event_stop,
	.start = softpmi_event_start,
	.stop = softpmi_event_stop,
	.read = softpmi_event_update,
};

static struct compat_pmu_front pmu_front;
static bool pmu_open;

int __init softpmi_pmu_init(void)
{
	int err;

	softpmi_names_init();
	err = perf_pmu_register(&softpmi_pmu, SOFTPMI_PMU_NAME, -1);
	if (err)
		return err;

	/* Takeover needs the core to ask us before the CPU's PMU. */
	err = compat_pmu_front_add(&pmu_front, &softpmi_pmu);
	if (err)
		compat_pmu_unregister(&softpmi_pmu);
	return err;
}

/* Events can be opened only once loading cannot fail: none would stop that. */
void __init softpmi_pmu_open(void)
{
	WRITE_ONCE(pmu_open, true);
}

bool softpmi_pmu_is_open(void)
{
	return READ_ONCE(pmu_open);
}

void softpmi_pmu_exit(void)
{
	compat_pmu_front_remove(&pmu_front);
	compat_pmu_unregister(&softpmi_pmu);
}

/*
 * Whether @type is that of the built-in PMU @name. The core's list of PMUs is
 * private, but they are all devices on our own PMU's bus.
 */
static bool type_is_pmu(u32 type, const char *name)
{
	struct device *dev;
	bool same;

	dev = bus_find_device_by_name(softpmi_pmu.dev->bus, NULL, name);
	if (!dev)
		return false;

	same = ((struct pmu *)dev_get_drvdata(dev))->type == type;
	put_device(dev);
	return same;
}

/* Even to create an event of some PMUs would do more than count. */
bool softpmi_pmu_can_be_source(u32 type)
{
	return type != softpmi_pmu.type && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT && !type_is_pmu(type, "kprobe") &&
	       !type_is_pmu(type, "uprobe");
}
