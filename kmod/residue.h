/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_RESIDUE_H
#define SOFTPMI_RESIDUE_H

#include <linux/types.h>

/* Windows from which one estimate is made. */
#define SOFTPMI_RESIDUE_ROUND 32

/* What the module's own interrupts leave in a window's count. */
struct softpmi_residue {
	u32 events; /* for one pair of interrupts; 0 until it is learnt */
	u32 seen; /* windows in this round */
	struct {
		u64 events;
		u32 ns; /* 0 if there has been none */
	} least[2]; /* the emptiest short window, and long one */
};

void softpmi_residue_end_round(struct softpmi_residue *residue, u32 calibrated);

/* A window of @window_ns held @events. */
static inline void softpmi_residue_learn(struct softpmi_residue *residue,
					 u32 calibrated, bool longer,
					 u64 events, u32 window_ns)
{
	if (!residue->least[longer].ns ||
	    events < residue->least[longer].events) {
		residue->least[longer].events = events;
		residue->least[longer].ns = window_ns;
	}
	if (++residue->seen == SOFTPMI_RESIDUE_ROUND)
		softpmi_residue_end_round(residue, calibrated);
}

#endif /* SOFTPMI_RESIDUE_H */
