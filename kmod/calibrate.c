// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measure what a window costs.
 *
 * A loop that only counts its turns stands in for the workload, and windows of
 * two lengths are opened over it. Time and events both grow in a straight line
 * with the turns; what is left at no turns belongs to the two interrupts.
 */
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/workqueue.h>

#include "calibrate.h"
#include "compat.h"
#include "counter.h"

/* Windows of each length. Medians hide those that something else disturbed. */
#define ROUNDS 7
/* The clockevents core programs no shorter delay. */
#define DELAY_MIN_NS 1000
#define DELAY_MAX_NS (200 * NSEC_PER_USEC)
#define WORKLOAD_MIN_NS 500
/* A counter that is slower to read than this gets no windows. */
#define READ_MAX_NS (50 * NSEC_PER_USEC)
/* A calibration gives up after this long, as does the wait for its CPU. */
#define TIMEOUT_MS 200

enum probe_phase {
	PROBE_OPEN,
	PROBE_CLOSE,
	PROBE_DONE
};

/* What one window held, or the medians of several. */
struct probe_result {
	u64 ns;
	u64 turns;
	u64 events;
};

struct probe {
	struct hrtimer timer;
	struct work_struct work;
	struct completion done;
	struct softpmi_counter *counter; /* may be NULL */
	struct softpmi_calibration cal;
	bool measured;
	int cpu;
	ktime_t deadline;
	u32 delay_ns;
	enum probe_phase phase;
	u32 turns;
	struct probe_result open, close;
};

struct softpmi_calibration softpmi_calibration;

static u64 probe_read(struct probe *probe)
{
	if (!probe->counter || smp_processor_id() != probe->cpu)
		return 0;
	return softpmi_counter_read(probe->counter);
}

static enum hrtimer_restart probe_fire(struct hrtimer *timer)
{
	struct probe *probe = container_of(timer, struct probe, timer);
	bool opening = probe->phase == PROBE_OPEN;
	struct probe_result *end = opening ? &probe->open : &probe->close;

	end->ns = ktime_get_ns();
	end->events = probe_read(probe);
	end->turns = READ_ONCE(probe->turns);
	WRITE_ONCE(probe->phase, opening ? PROBE_CLOSE : PROBE_DONE);
	if (!opening)
		return HRTIMER_NORESTART;

	hrtimer_set_expires(timer, end->ns + probe->delay_ns);
	return HRTIMER_RESTART;
}

/* Spin under one window. Returns false if the timer did not come in time. */
static bool probe_spin(struct probe *probe)
{
	u32 turns = 0;

	probe->phase = PROBE_OPEN;
	probe->turns = 0;

	/* Stay on the timer's CPU, and keep other tasks out of the window. */
	preempt_disable();
	hrtimer_start(&probe->timer, 2 * probe->delay_ns + 5 * NSEC_PER_USEC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(probe->phase) != PROBE_DONE) {
		WRITE_ONCE(probe->turns, ++turns);
		if (!(turns % (1 << 16)) && ktime_get() > probe->deadline)
			break;
	}
	preempt_enable();

	hrtimer_cancel(&probe->timer);
	cond_resched();
	return probe->phase == PROBE_DONE && ktime_get() < probe->deadline;
}

static int compare_u64(const void *a, const void *b)
{
	u64 x = *(const u64 *)a, y = *(const u64 *)b;

	return (x > y) - (x < y);
}

static u64 median(u64 *values)
{
	sort(values, ROUNDS, sizeof(*values), compare_u64, NULL);
	return values[ROUNDS / 2];
}

static bool probe_measure(struct probe *probe, u32 delay_ns,
			  struct probe_result *result)
{
	u64 ns[ROUNDS], turns[ROUNDS], events[ROUNDS];
	int i;

	probe->delay_ns = delay_ns;
	for (i = 0; i < ROUNDS; i++) {
		if (!probe_spin(probe))
			return false;
		ns[i] = probe->close.ns - probe->open.ns;
		turns[i] = (u32)(probe->close.turns - probe->open.turns);
		events[i] = probe->close.events - probe->open.events;
	}
	result->ns = median(ns);
	result->turns = median(turns);
	result->events = median(events);
	return true;
}

/* Where the line through two points meets x = 0, kept within 0 and @y1. */
static u32 intercept(u64 x1, u64 y1, u64 x2, u64 y2)
{
	u64 rise;

	y1 = min_t(u64, y1, U32_MAX);
	y2 = clamp_t(u64, y2, y1, U32_MAX);
	rise = div64_u64(x1 * (y2 - y1), x2 - x1);
	return y1 - min(y1, rise);
}

/* Measure what a read adds to the count, and return how long it takes. */
static u64 probe_measure_read(struct probe *probe)
{
	u64 events[ROUNDS], ns[ROUNDS];
	int i;

	for (i = 0; i < ROUNDS; i++) {
		local_irq_disable();
		ns[i] = ktime_get_ns();
		events[i] = probe_read(probe);
		events[i] = probe_read(probe) - events[i];
		ns[i] = (ktime_get_ns() - ns[i]) / 2;
		local_irq_enable();
	}
	probe->cal.read_events = min_t(u64, median(events), U32_MAX);
	return median(ns);
}

/* Fill in probe->cal if a timer delay of @delay_ns holds enough workload. */
static bool probe_try(struct probe *probe, u32 delay_ns)
{
	struct softpmi_calibration *cal = &probe->cal;
	struct probe_result near, far;
	u32 cost, far_delay;

	if (!probe_measure(probe, delay_ns, &near) || !near.turns ||
	    near.ns > 8 * DELAY_MAX_NS)
		return false;

	far_delay = 3 * near.ns;
	if (!probe_measure(probe, far_delay, &far) || far.turns <= near.turns)
		return false;

	cost = intercept(near.turns, near.ns, far.turns, far.ns);
	if (near.ns - cost < max_t(u32, WORKLOAD_MIN_NS, cost / 4))
		return false;

	cal->irq_cost_ns = cost;
	cal->min_window_ns = near.ns - cost;
	cal->min_delay_ns = delay_ns;
	cal->lead_ns = (s64)far_delay - (s64)(far.ns - cost);
	cal->irq_events =
		intercept(near.turns, near.events, far.turns, far.events);
	return true;
}

/* Returns whether probe->cal is a result, which may be that no window fits. */
static bool probe_search(struct probe *probe)
{
	u32 delay;

	if (probe_measure_read(probe) > READ_MAX_NS)
		return true;

	probe->deadline = ktime_add_ms(ktime_get(), TIMEOUT_MS);
	for (delay = DELAY_MIN_NS; delay < DELAY_MAX_NS; delay += delay / 2) {
		if (probe_try(probe, delay))
			return true;
		if (ktime_get() > probe->deadline)
			break;
	}
	return false;
}

static void probe_work(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, work);

	probe->measured = probe_search(probe);
	complete(&probe->done);
}

/* Leaves @cal alone if the measurement fails. */
static void calibrate(struct softpmi_counter *counter, int cpu,
		      struct softpmi_calibration *cal)
{
	struct probe *probe;

	if (!compat_timers_are_precise())
		return;

	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	if (!probe)
		return;

	probe->counter = counter;
	probe->cpu = cpu;
	hrtimer_setup(&probe->timer, probe_fire, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	INIT_WORK(&probe->work, probe_work);
	init_completion(&probe->done);

	/* A real-time task may never let the work start. */
	queue_work_on(cpu, system_highpri_wq, &probe->work);
	wait_for_completion_timeout(&probe->done, msecs_to_jiffies(TIMEOUT_MS));
	cancel_work_sync(&probe->work);

	if (probe->measured)
		*cal = probe->cal;
	kfree(probe);
}

/*
 * Ticks may be reading the result as it is written. Any mix of old and new
 * fields only spoils a window.
 */
void softpmi_calibrate_counter(struct softpmi_counter *counter)
{
	calibrate(counter, counter->cpu, &counter->cal);
}

void softpmi_calibrate_init(void)
{
	calibrate(NULL, raw_smp_processor_id(), &softpmi_calibration);
}
