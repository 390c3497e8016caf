/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_PMU_H
#define SOFTPMI_PMU_H

int softpmi_pmu_init(void);
void softpmi_pmu_exit(void);

#endif /* SOFTPMI_PMU_H */
