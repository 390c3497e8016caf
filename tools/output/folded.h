/* SPDX-License-Identifier: GPL-2.0-only */
/* One line for each stack, as flame graph tools read them. */
#ifndef SOFTPMI_OUTPUT_FOLDED_H
#define SOFTPMI_OUTPUT_FOLDED_H

#include "output/out.h"
#include "profile/profile.h"

/* @profile has a tree. Only the first event that has samples is printed. */
void folded_print(struct out *out, const struct profile *profile);

#endif /* SOFTPMI_OUTPUT_FOLDED_H */
