/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile's rows, or its timeline, as comma-separated values. */
#ifndef SOFTPMI_OUTPUT_CSV_H
#define SOFTPMI_OUTPUT_CSV_H

#include "output/out.h"
#include "profile/profile.h"

void csv_print(struct out *out, const struct profile *profile);

#endif /* SOFTPMI_OUTPUT_CSV_H */
