// SPDX-License-Identifier: GPL-2.0-only
/*
 * A workload whose true profile is known. Functions take turns and raise the
 * oracle's word, each at its own rate; at the end it prints what each raised.
 *
 *   phases three NS MS SEED    rates of 9 : 1 : 0, each for NS at a time
 *   phases ten 0 MS SEED       ten rates, 20 us to 2 ms at random, four threads
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "oracle/oracle_pmu.h"
#include "util/base.h"

/* Or the additions would be calls, and their samples another function's. */
#if defined(__aarch64__) && !defined(__clang__)
#pragma GCC target("no-outline-atomics")
#endif

#define FUNCTIONS 10
#define THREADS 4

/* Threads on one CPU share its word, so the addition must be atomic. */
#define DEFINE_PHASE(n)                                                      \
	static __attribute__((noinline)) void phase_##n(u64 *word, u64 step, \
							u64 turns)           \
	{                                                                    \
		while (turns--) {                                            \
			__atomic_fetch_add(word, step, __ATOMIC_RELAXED);    \
			asm volatile(".rept 96 + " #n "\n nop\n .endr");     \
		}                                                            \
	}

DEFINE_PHASE(0)
DEFINE_PHASE(1)
DEFINE_PHASE(2)
DEFINE_PHASE(3)
DEFINE_PHASE(4)
DEFINE_PHASE(5)
DEFINE_PHASE(6)
DEFINE_PHASE(7)
DEFINE_PHASE(8)
DEFINE_PHASE(9)

static void (*const phases[FUNCTIONS])(u64 *word, u64 step, u64 turns) = {
	phase_0, phase_1, phase_2, phase_3, phase_4,
	phase_5, phase_6, phase_7, phase_8, phase_9,
};

static const u64 three_steps[] = { 9, 1, 0 };
static const u64 ten_steps[FUNCTIONS] = { 1, 34, 2, 21, 3, 13, 5, 8, 0, 55 };

static double turn_ns[FUNCTIONS];
static u64 raised[FUNCTIONS];
static char *words;

struct thread {
	pthread_t id;
	unsigned int index;
	unsigned short random[3];
	u64 total_ns;
};

static u64 now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

/* The best of several short runs, so that no interrupt is in it. */
static void measure_turns(void)
{
	const u64 turns = 500;
	u64 word = 0;

	for (int i = 0; i < FUNCTIONS; i++) {
		turn_ns[i] = INFINITY;
		for (int run = 0; run < 5; run++) {
			u64 start = now();

			phases[i](&word, 0, turns);
			turn_ns[i] = fmin(turn_ns[i],
					  (double)(now() - start) / turns);
		}
	}
}

/* Pin the caller to the @index-th CPU that it may use, and return its word. */
static u64 *pin(unsigned int index)
{
	cpu_set_t set;
	int cpu = 0;

	if (sched_getaffinity(0, sizeof(set), &set))
		err(1, "sched_getaffinity");
	index %= CPU_COUNT(&set);
	while (!CPU_ISSET(cpu, &set) || index--)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
	return (u64 *)(words + (size_t)cpu * ORACLE_CPU_BYTES);
}

static void run_three(u64 ns, u64 total_ns, struct thread *thread)
{
	u64 *word = pin(0), rounds = total_ns / (3 * ns), turns[3];

	/* The seed decides where in the cycle the recording starts. */
	phase_2(word, 0, erand48(thread->random) * 3 * ns / turn_ns[2]);

	for (int i = 0; i < 3; i++) {
		turns[i] = llround(ns / turn_ns[i]);
		raised[i] = rounds * turns[i] * three_steps[i];
	}
	while (rounds--) {
		for (int i = 0; i < 3; i++)
			phases[i](word, three_steps[i], turns[i]);
	}
}

static void *run_ten(void *arg)
{
	struct thread *thread = arg;
	u64 *word = pin(thread->index);

	for (double done = 0; done < thread->total_ns;) {
		int i = erand48(thread->random) * FUNCTIONS;
		double ns = 20e3 * pow(100, erand48(thread->random));
		u64 turns = ns / turn_ns[i];

		phases[i](word, ten_steps[i], turns);
		__atomic_fetch_add(&raised[i], turns * ten_steps[i],
				   __ATOMIC_RELAXED);
		done += ns;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct thread threads[THREADS];
	bool three = argc == 5 && !strcmp(argv[1], "three");
	u64 ns, total_ns, seed;
	int fd;

	if (!three && (argc != 5 || strcmp(argv[1], "ten")))
		errx(2, "usage: phases three|ten NS MS SEED");
	ns = strtoull(argv[2], NULL, 10);
	total_ns = strtoull(argv[3], NULL, 10) * NSEC_PER_MSEC;
	seed = strtoull(argv[4], NULL, 10);

	fd = open(ORACLE_DEVICE, O_RDWR);
	if (fd < 0)
		err(1, ORACLE_DEVICE);
	words = mmap(NULL, sysconf(_SC_NPROCESSORS_CONF) * ORACLE_CPU_BYTES,
		     PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (words == MAP_FAILED)
		err(1, ORACLE_DEVICE);

	measure_turns();
	for (unsigned int i = 0; i < THREADS; i++)
		threads[i] = (struct thread){ .index = i,
					      .random = { 1, seed, i },
					      .total_ns = total_ns / THREADS };
	if (three) {
		run_three(ns ?: 1, total_ns, threads);
	} else {
		for (int i = 0; i < THREADS; i++) {
			if (pthread_create(&threads[i].id, NULL, run_ten,
					   &threads[i]))
				errx(1, "cannot start a thread");
		}
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i].id, NULL);
	}

	for (int i = 0; i < (three ? 3 : FUNCTIONS); i++)
		printf("phase_%d %llu\n", i, (unsigned long long)raised[i]);
	return 0;
}
