// SPDX-License-Identifier: GPL-2.0-only
/*
 * What sampling adds to a fixed piece of work, in nanoseconds, which under
 * QEMU's --icount are instructions. Prints one number:
 *
 *   overhead sample|switch pmi|module cycles|instructions|three
 *
 * "sample" is the cost of one sample of each event; "switch" that added to a
 * pipe round trip, which is two context switches.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kmod/board.h"
#include "kmod/work.h"

#define RATE 4000
#define EVENTS_MAX 3
/*
 * Many short runs, whose median leaves out those that the kernel's own chores
 * fell into. The ring holds all their samples, so no reader is measured.
 */
#define RUNS 31
#define SPIN_NS (20 * MS)
#define ROUND_TRIPS 500

static struct counter counters[EVENTS_MAX];
static int nr_counters;
static int there[2], back[2];

static void spin(void)
{
	static volatile unsigned long turns;
	static unsigned long needed;

	/* The first call decides how much work all calls do. */
	if (!needed) {
		u64 end = work_clock(CLOCK_MONOTONIC) + SPIN_NS;

		for (; work_clock(CLOCK_MONOTONIC) < end; needed += 1000) {
			for (turns = 0; turns < 1000; turns++)
				asm volatile(".rept 200\n nop\n .endr");
		}
	}
	for (turns = 0; turns < needed; turns++)
		asm volatile(".rept 200\n nop\n .endr");
}

static void round_trips(void)
{
	char byte = 0;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		if (write(there[1], &byte, 1) != 1 ||
		    read(back[0], &byte, 1) != 1)
			err(1, "pipe");
	}
}

static void start_echo(void)
{
	char byte;
	pid_t child;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child)
		return;

	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	_exit(0);
}

static void open_counters(bool module, bool window)
{
	for (int i = 0; i < nr_counters; i++) {
		u64 config = window || i == 1 ? PERF_COUNT_HW_INSTRUCTIONS :
						PERF_COUNT_HW_CPU_CYCLES;
		struct perf_event_attr *attr = &counters[i].attr;
		int error;

		/* Unequal rates keep real interrupts from falling together. */
		if (module)
			*attr = counter_at_rate(
				counter_of(PERF_TYPE_HARDWARE, config), RATE);
		else
			*attr = counter_at_rate(
				counter_plain(PERF_TYPE_HARDWARE, config),
				RATE + (i == 1 ? 300 :
					i == 2 ? -300 :
						 0));

		/* What "softpmi record" asks for. */
		attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
				    PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				    PERF_SAMPLE_PERIOD;
		if (module && window)
			attr->sample_type |= PERF_SAMPLE_WEIGHT;
		else if (module)
			attr->config2 = NO_WINDOW;
		/* QEMU has two events; this makes a third source of one. */
		attr->exclude_hv = i == 2;

		error = counter_start_in(&counters[i], 0, -1,
					 module && i ? counters[0].fd : -1, 0);
		if (error)
			errx(1, "cannot sample: %s", strerror(-error));
	}
}

/* Samples in the rings so far. All records are samples of one size. */
static double samples_written(void)
{
	double samples = 0;

	for (int i = 0; i < nr_counters; i++)
		samples += (double)counters[i].page->data_head /
			   (8 * (1 + __builtin_popcountll(
					     counters[i].attr.sample_type)));
	return samples / nr_counters;
}

static double timed(void (*work)(void))
{
	u64 start = work_clock(CLOCK_MONOTONIC);

	work();
	return work_clock(CLOCK_MONOTONIC) - start;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double median(double *values)
{
	qsort(values, RUNS, sizeof(*values), compare);
	return values[RUNS / 2];
}

static double baseline(void (*work)(void))
{
	double times[RUNS];

	for (int i = 0; i < RUNS; i++)
		times[i] = timed(work);
	return median(times);
}

static double sample_cost(double without)
{
	double costs[RUNS];

	for (int i = 0; i < RUNS; i++) {
		double samples = -samples_written(), with = timed(spin);

		samples += samples_written();
		costs[i] = (with - without) / samples;
	}
	if (samples_written() < 0.5 * RUNS * RATE * SPIN_NS / NSEC_PER_SEC)
		errx(1, "only %.0f samples", samples_written());
	return median(costs);
}

static double switch_cost(double without, double each_sample)
{
	double costs[RUNS];

	for (int i = 0; i < RUNS; i++) {
		double samples = -samples_written(), with = timed(round_trips);

		samples += samples_written();
		costs[i] =
			(with - without - samples * each_sample) / ROUND_TRIPS;
	}
	return median(costs);
}

int main(int argc, char **argv)
{
	double spin_ns, trips_ns, cost;
	bool switches;

	if (argc != 4)
		errx(2,
		     "usage: overhead sample|switch pmi|module cycles|instructions|three");
	switches = !strcmp(argv[1], "switch");
	nr_counters = strcmp(argv[3], "three") ? 1 : EVENTS_MAX;

	board_pin(0);
	start_echo();
	/* The scheduler's hooks stay in for a second after the last event. */
	sleep(2);
	spin_ns = baseline(spin);
	trips_ns = switches ? baseline(round_trips) : 0;

	open_counters(!strcmp(argv[2], "module"),
		      !strcmp(argv[3], "instructions"));
	cost = sample_cost(spin_ns);
	if (switches)
		cost = switch_cost(trips_ns, cost);
	printf("%.0f\n", cost);
	return 0;
}
