/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's windows as the table to which blame.c fits its culprits. */
#ifndef SOFTPMI_ANNOTATE_EVIDENCE_H
#define SOFTPMI_ANNOTATE_EVIDENCE_H

#include "annotate/flow.h"

/* Fewer windows than this show little. */
#define EVIDENCE_MIN_WINDOWS 30
/* A column that the others explain but for this part has nothing to add. */
#define EVIDENCE_COLLINEAR 1e-9

/* The columns. From the first suspect on, each is how often that instruction ran. */
enum {
	EVIDENCE_EVENTS,
	EVIDENCE_CONSTANT,
	EVIDENCE_LENGTH,
	EVIDENCE_FIRST
};

struct evidence {
	u32 *suspects; /* by column: its instruction */
	size_t nr_columns, nr_rows;
	double *cells; /* row by row, each scaled by how far it is trusted */
	double *squares; /* by column: the sum over the rows */
	double *totals; /* by column: the sum over the windows, not scaled */
	double nr_windows; /* that were recorded */
	/* Of them, those that show how much events vary. A quiet loop's do not. */
	double nr_telling;
};

/* @chain is the number of windows to a tick. */
void evidence_init(struct evidence *evidence, const struct flow *flow,
		   const struct window_pair *pairs, size_t nr_pairs,
		   double chain);

void evidence_clear(struct evidence *evidence);

#endif /* SOFTPMI_ANNOTATE_EVIDENCE_H */
