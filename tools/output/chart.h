/* SPDX-License-Identifier: GPL-2.0-only */
/* An event's timeline as a table with a bar in each row. */
#ifndef SOFTPMI_OUTPUT_CHART_H
#define SOFTPMI_OUTPUT_CHART_H

#include "output/table.h"

void chart_print(struct out *out, const struct timeline *timeline,
		 const struct perfdata_event *event,
		 const struct table_opts *opts);

#endif /* SOFTPMI_OUTPUT_CHART_H */
