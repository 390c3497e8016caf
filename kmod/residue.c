// SPDX-License-Identifier: GPL-2.0-only
/*
 * Refine what a window's own interrupts add to its count.
 *
 * Calibration interrupts a kernel loop with warm caches. Interrupting a real
 * program costs a little more, and on a counter that the kernel drives harder
 * than the program does, that little can outweigh the program. So windows
 * alternate between two lengths. The emptiest of each length lie in the quietest
 * code, and the line through them meets zero length at the residue.
 */
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "residue.h"

/* After the first, a round moves the result by this part of the difference. */
#define ROUND_LAG 4

/* @calibrated bounds the result. */
void softpmi_residue_end_round(struct softpmi_residue *residue, u32 calibrated)
{
	u64 near = min_t(u64, residue->least[0].events, U32_MAX);
	u64 far = clamp_t(u64, residue->least[1].events, near, U32_MAX);
	u32 near_ns = residue->least[0].ns, far_ns = residue->least[1].ns;
	s64 events;

	residue->seen = 0;
	memset(residue->least, 0, sizeof(residue->least));
	if (!near_ns || far_ns < near_ns + near_ns / 2)
		return;

	events = near - div_u64((far - near) * near_ns, far_ns - near_ns);
	events = clamp_t(s64, events, calibrated / 2 + 1, 2LL * calibrated);
	if (residue->events)
		events = residue->events +
			 div_s64(events - residue->events, ROUND_LAG);
	residue->events = events;
}
