/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_CALIBRATE_H
#define SOFTPMI_CALIBRATE_H

#include <linux/types.h>

struct softpmi_counter;

/*
 * What a window costs, for one counter on one CPU.
 *
 *   read                                                  read
 *    |-- leave interrupt --|---- workload ----|-- enter interrupt --|
 *    |------------- timer delay ---------|
 */
struct softpmi_calibration {
	u32 irq_cost_ns; /* leaving plus entering */
	u32 min_window_ns; /* the least workload; 0 if there can be no window */
	u32 min_delay_ns; /* the timer delay that gives it */
	s32 lead_ns; /* delay minus workload, for longer windows */
	u32 irq_events; /* what leaving and entering add to the counter */
	u32 read_events; /* what one read adds to it */
};

/* Measured at load, with no counter. */
extern struct softpmi_calibration softpmi_calibration;

void softpmi_calibrate_init(void);
void softpmi_calibrate_counter(struct softpmi_counter *counter);

/* The timer delay that lets the workload run for @window_ns. */
static inline u32 softpmi_calibrate_delay(const struct softpmi_calibration *cal,
					  u32 window_ns)
{
	s32 delay = (s32)window_ns + cal->lead_ns;

	if (window_ns <= cal->min_window_ns || delay < (s32)cal->min_delay_ns)
		return cal->min_delay_ns;
	return delay;
}

#endif /* SOFTPMI_CALIBRATE_H */
