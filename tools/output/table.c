// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/table.h"
#include "util/alloc.h"
#include "util/text.h"

#define TABLE_GAP 2
/* No column of names is squeezed below this. */
#define TABLE_MIN_NAME 8
/* One long name in a light row should not push the other columns away. */
#define TABLE_MAX_PADDING 40
#define TABLE_SIZING_ROWS 50
/* A ratio of fewer samples than this is noise. */
#define TABLE_MIN_RATIO_SAMPLES 5

static const char *const table_titles[PROFILE_NR_FIELDS] = {
	[PROFILE_COMM] = "Command",  [PROFILE_DSO] = "Binary",
	[PROFILE_SYMBOL] = "Symbol", [PROFILE_PID] = "Pid",
	[PROFILE_TID] = "Tid",	     [PROFILE_CPU] = "CPU",
};

struct table {
	struct out *out;
	const struct table_opts *opts;
	const struct profile *profile;
	const struct profile_event *event;
	size_t widths[PROFILE_NR_FIELDS]; /* in the order of the sort keys */
};

/* Returned by value, so that several can be arguments of one call. */
struct table_text {
	char str[48];
};

/* 1,234,567 */
static struct table_text table_grouped(u64 value)
{
	struct table_text text;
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

/* Three significant digits and a prefix: 1.23M */
static struct table_text table_brief(double value, bool whole)
{
	const char *prefix = " kMGTPEZ";
	struct table_text text;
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

/* Rounded outwards, so that the printed interval holds the computed one. */
static struct table_text table_interval(const struct share *share)
{
	int decimals = share->high < 0.0999 ? 2 : 1;
	double unit = decimals == 2 ? 100 : 10;
	struct table_text text;

	snprintf(text.str, sizeof(text.str), "%.*f-%.*f", decimals,
		 floor(share->low * 100 * unit) / unit,
		 share->high > 0.999 ? 0 : decimals,
		 ceil(share->high * 100 * unit) / unit);
	return text;
}

static struct table_text table_ratio(const struct table *table,
				     const struct profile_row *row)
{
	struct profile_ratio ratio =
		profile_ratio(table->profile, table->event, row);

	if (ratio.samples < TABLE_MIN_RATIO_SAMPLES || isnan(ratio.value))
		return (struct table_text){ "-" };
	return table_brief(ratio.value, false);
}

static const char *table_cell(const struct profile_row *row,
			      enum profile_field field, struct table_text *room)
{
	if (!row)
		return table_titles[field];
	if (field == PROFILE_DSO)
		return row->dso_name;
	if (profile_key_text(&row->key, field))
		return profile_key_text(&row->key, field);
	sprintf(room->str, "%d", profile_key_number(&row->key, field));
	return room->str;
}

/* The columns of figures, or their titles if @row is NULL. */
static int table_format_figures(const struct table *table,
				const struct profile_row *row, char text[256])
{
	const struct profile_event *event = table->event;
	int len;

	if (row) {
		struct share share = profile_share(event, row);

		len = sprintf(text, "%6.2f%%  %9s  %6s", share.value * 100,
			      table_interval(&share).str,
			      table_brief(row->tally.weight, true).str);
	} else {
		len = sprintf(text, "%7s  %9s  %6s", "Share", "95% range",
			      "Weight");
	}
	if (table->opts->samples)
		len += sprintf(text + len, "  %10s",
			       row ? table_grouped(row->tally.samples).str :
				     "Samples");
	if (event->ratio.key)
		len += sprintf(text + len, "  %5s",
			       row ? table_ratio(table, row).str :
				     event->ratio.title);
	return len;
}

static size_t table_natural_width(const struct table *table,
				  enum profile_field field)
{
	const struct profile_event *event = table->event;
	size_t width = strlen(table_titles[field]);
	/* Numbers are never shortened, so every one of them counts. */
	size_t nr = field < PROFILE_PID ? TABLE_SIZING_ROWS : SIZE_MAX;

	for (size_t i = 0; i < event->nr_rows && i < nr; i++) {
		struct table_text room;
		size_t cell =
			text_width(table_cell(event->rows[i], field, &room));

		if (cell > width)
			width = cell;
	}
	return width;
}

/* The column that can best spare a character; a symbol counts for half. */
static size_t *table_widest(struct table *table)
{
	const struct profile_sort *sort = &table->profile->sort;
	size_t *widest = NULL, most = 0;

	for (size_t i = 0; i < sort->nr; i++) {
		size_t size = table->widths[i] *
			      (sort->fields[i] == PROFILE_SYMBOL ? 1 : 2);

		if (sort->fields[i] < PROFILE_PID &&
		    table->widths[i] > TABLE_MIN_NAME && size > most) {
			most = size;
			widest = &table->widths[i];
		}
	}
	return widest;
}

static void table_lay_out(struct table *table)
{
	const struct profile_sort *sort = &table->profile->sort;
	size_t limit = table->opts->width, total, *widest;
	char figures[256];

	total = table_format_figures(table, NULL, figures);
	for (size_t i = 0; i < sort->nr; i++) {
		size_t width = table_natural_width(table, sort->fields[i]);
		size_t most = limit ?: TABLE_MAX_PADDING;

		table->widths[i] = width < most ? width : most;
		total += TABLE_GAP + table->widths[i];
	}
	if (!limit)
		return;
	for (; total > limit && (widest = table_widest(table)); total--)
		(*widest)--;
	if (total < limit)
		table->widths[sort->nr - 1] += limit - total;
}

/* "a<b, c>::f(int)" as "a<>::f()": what is left is what tells functions apart. */
static char *table_abridge(const char *symbol)
{
	static const char anonymous[] = "(anonymous namespace)::";
	char *text = xstrdup(symbol), *out = text;
	size_t depth = 0;

	for (const char *pos = symbol; *pos;) {
		size_t len = 1;

		if (!strncmp(pos, anonymous, strlen(anonymous))) {
			pos += strlen(anonymous);
			continue;
		}
		if (!strncmp(pos, "operator", 8))
			len = 8 + strspn(pos + 8, "<=>-");
		if (depth && strchr(">)", *pos))
			depth--;
		if (!depth)
			out = mempcpy(out, pos, len);
		if (strchr("<(", *pos))
			depth++;
		pos += len;
	}
	*out = '\0';
	return text;
}

/* A binary is known by the start of its name, a function also by the end. */
static char *table_fit(const char *name, enum profile_field field, size_t width)
{
	char *abridged, *text;

	if (field != PROFILE_SYMBOL || text_width(name) <= width)
		return text_fit(name, width, 0);
	abridged = table_abridge(name);
	text = text_fit(abridged, width, width / 2);
	free(abridged);
	return text;
}

static void table_print_row(const struct table *table,
			    const struct profile_row *row)
{
	const struct profile_sort *sort = &table->profile->sort;
	size_t padding = 0;
	char figures[256];

	out_write(table->out, figures,
		  table_format_figures(table, row, figures));
	for (size_t i = 0; i < sort->nr; i++) {
		size_t width = table->widths[i], used;
		struct table_text room;
		char *text;

		text = table_fit(table_cell(row, sort->fields[i], &room),
				 sort->fields[i],
				 table->opts->width ? width : SIZE_MAX);
		out_spaces(table->out, padding + TABLE_GAP);
		out_puts(table->out, text);
		used = text_width(text);
		padding = used < width ? width - used : 0;
		free(text);
	}
	out_putc(table->out, '\n');
}

static void table_print_weight(const struct table *table)
{
	const struct perfdata_event *event = table->event->event;
	u64 weight = table->event->tally.weight, total = event->info.total;
	struct out *out = table->out;

	out_printf(out, "Weight %s", table_grouped(weight).str);
	if (event->unit) {
		out_printf(out, " (%.4g ", weight * event->scale);
		out_escaped(out, event->unit);
		out_putc(out, ')');
	}
	if (event->info.flags & PERFDATA_EVENT_HAS_TOTAL && total)
		out_printf(out, ", %.1f%% of the counter's total of %s",
			   100.0 * weight / total, table_grouped(total).str);
	else if (event->info.flags & PERFDATA_EVENT_HAS_TOTAL)
		out_puts(out, "; the counter's total is 0");
	out_putc(out, '\n');
}

static void table_print_ratio(const struct table *table)
{
	const struct counter_ratio *ratio = &table->event->ratio;

	out_printf(table->out, "%s %s overall: ", ratio->title,
		   table_ratio(table, NULL).str);
	out_escaped(table->out, ratio->numerator->name);
	out_puts(table->out, ratio->factor == 1 ? " / " : " per 1,000 ");
	out_escaped(table->out, ratio->denominator->name);
	out_putc(table->out, '\n');
}

static const char *table_plural(u64 nr)
{
	return nr == 1 ? "" : "s";
}

static void table_print_heading(const struct table *table)
{
	const struct profile_event *event = table->event;
	const struct perfdata_event_info *info = &event->event->info;
	struct out *out = table->out;

	out_escaped(out, event->event->name);
	out_printf(out, ": %s sample%s",
		   table_grouped(event->tally.samples).str,
		   table_plural(event->tally.samples));
	if (table->profile->partial)
		out_puts(out, " in the chosen part");
	if (info->route != PERFDATA_ROUTE_UNKNOWN)
		out_printf(out, ", %s route", perfdata_route_name(info->route));
	if (event->throttled)
		out_printf(out, ", throttled %s time%s",
			   table_grouped(event->throttled).str,
			   table_plural(event->throttled));
	out_putc(out, '\n');

	if (event->nr_rows || info->flags & PERFDATA_EVENT_HAS_TOTAL)
		table_print_weight(table);
	if (info->unsampled)
		out_printf(out, "%s of the count is in no sample\n",
			   table_grouped(info->unsampled).str);
	if (info->late_tasks)
		out_printf(out,
			   "%s task%s ran for a while before being sampled\n",
			   table_grouped(info->late_tasks).str,
			   table_plural(info->late_tasks));
	if (event->ratio.key)
		table_print_ratio(table);
}

static void table_print_event(struct table *table)
{
	const struct profile_event *event = table->event;
	double whole = event->tally.weight ?: 1, rest = 0;
	size_t hidden = 0;

	table_lay_out(table);
	if (!table->opts->bare)
		table_print_heading(table);
	if (!table->opts->bare && event->nr_rows) {
		out_putc(table->out, '\n');
		table_print_row(table, NULL);
	}
	for (size_t i = 0; i < event->nr_rows && !table->out->error; i++) {
		double share = event->rows[i]->tally.weight / whole;

		if (share >= table->opts->min_share) {
			table_print_row(table, event->rows[i]);
		} else {
			rest += share;
			hidden++;
		}
	}
	if (hidden && !table->opts->bare)
		out_printf(table->out, "%6.2f%%  in %s lighter row%s\n",
			   rest * 100, table_grouped(hidden).str,
			   table_plural(hidden));
}

void table_print(struct out *out, const struct profile *profile,
		 const struct table_opts *opts)
{
	struct table table = { .out = out, .opts = opts, .profile = profile };
	bool first = true;

	if (profile->lost && !opts->bare) {
		out_printf(
			out,
			"%s record%s lost; the shares are of those that remain\n",
			table_grouped(profile->lost).str,
			table_plural(profile->lost));
		first = false;
	}
	for (size_t i = 0; i < profile->nr_events; i++) {
		table.event = &profile->events[i];
		if (!profile_shows(table.event))
			continue;
		if (!first)
			out_putc(out, '\n');
		first = false;
		table_print_event(&table);
	}
}
