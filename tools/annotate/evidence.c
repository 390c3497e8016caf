// SPDX-License-Identifier: GPL-2.0-only
/*
 * How a long window divides between a function's loops is only a guess of flow.c, and
 * it can be off by many events. The fit looks for a difference of one, and would blame
 * that error on some instruction. So windows are sorted into kinds, by the loops in
 * which they open and close, and are compared only with others of their kind.
 *
 * Each kind is trusted as far as its windows agree. Those from a quiet loop into a
 * busy one hold anything from no event to many, and so count for little.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/evidence.h"
#include "annotate/trust.h"
#include "util/alloc.h"

/* Outside loops, quiet code is trusted as if it had this part of the mean events more. */
#define EVIDENCE_MIN_VARIANCE 0.2
/* Unless events are rare, no window is trusted more than a toss for one event or none. */
#define EVIDENCE_MIN_LOOP_VARIANCE 0.25
/* Code with fewer ticks to an instruction is not suspected. */
#define EVIDENCE_MIN_TICKS 0.5
/* With more cells than this, only some of the pairs are used. */
#define EVIDENCE_MAX_CELLS (8 << 20)

/* A pair that is used. */
struct evidence_pick {
	const struct window_pair *pair;
	const struct trust_sums *sums;
	u32 opening, closing; /* the loops at its ends, which are its kind */
	double variance; /* of its windows' events, if they came by chance */
};

/* The kind whose rows are being added. */
struct evidence_kind {
	double *rows;
	double nr_windows;
	double by_chance; /* the greatest variance of its picks */
	double events_square; /* over its windows, which vary more than the rows */
};

/* Most of a large function seldom runs. Returns the number of columns. */
static size_t evidence_find_suspects(const struct flow *flow, u32 *suspects)
{
	size_t nr = EVIDENCE_FIRST;
	double most = 0;

	for (size_t n = 0; n < flow->nr_blocks; n++)
		most = fmax(most, flow->blocks[n].runs);
	for (size_t n = 0; n < flow->nr_blocks; n++) {
		const struct flow_block *block = &flow->blocks[n];

		if (block->runs < fmin(most, EVIDENCE_MIN_TICKS))
			continue;
		for (u32 i = block->first; i < block->end; i++)
			suspects[nr++] = i;
	}
	return nr;
}

/* By block, how much the events of its windows vary: about as much as their mean. */
static double *evidence_find_variances(const struct flow *flow,
				       const struct window_pair *pairs,
				       size_t nr, const struct trust_sums *sums)
{
	double *events = xcalloc(flow->nr_blocks + 1, sizeof(*events));
	double *windows = xcalloc(flow->nr_blocks + 1, sizeof(*windows));
	const size_t all = flow->nr_blocks;
	double mean;

	for (const struct window_pair *pair = pairs; pair < pairs + nr;
	     pair++) {
		size_t blocks[] = { all, all, all };

		if (!sums[pair - pairs].nr)
			continue;
		blocks[1] = flow->block_of[pair->opening];
		blocks[2] = flow->block_of[pair->closing];
		for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
			events[blocks[i]] += sums[pair - pairs].events;
			windows[blocks[i]] += sums[pair - pairs].nr;
		}
	}
	mean = events[all] ? events[all] / windows[all] : 1;
	for (size_t n = 0; n < all; n++)
		events[n] = (events[n] + EVIDENCE_MIN_WINDOWS * mean) /
				    (windows[n] + EVIDENCE_MIN_WINDOWS) +
			    EVIDENCE_MIN_VARIANCE * mean;
	free(windows);
	return events;
}

static double *evidence_next_row(const struct evidence *evidence)
{
	return evidence->cells + evidence->nr_rows * evidence->nr_columns;
}

/*
 * Two rows have the same sums of products as all windows of a pair: one for their
 * mean, and one for how they differ with their length.
 */
static void evidence_add_pair(struct evidence *evidence,
			      const struct flow *flow,
			      struct evidence_kind *kind,
			      const struct evidence_pick *pick, double variance)
{
	const struct window_pair *pair = pick->pair;
	const struct trust_sums *sums = pick->sums;
	double *visits = xcalloc(flow->nr_insns, sizeof(*visits));
	double *loops = xcalloc(flow->nr_insns, sizeof(*loops));
	double *mean = evidence_next_row(evidence);
	double *slope = mean + evidence->nr_columns;
	double ns = sums->ns / sums->nr, events = sums->events / sums->nr;
	double spread = sums->ns_ns - sums->ns * ns;
	double covered = flow_cover(flow, pair->opening, pair->closing, visits);
	double mean_scale = sqrt(sums->nr / variance), slope_scale = 0;

	flow_cover_loops(flow, pair->opening, pair->closing, loops);
	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++) {
		slope[i] = loops[evidence->suspects[i]];
		mean[i] = visits[evidence->suspects[i]] +
			  (ns - covered) * slope[i];
	}
	mean[EVIDENCE_EVENTS] = events;
	mean[EVIDENCE_CONSTANT] = 1;
	mean[EVIDENCE_LENGTH] = ns;
	slope[EVIDENCE_LENGTH] = 1;
	/* A smaller spread is an error of rounding. */
	if (spread > EVIDENCE_COLLINEAR * sums->ns_ns) {
		slope[EVIDENCE_EVENTS] =
			(sums->events_ns - sums->ns * events) / spread;
		slope_scale = sqrt(spread / variance);
	}

	for (size_t i = 0; i < evidence->nr_columns; i++) {
		evidence->totals[i] += sums->nr * mean[i];
		mean[i] *= mean_scale;
		slope[i] *= slope_scale;
	}
	kind->events_square += sums->events_events / variance;
	kind->nr_windows += pair->nr;
	kind->by_chance = fmax(kind->by_chance, pick->variance);
	evidence->nr_rows += slope_scale ? 2 : 1;
	if (!slope_scale)
		memset(slope, 0, evidence->nr_columns * sizeof(*slope));
	free(visits);
	free(loops);
}

/* Take from every column of @kind's rows the part that follows @column. */
static void evidence_level(struct evidence *evidence,
			   struct evidence_kind *kind, size_t column)
{
	const size_t nr = evidence->nr_columns;
	const double *end = evidence_next_row(evidence);
	double *products = xcalloc(nr, sizeof(*products));
	double *squares = xcalloc(nr, sizeof(*squares));
	double *row, square;

	for (row = kind->rows; row < end; row += nr) {
		for (size_t i = 0; i < nr; i++) {
			products[i] += row[column] * row[i];
			squares[i] += row[i] * row[i];
		}
	}
	square = squares[column];
	for (row = kind->rows; square && row < end; row += nr) {
		double part = row[column] / square;

		for (size_t i = 0; i < nr; i++) {
			row[i] -= part * products[i];
			/* All that is left of this column is an error of rounding. */
			if (products[i] * products[i] >=
			    (1 - EVIDENCE_COLLINEAR) * square * squares[i])
				row[i] = 0;
		}
	}
	if (square)
		kind->events_square -= products[EVIDENCE_EVENTS] *
				       products[EVIDENCE_EVENTS] / square;
	free(products);
	free(squares);
}

/* Leave only how @kind's windows differ from each other, in units of their scatter. */
static void evidence_set_apart(struct evidence *evidence,
			       struct evidence_kind *kind)
{
	const double *end = evidence_next_row(evidence);
	double variance, scale;

	evidence_level(evidence, kind, EVIDENCE_CONSTANT);
	evidence_level(evidence, kind, EVIDENCE_LENGTH);
	/* The two levels each used up a window. */
	variance = fmax(kind->events_square / fmax(kind->nr_windows - 2, 1),
			fmin(kind->by_chance, EVIDENCE_MIN_LOOP_VARIANCE));
	scale = 1 / sqrt(variance);
	for (double *cell = kind->rows; cell < end; cell++)
		*cell *= scale;
	kind->events_square = fmax(kind->events_square, 0) / variance;
}

static void evidence_add_kind(struct evidence *evidence,
			      const struct flow *flow,
			      const struct evidence_pick *picks, size_t nr)
{
	const bool looping = picks->opening < flow->nr_blocks ||
			     picks->closing < flow->nr_blocks;
	struct evidence_kind kind = { .rows = evidence_next_row(evidence) };

	for (size_t i = 0; i < nr; i++)
		evidence_add_pair(evidence, flow, &kind, &picks[i],
				  looping ? 1 : picks[i].variance);
	if (looping)
		evidence_set_apart(evidence, &kind);
	evidence->squares[EVIDENCE_EVENTS] += kind.events_square;
	evidence->nr_windows += kind.nr_windows;
	evidence->nr_telling += looping ? kind.events_square : kind.nr_windows;
}

static int evidence_compare_kinds(const struct evidence_pick *a,
				  const struct evidence_pick *b)
{
	int order = (a->opening > b->opening) - (a->opening < b->opening);

	return order ?: (a->closing > b->closing) - (a->closing < b->closing);
}

static int evidence_compare_picks(const void *left, const void *right)
{
	const struct evidence_pick *a = left, *b = right;

	return evidence_compare_kinds(a, b) ?:
		       (a->pair > b->pair) - (a->pair < b->pair);
}

/* Picks every @step-th pair that has @sums, sorted by kind. Returns how many. */
static size_t evidence_pick_pairs(const struct flow *flow,
				  const struct window_pair *pairs,
				  size_t nr_pairs,
				  const struct trust_sums *sums, size_t step,
				  struct evidence_pick *picks)
{
	double *variances =
		evidence_find_variances(flow, pairs, nr_pairs, sums);
	size_t nr = 0;

	for (size_t i = 0; i < nr_pairs; i += step) {
		u32 from, to;

		if (!sums[i].nr)
			continue;
		from = flow->block_of[pairs[i].opening];
		to = flow->block_of[pairs[i].closing];
		picks[nr++] = (struct evidence_pick){
			.pair = &pairs[i],
			.sums = &sums[i],
			.opening = flow->blocks[from].loop,
			.closing = flow->blocks[to].loop,
			.variance = (variances[from] + variances[to]) / 2,
		};
	}
	qsort(picks, nr, sizeof(*picks), evidence_compare_picks);
	free(variances);
	return nr;
}

void evidence_init(struct evidence *evidence, const struct flow *flow,
		   const struct window_pair *pairs, size_t nr_pairs,
		   double chain)
{
	u32 *suspects = xcalloc(EVIDENCE_FIRST + flow->nr_insns, sizeof(u32));
	const size_t nr_columns = evidence_find_suspects(flow, suspects);
	struct trust_sums *sums = trust_sum_pairs(flow, pairs, nr_pairs, chain);
	size_t step = (u64)nr_pairs * 2 * nr_columns / EVIDENCE_MAX_CELLS + 1;
	size_t most = nr_pairs / step + 1;
	struct evidence_pick *picks = xcalloc(most, sizeof(*picks));
	size_t nr =
		evidence_pick_pairs(flow, pairs, nr_pairs, sums, step, picks);

	*evidence = (struct evidence){
		.suspects = suspects,
		.nr_columns = nr_columns,
		.cells = xcalloc(2 * most * nr_columns, sizeof(double)),
		.squares = xcalloc(nr_columns, sizeof(double)),
		.totals = xcalloc(nr_columns, sizeof(double)),
	};
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr &&
		       !evidence_compare_kinds(&picks[first], &picks[end]))
			end++;
		evidence_add_kind(evidence, flow, picks + first, end - first);
	}
	for (size_t n = 0; n < evidence->nr_rows; n++) {
		const double *row = evidence->cells + n * nr_columns;

		for (size_t i = EVIDENCE_CONSTANT; i < nr_columns; i++)
			evidence->squares[i] += row[i] * row[i];
	}
	free(picks);
	free(sums);
}

void evidence_clear(struct evidence *evidence)
{
	free(evidence->suspects);
	free(evidence->cells);
	free(evidence->squares);
	free(evidence->totals);
}
