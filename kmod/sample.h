/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SAMPLE_H
#define SOFTPMI_SAMPLE_H

#include <linux/perf_event.h>

#include "compat.h"
#include "stats.h"

/*
 * Write one sample. perf_event_overflow() is not exported, but the handler that
 * it would call is in the event. Runs in a tick.
 */
static inline void softpmi_sample_write(struct perf_event *event,
					struct pt_regs *regs, u64 weight,
					u32 window_ns)
{
	struct perf_sample_data data __uninitialized;

	perf_sample_data_init(&data, 0, weight);
	if (window_ns)
		compat_sample_save_weight(&data, window_ns);
	READ_ONCE(event->overflow_handler)(event, &data, regs);
	softpmi_stats_add(samples, 1);
}

/* Weight on its way to becoming samples of one size. */
struct softpmi_quanta {
	u64 size;
	u64 rest; /* less than one sample's worth */
};

u32 softpmi_sample_write_quanta(struct perf_event *event, struct pt_regs *regs,
				struct softpmi_quanta *quanta, u64 weight,
				u32 window_ns, bool throttled);
struct pt_regs *softpmi_sample_user_regs(void);

#endif /* SOFTPMI_SAMPLE_H */
