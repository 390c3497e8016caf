// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: raise WORD TOTAL
 *
 * Adds TOTAL, rounded down to a multiple of 1000, to one of the oracle PMU's words,
 * in small steps in the function in_raise().
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "oracle/oracle_pmu.h"

#define STEP 1000
#define SPINS 500

static __attribute__((__noipa__)) void in_raise(volatile uint64_t *word)
{
	for (int i = 0; i < SPINS; i++)
		__asm__ volatile("" ::: "memory");
	*word += STEP;
}

int main(int argc, char **argv)
{
	int fd = open(ORACLE_DEVICE, O_RDWR), cpu = sched_getcpu();
	uint64_t *words;
	cpu_set_t set;

	if (argc != 3)
		errx(2, "usage: raise WORD TOTAL");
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
	for (uint64_t n = strtoull(argv[2], NULL, 0) / STEP; n; n--)
		in_raise(words);
	return 0;
}
