// SPDX-License-Identifier: GPL-2.0-only
/* softpmi: sampling for performance counters that cannot interrupt. */
#include <linux/module.h>

#include "calibrate.h"
#include "clock.h"
#include "clockdev.h"
#include "control.h"
#include "pmu.h"
#include "source.h"
#include "takeover.h"
#include "wake.h"

static int __init softpmi_init(void)
{
	int err;

	softpmi_calibrate_init();

	err = softpmi_takeover_init();
	if (err)
		return err;

	err = softpmi_source_init();
	if (err)
		return err;

	err = softpmi_clock_init();
	if (err)
		goto err_source;

	err = softpmi_clockdev_init();
	if (err)
		goto err_clock;

	err = softpmi_pmu_init();
	if (err)
		goto err_clockdev;

	err = softpmi_control_init();
	if (err)
		goto err_pmu;

	/* An open file or event would outlive a load that failed from here on. */
	softpmi_clockdev_publish();
	softpmi_pmu_open();
	return 0;

err_pmu:
	softpmi_pmu_exit();
err_clockdev:
	softpmi_clockdev_exit();
err_clock:
	softpmi_clock_exit();
err_source:
	softpmi_source_exit();
	return err;
}
module_init(softpmi_init);

static void __exit softpmi_exit(void)
{
	softpmi_control_exit();
	softpmi_pmu_exit();
	softpmi_clockdev_exit();
	softpmi_clock_exit();
	softpmi_source_exit();
	softpmi_wake_exit();
}
module_exit(softpmi_exit);

MODULE_DESCRIPTION("Sample performance counters that cannot interrupt");
MODULE_LICENSE("GPL");
