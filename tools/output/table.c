// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/chart.h"
#include "output/heading.h"
#include "output/table.h"
#include "util/alloc.h"
#include "util/text.h"

#define TABLE_GAP 2
/* No column of names is squeezed below this. */
#define TABLE_MIN_NAME 8
/* One long name in a light row should not push the other columns away. */
#define TABLE_MAX_PADDING 40
#define TABLE_SIZING_ROWS 50
/* The shares from which perf too colours a row. */
#define TABLE_HOT 0.05
#define TABLE_WARM 0.005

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

static const char *table_cell(const struct profile_row *row,
			      enum profile_field field, struct figure *room)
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
	struct figure unit = figure_unit(event->event, "Weight");
	int len;

	if (row) {
		struct share share = profile_share(event, row);

		len = sprintf(
			text, "%6.2f%%  %9s  %*s", share.value * 100,
			figure_interval(&share).str,
			(int)fmax(text_width(unit.str), 6),
			figure_weight(event->event, row->tally.weight).str);
	} else {
		len = sprintf(text, "%7s  %9s  %6s", "Share", "95% range",
			      unit.str);
	}
	if (table->opts->samples)
		len += sprintf(text + len, "  %10s",
			       row ? figure_grouped(row->tally.samples).str :
				     "Samples");
	if (event->ratio.key)
		len += sprintf(
			text + len, "  %5s",
			row ? heading_ratio(table->profile, event, row).str :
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
		struct figure room;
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

static const char *table_style(const struct table *table,
			       const struct profile_row *row)
{
	double whole = table->event->tally.weight;

	if (!row)
		return TERM_BOLD;
	if (row->tally.weight >= TABLE_HOT * whole)
		return TERM_RED;
	return row->tally.weight >= TABLE_WARM * whole ? TERM_GREEN : "";
}

static void table_print_row(const struct table *table,
			    const struct profile_row *row)
{
	const struct profile_sort *sort = &table->profile->sort;
	size_t padding = 0;
	char figures[256];

	out_style(table->out, table_style(table, row));
	out_write(table->out, figures,
		  table_format_figures(table, row, figures));
	if (row)
		out_style(table->out, TERM_PLAIN);
	for (size_t i = 0; i < sort->nr; i++) {
		size_t width = table->widths[i], used;
		struct figure room;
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
	if (!row)
		out_style(table->out, TERM_PLAIN);
	out_putc(table->out, '\n');
}

static void table_print_rows(struct table *table)
{
	const struct profile_event *event = table->event;
	double whole = event->tally.weight ?: 1, rest = 0;
	size_t hidden = 0;

	table_lay_out(table);
	if (!table->opts->bare)
		table_print_row(table, NULL);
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
			   rest * 100, figure_grouped(hidden).str,
			   figure_plural(hidden));
}

static void table_print_event(struct table *table)
{
	const struct timeline *timeline = table->profile->timeline;

	if (!table->opts->bare)
		heading_print(table->out, table->profile, table->event);
	if (!table->event->nr_rows)
		return;
	if (!table->opts->bare)
		out_putc(table->out, '\n');
	if (timeline)
		chart_print(table->out, timeline, table->event->event,
			    table->opts);
	else
		table_print_rows(table);
}

void table_print(struct out *out, const struct profile *profile,
		 const struct table_opts *opts)
{
	struct table table = { .out = out, .opts = opts, .profile = profile };
	bool first = opts->bare || !heading_print_lost(out, profile);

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
