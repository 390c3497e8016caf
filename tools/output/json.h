/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile as JSON. Documentation/reporting.md lists the fields. */
#ifndef SOFTPMI_OUTPUT_JSON_H
#define SOFTPMI_OUTPUT_JSON_H

#include "output/out.h"
#include "profile/profile.h"

void json_print(struct out *out, const struct profile *profile);

#endif /* SOFTPMI_OUTPUT_JSON_H */
