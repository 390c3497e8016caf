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
/* One ring holds all samples of a run, so no reader is in the measurement. */
#define SPIN_NS (100 * MS)
#define ROUND_TRIPS 4000
#define RUNS 3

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

/* Time that sampling adds to @work; and how many samples it took. */
static double added(void (*work)(void), bool module, bool window,
		    double *samples)
{
	double with, without = timed(work);

	open_counters(module, window);
	/* A real PMU starts with a flurry, until it has found its period. */
	for (u64 end = work_clock(CLOCK_MONOTONIC) + 20 * MS;
	     work_clock(CLOCK_MONOTONIC) < end;)
		;
	*samples = -samples_written();
	with = timed(work);
	*samples += samples_written();
	for (int i = nr_counters; i--;)
		counter_close(&counters[i]);
	return with - without;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
	double costs[RUNS], samples;
	bool module, window, switches;

	if (argc != 4)
		errx(2,
		     "usage: overhead sample|switch pmi|module cycles|instructions|three");
	switches = !strcmp(argv[1], "switch");
	module = !strcmp(argv[2], "module");
	window = !strcmp(argv[3], "instructions");
	nr_counters = strcmp(argv[3], "three") ? 1 : EVENTS_MAX;

	board_pin(0);
	start_echo();
	spin();
	for (int i = 0; i < RUNS; i++) {
		double each = added(spin, module, window, &samples);

		if (samples < 100)
			errx(1, "only %.0f samples", samples);
		each /= samples;
		costs[i] = each;
		if (switches) {
			costs[i] = added(round_trips, module, window, &samples);
			costs[i] = (costs[i] - samples * each) / ROUND_TRIPS;
		}
	}
	qsort(costs, RUNS, sizeof(*costs), compare);
	printf("%.0f\n", costs[RUNS / 2]);
	return 0;
}
