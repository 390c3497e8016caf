// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>

#include "output/columns.h"
#include "output/compare.h"
#include "output/heading.h"
#include "output/json.h"

static const char compare_titles[] = "    Old      New   Points    Weight ";

/* The relative change from @old to @new of a weight of @event. */
static struct figure compare_growth(const struct diff_event *event, u64 old,
				    u64 new)
{
	double factor = new * event->new->event->scale /
			(old * event->old->event->scale);
	struct figure text;

	if (!old)
		return new ? (struct figure){ "new" } : (struct figure){ "-" };
	if (factor >= 10)
		snprintf(text.str, sizeof(text.str), "x%.8s",
			 figure_brief(factor, false).str);
	else
		snprintf(text.str, sizeof(text.str), "%+.1f%%",
			 100 * (factor - 1));
	return text;
}

static void compare_print_change(struct out *out, const char *text,
				 bool differs, bool grew)
{
	out_style(out, !differs ? TERM_DIM : grew ? TERM_RED : TERM_GREEN);
	out_printf(out, "  %7s%c", text, differs ? '*' : ' ');
	out_style(out, TERM_PLAIN);
}

static void compare_print_row(struct out *out, const struct diff_event *event,
			      const struct diff_row *row)
{
	double points = 100 * (row->new_share - row->old_share);
	struct figure growth =
		compare_growth(event, row->old.weight, row->new.tally.weight);
	char text[32];

	out_printf(out, "%6.2f%%  %6.2f%%", 100 * row->old_share,
		   100 * row->new_share);
	snprintf(text, sizeof(text), "%+.2f", points);
	compare_print_change(out, text, row->share_differs, points > 0);
	compare_print_change(out, growth.str, row->weight_differs,
			     growth.str[0] != '-');
}

static void compare_print_heading(struct out *out,
				  const struct diff_event *event)
{
	const struct profile_event *old = event->old, *new = event->new;

	out_style(out, TERM_BOLD);
	out_escaped(out, new->event->name);
	out_style(out, TERM_PLAIN);
	out_printf(out, ": %s samples before, %s now\nWeight ",
		   figure_grouped(old->tally.samples).str,
		   figure_grouped(new->tally.samples).str);
	heading_print_amount(out, old->event, old->tally.weight);
	out_puts(out, " before, ");
	heading_print_amount(out, new->event, new->tally.weight);
	out_printf(
		out, " now: %s\n",
		compare_growth(event, old->tally.weight, new->tally.weight).str);
	out_puts(out, "* marks a change that exceeds sampling error\n");
}

static void compare_print_event(struct out *out, const struct diff *diff,
				const struct diff_event *event,
				const struct table_opts *opts)
{
	struct columns columns = { &diff->new->sort, opts->width, {} };
	size_t hidden = 0;

	columns_lay_out(&columns, event->rows, event->nr_rows,
			strlen(compare_titles));
	if (!opts->bare)
		compare_print_heading(out, event);
	if (!opts->bare && event->nr_rows) {
		out_putc(out, '\n');
		out_style(out, TERM_BOLD);
		out_puts(out, compare_titles);
		columns_print(out, &columns, NULL);
	}
	for (size_t i = 0; i < event->nr_rows && !out->error; i++) {
		const struct diff_row *row = diff_row(event, i);

		if (fmax(row->old_share, row->new_share) < opts->min_share) {
			hidden++;
			continue;
		}
		compare_print_row(out, event, row);
		columns_print(out, &columns, &row->new);
	}
	if (hidden && !opts->bare)
		out_printf(out, "and %s lighter row%s\n",
			   figure_grouped(hidden).str, figure_plural(hidden));
}

void compare_print_table(struct out *out, const struct diff *diff,
			 const struct table_opts *opts)
{
	for (size_t i = 0; i < diff->nr_events; i++) {
		if (i)
			out_putc(out, '\n');
		compare_print_event(out, diff, &diff->events[i], opts);
	}
}

static void compare_print_tallies(struct out *out, const struct tally *old,
				  const struct tally *new)
{
	json_integer(out, "samples", new->samples);
	json_integer(out, "weight", new->weight);
	json_integer(out, "old_samples", old->samples);
	json_integer(out, "old_weight", old->weight);
}

static void compare_print_json_event(struct out *out, const struct diff *diff,
				     const struct diff_event *event)
{
	out_puts(out, "{\"name\": ");
	out_quoted(out, event->new->event->name);
	compare_print_tallies(out, &event->old->tally, &event->new->tally);
	json_print_unit(out, event->new);
	json_key(out, "rows");
	out_putc(out, '[');
	for (size_t i = 0; i < event->nr_rows && !out->error; i++) {
		const struct diff_row *row = diff_row(event, i);

		out_puts(out, i ? ",\n  " : "\n  ");
		json_begin_row(out, &diff->new->sort, &row->new.key);
		compare_print_tallies(out, &row->old, &row->new.tally);
		json_real(out, "share", row->new_share);
		json_real(out, "old_share", row->old_share);
		json_bool(out, "share_differs", row->share_differs);
		json_bool(out, "weight_differs", row->weight_differs);
		out_putc(out, '}');
	}
	out_puts(out, "]}");
}

void compare_print_json(struct out *out, const struct diff *diff)
{
	out_puts(out, "{\"lost\": ");
	out_decimal(out, diff->new->lost, 0, ' ');
	json_integer(out, "old_lost", diff->old->lost);
	json_bool(out, "damaged", diff->new->damaged || diff->old->damaged);
	json_key(out, "events");
	out_putc(out, '[');
	for (size_t i = 0; i < diff->nr_events; i++) {
		out_puts(out, i ? ",\n " : "\n ");
		compare_print_json_event(out, diff, &diff->events[i]);
	}
	out_puts(out, "]}\n");
}
