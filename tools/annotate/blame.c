// SPDX-License-Identifier: GPL-2.0-only
/*
 * A window that opens just before a missing load and closes just after it holds one
 * miss more than a window of the same length that opens after it and closes before.
 * That is so however many turns of the loop lie between. So this fits, by least
 * squares,
 *
 *	events = constant + rate * length + sum of (events a run) * (runs in the window)
 *
 * where the sum is over a few instructions, the culprits. They are added one at a
 * time, as long as the windows bear another out. Neighbours are in nearly the same
 * windows, so each culprit's events are in the end shared among all that could take
 * its place, by the probability that they are the one.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/blame.h"
#include "annotate/evidence.h"
#include "util/alloc.h"

/* Before the windows are seen, the odds against each culprit after the first. */
#define BLAME_DOUBT 20
/* Likewise, how much likelier a load, store or branch is than arithmetic. */
#define BLAME_SUSPICION 20
/* This part of the events always follows time, so that every window has a taker. */
#define BLAME_MIN_BACKGROUND 0.01
/* And so do this many more, which keeps a fit to a handful from taking everything. */
#define BLAME_PRIOR_EVENTS 5
/* The logarithm of the most that one event can change the odds by. */
#define BLAME_MAX_EVIDENCE 1.0

#define BLAME_MAX_TERMS (EVIDENCE_FIRST + BLAME_MAX_CULPRITS)

struct blame {
	const struct flow *flow;
	const struct evidence *evidence;
	double **products; /* by column, once needed: with each other column */

	size_t culprits[BLAME_MAX_CULPRITS];
	size_t nr_culprits;

	/* By column, from blame_weigh(). */
	double *basis[BLAME_MAX_TERMS];
	double *chance, *rate;
};

static const double *blame_get_products(struct blame *blame, size_t column)
{
	const struct evidence *evidence = blame->evidence;
	double *products = blame->products[column];

	if (products)
		return products;
	products = xcalloc(evidence->nr_columns, sizeof(*products));
	for (size_t n = 0; n < evidence->nr_rows; n++) {
		const double *row = evidence->cells + n * evidence->nr_columns;

		for (size_t i = 0; i < evidence->nr_columns; i++)
			products[i] += row[column] * row[i];
	}
	blame->products[column] = products;
	return products;
}

/* What is left of the product of two columns once @nr terms are fitted. */
static double blame_left(const struct blame *blame, size_t nr, double product,
			 size_t a, size_t b)
{
	for (size_t n = 0; n < nr; n++)
		product -= blame->basis[n][a] * blame->basis[n][b];
	return product;
}

static double blame_left_square(const struct blame *blame, size_t nr,
				size_t column)
{
	double square = blame->evidence->squares[column];
	double left = blame_left(blame, nr, square, column, column);

	return left > EVIDENCE_COLLINEAR * square ? left : 0;
}

/* Fit @column after @nr others, by Gram-Schmidt. Returns how many are fitted now. */
static size_t blame_fit_term(struct blame *blame, size_t nr, size_t column)
{
	const double *products = blame_get_products(blame, column);
	double norm = sqrt(blame_left_square(blame, nr, column));

	if (!norm)
		return nr;
	for (size_t i = 0; i < blame->evidence->nr_columns; i++)
		blame->basis[nr][i] =
			blame_left(blame, nr, products[i], column, i) / norm;
	return nr + 1;
}

static double blame_suspicion(const struct insn *insn)
{
	return insn->memory || insn->kind != INSN_PLAIN ? BLAME_SUSPICION : 1;
}

/*
 * The logarithm of how much likelier the windows are if @column is a culprit, whose
 * rate is then put in blame->rate. Beforehand that rate is taken to be half-normal,
 * on the scale at which it would explain all events.
 */
static double blame_weigh_one(struct blame *blame, size_t column, double square,
			      double product, double variance)
{
	const struct evidence *evidence = blame->evidence;
	double scale =
		evidence->totals[EVIDENCE_EVENTS] / evidence->totals[column];
	double precision = square / variance + 1 / (scale * scale);
	double mean = product / variance / precision,
	       z = mean * sqrt(precision);
	double positive = erfc(-z / M_SQRT2);

	if (positive < 1e-12)
		return -INFINITY;
	blame->rate[column] =
		mean + exp(-z * z / 2) / positive * sqrt(M_2_PI / precision);
	return z * z / 2 + log(positive / (scale * sqrt(precision)));
}

/* Turn the logarithms in blame->chance into probabilities. Returns the likeliest. */
static size_t blame_normalise(struct blame *blame, double against)
{
	const struct evidence *evidence = blame->evidence;
	double *chance = blame->chance, sum;
	size_t best = EVIDENCE_FIRST;
	double most;

	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++)
		best = chance[i] > chance[best] ? i : best;
	most = fmax(chance[best], 0);
	sum = against * exp(-most);
	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++) {
		chance[i] = exp(chance[i] - most);
		sum += chance[i];
	}
	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++)
		chance[i] /= sum;
	return best;
}

/*
 * How much the events vary by chance, once @nr terms and the best suspect are fitted.
 * With only a few events that is too hopeful: a rare instruction in one or two of
 * their windows would seem certain. So each event may give only so much evidence.
 */
static double blame_find_variance(struct blame *blame, size_t nr)
{
	const struct evidence *evidence = blame->evidence;
	const double *products = blame_get_products(blame, EVIDENCE_EVENTS);
	double gain = 0, events = 1, unexplained;

	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++) {
		double square = blame_left_square(blame, nr, i);
		double product =
			blame_left(blame, nr, products[i], EVIDENCE_EVENTS, i);

		if (!square || product <= 0 || evidence->totals[i] < 1 ||
		    product * product / square <= gain)
			continue;
		gain = product * product / square;
		events = product / square * evidence->totals[i];
	}
	unexplained = fmax(blame_left_square(blame, nr, EVIDENCE_EVENTS) - gain,
			   EVIDENCE_COLLINEAR *
				   fmax(evidence->squares[EVIDENCE_EVENTS], 1));
	return fmax(unexplained / fmax(evidence->nr_telling - nr - 1, 1),
		    gain / (2 * BLAME_MAX_EVIDENCE * events));
}

/*
 * With the other culprits as they are, fill in the chance that each instruction is
 * the one in @place, and its rate if so. The chances add up to less than 1, as there
 * may be none. Returns the likeliest.
 */
static size_t blame_weigh(struct blame *blame, size_t place)
{
	const struct evidence *evidence = blame->evidence;
	const double *products = blame_get_products(blame, EVIDENCE_EVENTS);
	double suspicion = 1, variance;
	size_t nr = 0;

	nr = blame_fit_term(blame, nr, EVIDENCE_CONSTANT);
	nr = blame_fit_term(blame, nr, EVIDENCE_LENGTH);
	for (size_t n = 0; n < blame->nr_culprits; n++)
		if (n != place)
			nr = blame_fit_term(blame, nr, blame->culprits[n]);
	variance = blame_find_variance(blame, nr);

	for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++) {
		double prior = blame_suspicion(
			&blame->flow->insns[evidence->suspects[i]]);
		double square = blame_left_square(blame, nr, i);
		double product =
			blame_left(blame, nr, products[i], EVIDENCE_EVENTS, i);

		blame->chance[i] = -INFINITY;
		blame->rate[i] = 0;
		/* Nothing can be learnt of what ran in no window. */
		if (!square || evidence->totals[i] < 1)
			continue;
		blame->chance[i] =
			log(prior) +
			blame_weigh_one(blame, i, square, product, variance);
		suspicion += prior;
	}
	return blame_normalise(blame, (place ? BLAME_DOUBT : 1) * suspicion);
}

static double blame_sum_chances(const struct blame *blame)
{
	double sum = 0;

	for (size_t i = EVIDENCE_FIRST; i < blame->evidence->nr_columns; i++)
		sum += blame->chance[i];
	return sum;
}

/*
 * An early choice may have stood for two culprits, so each is chosen again. Returns
 * the places to weigh: one more if events are left, for what the windows only hint at.
 */
static size_t blame_choose(struct blame *blame)
{
	const struct evidence *evidence = blame->evidence;
	double pinned = 0;

	while (blame->nr_culprits < BLAME_MAX_CULPRITS && pinned < BLAME_ALL) {
		size_t best = blame_weigh(blame, blame->nr_culprits);

		if (blame_sum_chances(blame) < 0.5)
			break;
		blame->culprits[blame->nr_culprits++] = best;
		pinned = 0;
		for (size_t n = 0; n < blame->nr_culprits; n++) {
			best = blame_weigh(blame, n);
			blame->culprits[n] = best;
			pinned += blame->rate[best] * evidence->totals[best] /
				  evidence->totals[EVIDENCE_EVENTS];
		}
	}
	return blame->nr_culprits + (pinned < BLAME_ALL);
}

static struct blame_fit blame_share_out(struct blame *blame, size_t places,
					double *rates)
{
	const struct evidence *evidence = blame->evidence;
	double pinned = 0, right = 0, background;

	for (size_t n = 0; n < places; n++) {
		blame_weigh(blame, n);
		for (size_t i = EVIDENCE_FIRST; i < evidence->nr_columns; i++) {
			double rate = blame->chance[i] * blame->rate[i];

			rates[evidence->suspects[i]] += rate;
			pinned += rate * evidence->totals[i];
			right += blame->chance[i] * rate * evidence->totals[i];
		}
	}
	pinned /= evidence->totals[EVIDENCE_EVENTS];
	background = fmax(1 - pinned, BLAME_MIN_BACKGROUND) +
		     BLAME_PRIOR_EVENTS / evidence->totals[EVIDENCE_EVENTS];
	for (size_t i = 0; i < blame->flow->nr_insns; i++)
		rates[i] += background * evidence->totals[EVIDENCE_EVENTS] /
			    evidence->totals[EVIDENCE_LENGTH] *
			    blame->flow->ns[i];
	return (struct blame_fit){
		.traced = right / evidence->totals[EVIDENCE_EVENTS] /
			  (pinned + background),
		.pinned = pinned,
	};
}

static void blame_clear(struct blame *blame)
{
	for (size_t i = 0; i < blame->evidence->nr_columns; i++)
		free(blame->products[i]);
	for (size_t n = 0; n < BLAME_MAX_TERMS; n++)
		free(blame->basis[n]);
	free(blame->products);
	free(blame->chance);
	free(blame->rate);
}

struct blame_fit blame_find_rates(const struct flow *flow,
				  const struct window_pair *pairs,
				  size_t nr_pairs, double chain, double *rates)
{
	struct evidence evidence;
	struct blame blame = { .flow = flow, .evidence = &evidence };
	struct blame_fit fit = {};
	size_t nr;

	evidence_init(&evidence, flow, pairs, nr_pairs, chain);
	nr = evidence.nr_columns;
	blame.products = xcalloc(nr, sizeof(*blame.products));
	blame.chance = xcalloc(nr, sizeof(*blame.chance));
	blame.rate = xcalloc(nr, sizeof(*blame.rate));
	for (size_t n = 0; n < BLAME_MAX_TERMS; n++)
		blame.basis[n] = xcalloc(nr, sizeof(double));
	if (evidence.nr_windows >= EVIDENCE_MIN_WINDOWS &&
	    evidence.totals[EVIDENCE_EVENTS]) {
		memset(rates, 0, flow->nr_insns * sizeof(*rates));
		fit = blame_share_out(&blame, blame_choose(&blame), rates);
	} else {
		memcpy(rates, flow->ns, flow->nr_insns * sizeof(*rates));
	}
	blame_clear(&blame);
	evidence_clear(&evidence);
	return fit;
}
