// SPDX-License-Identifier: GPL-2.0-only
/* The softpmi PMU. */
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

static struct pmu softpmi_pmu = {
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

int __init softpmi_pmu_init(void)
{
	softpmi_names_init();
	return perf_pmu_register(&softpmi_pmu, SOFTPMI_PMU_NAME, -1);
}

void softpmi_pmu_exit(void)
{
	compat_pmu_unregister(&softpmi_pmu);
}
