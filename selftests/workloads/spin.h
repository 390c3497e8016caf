/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_WORKLOADS_SPIN_H
#define SOFTPMI_WORKLOADS_SPIN_H

#include <time.h>

static inline long long spin_read_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Define a function that uses so many ms of CPU time, however busy the CPU. */
#define SPIN_DEFINE(name)                                          \
	static __attribute__((__noipa__)) void name(long ms)       \
	{                                                          \
		long long end = spin_read_ns() + ms * 1000000LL;   \
		while (spin_read_ns() < end)                       \
			for (int i = 0; i < 200000; i++)           \
				__asm__ volatile("" ::: "memory"); \
	}

#endif /* SOFTPMI_WORKLOADS_SPIN_H */
