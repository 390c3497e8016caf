// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>

#include "output/chart.h"
#include "output/figure.h"

#define CHART_MAX_BAR 50

/* As many as it takes to tell one interval's start from the next. */
static int chart_decimals(u64 width)
{
	int decimals = 9;

	for (; decimals > 3 && width % 10 == 0; width /= 10)
		decimals--;
	return decimals;
}

static double chart_peak(const struct timeline *timeline,
			 const struct perfdata_event *event)
{
	double peak = 0;

	for (size_t i = 0; i < timeline->nr; i++) {
		struct timeline_point point =
			timeline_point(timeline, event, i);

		peak = fmax(peak, point.weight / point.duration);
	}
	return peak;
}

/* Busy weight is '#', and idle weight '.'. */
static void chart_print_bar(struct out *out, struct timeline_point point,
			    double columns_per_rate)
{
	double scale = columns_per_rate / point.duration;
	long all = lround(point.weight * scale);
	long busy = lround((point.weight - point.idle) * scale);

	if (all)
		out_spaces(out, 2);
	for (long i = 0; i < all; i++)
		out_putc(out, i < busy ? '#' : '.');
}

void chart_print(struct out *out, const struct timeline *timeline,
		 const struct perfdata_event *event,
		 const struct table_opts *opts)
{
	int decimals = chart_decimals(timeline->width), rate_width, used;
	double peak = chart_peak(timeline, event), bar = CHART_MAX_BAR;
	bool shared = counter_is_shared(event);
	char title[80];

	rate_width = snprintf(title, sizeof(title), "%4s/s",
			      figure_unit(event, "Events").str);
	used = decimals + 6 + 2 + rate_width + (shared ? 6 : 0) + 2;
	if (opts->width)
		bar = fmin(bar, fmax((double)opts->width - used, 0));
	if (!opts->bare) {
		out_style(out, TERM_BOLD);
		out_printf(out, "%*s  %s%s", decimals + 6, "Time, s", title,
			   shared ? "  Idle" : "");
		out_style(out, TERM_PLAIN);
		out_putc(out, '\n');
	}
	for (size_t i = 0; i < timeline->nr && !out->error; i++) {
		struct timeline_point point =
			timeline_point(timeline, event, i);

		out_printf(
			out, "%*.*f  %*s", decimals + 6, decimals, point.time,
			rate_width,
			figure_weight(event, point.weight / point.duration).str);
		if (shared)
			out_printf(out, "  %3.0f%%",
				   100 * point.idle / fmax(point.weight, 1));
		if (peak > 0)
			chart_print_bar(out, point, bar / peak);
		out_putc(out, '\n');
	}
}
