/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_SAMPLE_H
#define SOFTPMI_SAMPLE_H

#include <linux/perf_event.h>

#include "compat.h"

/* Ticks do not nest, so one for each CPU spares the interrupt's stack. */
DECLARE_PER_CPU(struct perf_sample_data, softpmi_sample_data);

bool softpmi_sample_overflow(struct perf_event *event, struct pt_regs *regs,
			     u64 weight);

/* Whether a sample must do more than go to the ring. It can change at any time. */
static inline bool softpmi_sample_needs_core(struct perf_event *event)
{
	return atomic_read(&event->event_limit) ||
	       READ_ONCE((event->parent ?: event)->fasync) ||
	       compat_event_has_sigtrap(event) || compat_event_has_prog(event);
}

/*
 * Write one sample, in a tick. Returns false if the event wants no more.
 *
 * perf_event_overflow() is not exported, but the handler that it would call is in
 * the event, and for most events that is all there is to do.
 */
static __always_inline bool softpmi_sample_write(struct perf_event *event,
						 struct pt_regs *regs,
						 u64 weight, u32 window_ns)
{
	struct perf_sample_data *data = this_cpu_ptr(&softpmi_sample_data);

	if (unlikely(softpmi_sample_needs_core(event)))
		return softpmi_sample_overflow(event, regs, weight);

	perf_sample_data_init(data, 0, weight);
	if (window_ns)
		compat_sample_save_weight(data, window_ns);
	READ_ONCE(event->overflow_handler)(event, data, regs);
	return true;
}

/* Weight on its way to becoming samples of one size. */
struct softpmi_quanta {
	u64 size;
	u64 rest; /* less than one sample's worth */
};

u32 softpmi_sample_burst(const struct perf_event *event, u32 readers);
u32 softpmi_sample_write_quanta(struct perf_event *event, struct pt_regs *regs,
				struct softpmi_quanta *quanta, u64 weight,
				u32 window_ns, u32 burst, bool throttled);
struct pt_regs *softpmi_sample_user_regs(void);

#endif /* SOFTPMI_SAMPLE_H */
