// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/figure.h"
#include "util/text.h"

#define FIGURE_MAX_UNIT 12

struct figure figure_grouped(u64 value)
{
	struct figure text;
	char digits[24], *pos = text.str;
	int len = sprintf(digits, "%" PRIu64, value);

	for (int i = 0; i < len; i++) {
		if (i && (len - i) % 3 == 0)
			*pos++ = ',';
		*pos++ = digits[i];
	}
	*pos = '\0';
	return text;
}

struct figure figure_brief(double value, bool whole)
{
	const char *prefix = " kMGTPEZ";
	struct figure text;
	int decimals;

	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	if (*prefix != ' ')
		snprintf(text.str, sizeof(text.str), "%.*f%c", decimals, value,
			 *prefix);
	else if (!whole && value > 0 && value < 0.0995)
		snprintf(text.str, sizeof(text.str),
			 value < 0.000995 ? "%.0e" : "%.3f", value);
	else
		snprintf(text.str, sizeof(text.str), "%.*f",
			 whole ? 0 : decimals, value);
	return text;
}

struct figure figure_interval(const struct share *share)
{
	int decimals = share->high < 0.0999 ? 2 : 1;
	double unit = decimals == 2 ? 100 : 10;
	struct figure text;

	snprintf(text.str, sizeof(text.str), "%.*f-%.*f", decimals,
		 floor(share->low * 100 * unit) / unit,
		 share->high > 0.999 ? 0 : decimals,
		 ceil(share->high * 100 * unit) / unit);
	return text;
}

struct figure figure_weight(const struct perfdata_event *event, double weight)
{
	double value = weight * event->scale;
	const char *prefix = "munp";
	struct figure text;

	if (value <= 0 || value >= 0.9995)
		return figure_brief(value, event->scale == 1 || value <= 0);
	for (value *= 1000; value < 0.9995 && prefix[1]; prefix++)
		value *= 1000;
	snprintf(text.str, sizeof(text.str), "%.8s%c",
		 figure_brief(value, false).str, *prefix);
	return text;
}

struct figure figure_unit(const struct perfdata_event *event,
			  const char *otherwise)
{
	char *unit = text_fit(event->unit ?: otherwise, FIGURE_MAX_UNIT, 0);
	struct figure text;

	/* Characters of no width can make it any length. */
	if (snprintf(text.str, sizeof(text.str), "%s", unit) >=
	    (int)sizeof(text.str))
		text = (struct figure){ "?" };
	free(unit);
	return text;
}
