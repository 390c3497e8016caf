// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: raise WORD TOTAL [MS]
 *
 * Adds TOTAL, rounded down to a multiple of 1000, to one of the oracle PMU's words,
 * in small steps in the function in_raise(). With MS that takes about so many
 * milliseconds, however fast the CPU is.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "oracle/oracle_pmu.h"
#include "spin.h"

#define STEP 1000
#define SPINS 500
#define TRIAL_SPINS 1000000

static __attribute__((__noipa__)) void in_raise(volatile uint64_t *word,
						uint64_t spins)
{
	while (spins--)
		__asm__ volatile("" ::: "memory");
	*word += STEP;
}

/* By the fastest of a few trials, because any of them may be held up. */
static uint64_t spins_in(uint64_t ns)
{
	uint64_t least = UINT64_MAX, unseen = 0;

	for (int i = 0; i < 5; i++) {
		uint64_t start = spin_read_ns(), took;

		in_raise(&unseen, TRIAL_SPINS);
		took = spin_read_ns() - start;
		if (took && took < least)
			least = took;
	}
	return ns * TRIAL_SPINS / least;
}

int main(int argc, char **argv)
{
	int fd = open(ORACLE_DEVICE, O_RDWR), cpu = sched_getcpu();
	uint64_t *words, steps, spins = SPINS;
	cpu_set_t set;

	if (argc != 3 && argc != 4)
		errx(2, "usage: raise WORD TOTAL [MS]");
	words = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		     fd, 0);
	if (words == MAP_FAILED)
		err(1, ORACLE_DEVICE);
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot stay on CPU %d", cpu);

	words += cpu * (ORACLE_CPU_BYTES / sizeof(*words)) +
		 strtoul(argv[1], NULL, 0);
	steps = strtoull(argv[2], NULL, 0) / STEP;
	if (argv[3] && steps)
		spins = spins_in(strtoull(argv[3], NULL, 0) * 1000000 / steps);
	while (steps--)
		in_raise(words, spins);
	return 0;
}
