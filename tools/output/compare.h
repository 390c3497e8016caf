/* SPDX-License-Identifier: GPL-2.0-only */
/* The difference of two profiles, as a table for each event or as JSON. */
#ifndef SOFTPMI_OUTPUT_COMPARE_H
#define SOFTPMI_OUTPUT_COMPARE_H

#include "output/table.h"
#include "profile/diff.h"

void compare_print_table(struct out *out, const struct diff *diff,
			 const struct table_opts *opts);
void compare_print_json(struct out *out, const struct diff *diff);

#endif /* SOFTPMI_OUTPUT_COMPARE_H */
