/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_LEDGER_H
#define SOFTPMI_LEDGER_H

#include <linux/kernel.h>

/* The recent rate covers about 2^6 ticks, and keeps 8 bits of fraction. */
#define SOFTPMI_LEDGER_RECENT 6
#define SOFTPMI_LEDGER_FRACTION 8
/* More events than any tick sees; it keeps the products within 64 bits. */
#define SOFTPMI_LEDGER_MAX BIT_ULL(44)

/* Events that were counted, against those that samples were given. */
struct softpmi_ledger {
	s64 owed; /* counted, and in no sample yet */
	u64 total; /* counted */

	/* The recent event rate: two sums that decay together. */
	u64 recent_events; /* in 256ths */
	u64 recent_ns;
	u64 grain; /* every change so far is a multiple of this */

	/* From windows to weights. */
	u64 hits; /* windows that held events */
	u64 peak; /* the size of the estimates that carry most weight */
	u32 scale; /* corrects their steady error, in 65536ths */
	u32 misses; /* intervals with events since the last such window */
	u32 patience; /* misses after which windows are not trusted */
};

void softpmi_ledger_init(struct softpmi_ledger *ledger);
void softpmi_ledger_note_grain(struct softpmi_ledger *ledger, u64 change);
void softpmi_ledger_forget_rate(struct softpmi_ledger *ledger);
u64 softpmi_ledger_time_for(const struct softpmi_ledger *ledger, u64 events);
u64 softpmi_ledger_events_in(const struct softpmi_ledger *ledger, u32 ns);

u64 softpmi_ledger_weigh_hit(struct softpmi_ledger *ledger, u64 change,
			     u64 events, u32 window_ns, u32 interval_ns);
u64 softpmi_ledger_weigh_miss(struct softpmi_ledger *ledger, u64 change);
u64 softpmi_ledger_weigh_change(const struct softpmi_ledger *ledger,
				u64 change);

static inline void softpmi_ledger_note_rate(struct softpmi_ledger *ledger,
					    u64 change, u32 interval_ns)
{
	ledger->recent_events -= ledger->recent_events >> SOFTPMI_LEDGER_RECENT;
	ledger->recent_events += min(change, SOFTPMI_LEDGER_MAX)
				 << SOFTPMI_LEDGER_FRACTION;
	ledger->recent_ns -= ledger->recent_ns >> SOFTPMI_LEDGER_RECENT;
	ledger->recent_ns += interval_ns;
	if (unlikely(ledger->grain != 1))
		softpmi_ledger_note_grain(ledger, change);
}

#endif /* SOFTPMI_LEDGER_H */
