/* SPDX-License-Identifier: GPL-2.0-only */
/* Sums of weighted samples, and how far a share of one can be trusted. */
#ifndef SOFTPMI_PROFILE_TALLY_H
#define SOFTPMI_PROFILE_TALLY_H

#include "util/base.h"

struct tally {
	u64 samples;
	u64 weight; /* saturates */
	double squares; /* the sum of each observation's weight, squared */
};

/* Fractions. The true share lies from @low to @high 95% of the time. */
struct share {
	double value, low, high;
};

/*
 * Count a sample. @earlier is the weight of the samples before it that belong
 * to the same observation, and 0 if it starts one.
 */
static inline void tally_add(struct tally *tally, u64 weight, double earlier)
{
	tally->samples++;
	if (__builtin_add_overflow(tally->weight, weight, &tally->weight))
		tally->weight = UINT64_MAX;
	tally->squares += weight * (2 * earlier + weight);
}

static inline void tally_merge(struct tally *tally, const struct tally *more)
{
	tally->samples += more->samples;
	if (__builtin_add_overflow(tally->weight, more->weight, &tally->weight))
		tally->weight = UINT64_MAX;
	tally->squares += more->squares;
}

struct share tally_share(const struct tally *part, const struct tally *whole);

#endif /* SOFTPMI_PROFILE_TALLY_H */
