/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile in pprof's format: profile.proto, compressed with gzip. */
#ifndef SOFTPMI_OUTPUT_PPROF_H
#define SOFTPMI_OUTPUT_PPROF_H

#include "output/out.h"
#include "profile/profile.h"

/* @profile has a tree. */
void pprof_print(struct out *out, const struct profile *profile);

#endif /* SOFTPMI_OUTPUT_PPROF_H */
