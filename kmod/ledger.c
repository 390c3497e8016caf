// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turn what windows saw into weights that add up to the count.
 *
 * A window's event rate times the mean interval is an unbiased estimate of what
 * the code under it causes, but the sum of such estimates wanders off the count
 * like a random walk. So each is multiplied by a gain that leans towards paying
 * what is owed. The gain is set by earlier ticks and not by where this one
 * landed, which keeps the shares right.
 */
#include <linux/kernel.h>
#include <linux/math64.h>

#include "ledger.h"

#define ONE_SHIFT 16
#define ONE (1 << ONE_SHIFT)

/* A debt is paid over about this many samples of peak weight. */
#define PAYBACK 8
/* The scale follows more slowly, so that the two do not oscillate. */
#define SCALE_LAG 32
#define SCALE_EVERY 4
/* Until it has had this many hits, a ledger knows little. */
#define YOUNG_HITS 256

/* Before any hit; after a hit on an isolated event; after one on a stream. */
#define PATIENCE_FIRST 16
#define PATIENCE_SPARSE 48
#define PATIENCE_DENSE 512

void softpmi_ledger_init(struct softpmi_ledger *ledger)
{
	ledger->scale = ONE;
	ledger->patience = PATIENCE_FIRST;
}

void softpmi_ledger_note_grain(struct softpmi_ledger *ledger, u64 change)
{
	u64 rest;

	while (change && ledger->grain != 1) {
		div64_u64_rem(ledger->grain, change, &rest);
		ledger->grain = change;
		change = rest;
	}
}

void softpmi_ledger_forget_rate(struct softpmi_ledger *ledger)
{
	ledger->recent_events = 0;
	ledger->recent_ns = 0;
}

/* How long @events take at the recent rate; U64_MAX if too long to tell. */
u64 softpmi_ledger_time_for(const struct softpmi_ledger *ledger, u64 events)
{
	if (events >= ledger->recent_events || events > SOFTPMI_LEDGER_MAX)
		return U64_MAX;
	return mul_u64_u64_div_u64(events << SOFTPMI_LEDGER_FRACTION,
				   ledger->recent_ns, ledger->recent_events);
}

/* How many events come in @ns at the recent rate. */
u64 softpmi_ledger_events_in(const struct softpmi_ledger *ledger, u32 ns)
{
	return mul_u64_u64_div_u64(ledger->recent_events >>
					   SOFTPMI_LEDGER_FRACTION,
				   ns, max_t(u64, ledger->recent_ns, ns));
}

/* The weight of a window that held @events, in an interval that held @change. */
u64 softpmi_ledger_weigh_hit(struct softpmi_ledger *ledger, u64 change,
			     u64 events, u32 window_ns, u32 interval_ns)
{
	u64 stretch, estimate, weight, credit;
	s64 span, lean;
	u32 part;

	if (!ledger->hits++ || ledger->misses) {
		ledger->misses = 0;
		ledger->patience = events < change / 8 ? PATIENCE_DENSE :
							 PATIENCE_SPARSE;
	}

	stretch = div_u64((u64)interval_ns * ledger->scale, window_ns) >> 8;
	estimate = mul_u64_u32_shr(min(events, SOFTPMI_LEDGER_MAX >> 4),
				   min_t(u64, stretch, U32_MAX >> 1), 8);
	estimate = clamp_t(u64, estimate, 1, SOFTPMI_LEDGER_MAX >> 1);

	/*
	 * Light samples move the peak and the scale only as much as they weigh.
	 * Otherwise a debt run up by a brief, intense function would be paid to
	 * the quiet code around it.
	 */
	ledger->peak = max(ledger->peak, estimate);
	part = div64_u64(estimate << ONE_SHIFT, ledger->peak);
	span = PAYBACK * ledger->peak;
	ledger->peak -= (ledger->peak - estimate) * part / (PAYBACK * ONE);

	lean = clamp(ledger->owed, -span / 4 * 3, span);
	lean = div64_s64(lean * ONE, span);
	if (!(ledger->hits % SCALE_EVERY)) {
		s64 step = ((ledger->scale * lean) >> ONE_SHIFT) * part /
			   (SCALE_LAG / SCALE_EVERY * ONE);

		/* At first it is as wrong as the calibration, so hurry. */
		ledger->scale += ledger->hits < YOUNG_HITS ? 3 * step : step;
		ledger->scale = clamp_t(u32, ledger->scale, ONE / 8, ONE * 8);
	}
	weight = (estimate * (ONE + lean) + ONE / 2) >> ONE_SHIFT;

	/* One lucky window must not outweigh all that was ever counted. */
	credit = ledger->total / 64;
	if (ledger->hits < YOUNG_HITS)
		credit = div_u64(ledger->total, (u32)ledger->hits / 4 + 2);
	return clamp_t(s64, ledger->owed + credit, 0, weight);
}

/* The weight of a tick with no window, between ticks that may have one. */
u64 softpmi_ledger_weigh_change(const struct softpmi_ledger *ledger, u64 change)
{
	return clamp_t(s64, ledger->owed, 0, 2 * min(change, S64_MAX / 2ULL));
}

/*
 * The weight of an empty window: nothing, unless windows keep missing a counter
 * that moves, as they do one that jumps.
 */
u64 softpmi_ledger_weigh_miss(struct softpmi_ledger *ledger, u64 change)
{
	if (ledger->misses >= ledger->patience)
		return softpmi_ledger_weigh_change(ledger, change);

	ledger->misses += change > 0;
	return 0;
}
