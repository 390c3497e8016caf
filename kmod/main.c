// SPDX-License-Identifier: GPL-2.0-only
/* softpmi: sampling for performance counters that cannot interrupt. */
#include <linux/module.h>

#include "calibrate.h"
#include "pmu.h"
#include "source.h"

static int __init softpmi_init(void)
{
	int err;

	softpmi_calibrate_init();

	err = softpmi_source_init();
	if (err)
		return err;

	err = softpmi_pmu_init();
	if (err)
		goto err_source;

	return 0;

err_source:
	softpmi_source_exit();
	return err;
}
module_init(softpmi_init);

static void __exit softpmi_exit(void)
{
	softpmi_pmu_exit();
	softpmi_source_exit();
}
module_exit(softpmi_exit);

MODULE_DESCRIPTION("Sample performance counters that cannot interrupt");
MODULE_LICENSE("GPL");
