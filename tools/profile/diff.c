// SPDX-License-Identifier: GPL-2.0-only
/*
 * The error of a difference is made of the two 95% ranges, by the method of
 * variance estimates recovery. With hundreds of rows some would pass that by
 * chance, so it is widened for their number, as Bonferroni would.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/diff.h"
#include "util/alloc.h"

#define DIFF_CHANCE 0.05

static const char *diff_intern(struct diff *diff, const char *name)
{
	return name ? strpool_intern(&diff->names, name) : NULL;
}

/* Two builds seldom lie at one path, so files go by their last component. */
static struct diff_row *diff_row_of(struct diff *diff, struct diff_event *event,
				    struct hashmap *index,
				    const struct profile_row *like)
{
	struct profile_key key = like->key;
	struct diff_row *row;

	key.comm = diff_intern(diff, key.comm);
	key.dso = diff_intern(diff, key.dso ? like->dso_name : NULL);
	key.symbol = diff_intern(diff, key.symbol);
	key.srcline =
		diff_intern(diff, key.srcline ? basename(key.srcline) : NULL);
	row = (struct diff_row *)profile_find_row(index, &key);
	if (row)
		return row;
	row = xcalloc(1, sizeof(*row));
	row->new.key = key;
	row->new.dso_name = key.dso;
	hashmap_add(index, profile_hash(&key), &row->new);
	event->rows = xgrow(event->rows, &event->cap_rows, event->nr_rows + 1,
			    sizeof(*event->rows));
	event->rows[event->nr_rows++] = &row->new;
	return row;
}

/* How many deviations out a normal variable's two tails hold @chance. */
static double diff_deviations(double chance)
{
	double low = 0, high = 10;

	while (high - low > 1e-4) {
		double mid = (low + high) / 2;

		if (erfc(mid / M_SQRT2) > chance)
			low = mid;
		else
			high = mid;
	}
	return low;
}

static struct share diff_scale(struct share share, double factor)
{
	return (struct share){ share.value * factor, share.low * factor,
			       share.high * factor };
}

static bool diff_exceeds(struct share a, struct share b, double widening)
{
	struct share more = a.value > b.value ? a : b;
	struct share less = a.value > b.value ? b : a;

	return more.value - less.value >
	       widening * hypot(more.value - more.low, less.high - less.value);
}

static void diff_judge(const struct diff_event *event, struct diff_row *row,
		       double widening)
{
	const struct profile_event *old = event->old, *new = event->new;
	struct share before = tally_share(&row->old, &old->tally);
	struct share after = tally_share(&row->new.tally, &new->tally);
	double old_total = old->tally.weight * old->event->scale;
	double new_total = new->tally.weight *new->event->scale;

	row->old_share = before.value;
	row->new_share = after.value;
	row->share_differs = diff_exceeds(before, after, widening);
	row->weight_differs = diff_exceeds(diff_scale(before, old_total),
					   diff_scale(after, new_total),
					   widening);
}

static int diff_compare(const void *left, const void *right)
{
	const struct diff_row *a = *(struct diff_row *const *)left;
	const struct diff_row *b = *(struct diff_row *const *)right;
	double change_a = fabs(a->new_share - a->old_share);
	double change_b = fabs(b->new_share - b->old_share);

	return ((change_a < change_b) - (change_a > change_b)) ?:
		       profile_compare_keys(&a->new.key, &b->new.key);
}

static void diff_fill(struct diff *diff, struct diff_event *event)
{
	struct hashmap index = {};
	double widening;

	for (size_t i = 0; i < event->old->nr_rows; i++)
		tally_merge(&diff_row_of(diff, event, &index,
					 event->old->rows[i])
				     ->old,
			    &event->old->rows[i]->tally);
	for (size_t i = 0; i < event->new->nr_rows; i++) {
		const struct profile_row *like = event->new->rows[i];
		struct diff_row *row = diff_row_of(diff, event, &index, like);

		event->nr_common += row->old.samples && !row->new.tally.samples;
		tally_merge(&row->new.tally, &like->tally);
	}
	hashmap_clear(&index);
	if (!event->nr_rows)
		return;
	widening = diff_deviations(DIFF_CHANCE / (2 * event->nr_rows)) /
		   diff_deviations(DIFF_CHANCE);
	for (size_t i = 0; i < event->nr_rows; i++)
		diff_judge(event, (struct diff_row *)event->rows[i], widening);
	qsort(event->rows, event->nr_rows, sizeof(*event->rows), diff_compare);
}

void diff_build(struct diff *diff, const struct profile *old,
		const struct profile *new)
{
	diff->old = old;
	diff->new = new;
	for (size_t i = 0; i < new->nr_events; i++) {
		const struct profile_event *event = &new->events[i];
		const struct profile_event *before =
			profile_find_event(old, event->event->name);

		if (event->hidden || !before)
			continue;
		diff->events = xgrow(diff->events, &diff->cap_events,
				     diff->nr_events + 1,
				     sizeof(*diff->events));
		diff->events[diff->nr_events] =
			(struct diff_event){ .old = before, .new = event };
		diff_fill(diff, &diff->events[diff->nr_events++]);
	}
}

void diff_clear(struct diff *diff)
{
	for (size_t i = 0; i < diff->nr_events; i++) {
		for (size_t row = 0; row < diff->events[i].nr_rows; row++)
			free(diff->events[i].rows[row]);
		free(diff->events[i].rows);
	}
	free(diff->events);
	strpool_clear(&diff->names);
}
