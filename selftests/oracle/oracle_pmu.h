/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The oracle PMU: counters that the workload raises itself, so that their true
 * profile is known. They count and cannot interrupt.
 *
 * Map ORACLE_DEVICE shared; CPU n's words start at byte n * ORACLE_CPU_BYTES.
 * The PMU "oracle" stops counting under exclude_user and ignores the other
 * exclude flags; "oracle_nofilter" refuses them all.
 */
#ifndef ORACLE_PMU_H
#define ORACLE_PMU_H

#define ORACLE_DEVICE "/dev/oracle_pmu"
#define ORACLE_CPU_BYTES 64

/* Events that fit on one CPU at once, on each of the two PMUs. */
#define ORACLE_COUNTERS 4

#define ORACLE_SLOW_READ_US 200

enum oracle_event {
	/* The first 64-bit word. */
	ORACLE_EVENT_WORD,
	/* Its low 32 bits, extended by the driver on each read. */
	ORACLE_EVENT_NARROW,
	/*
	 * The word plus what the CPU counts in the kernel: its instructions, or
	 * its cycles where it has no such counter.
	 */
	ORACLE_EVENT_KERNEL,
	/* The word, with a read that takes ORACLE_SLOW_READ_US. */
	ORACLE_EVENT_SLOW,
	/* The second and the third word. */
	ORACLE_EVENT_WORD1,
	ORACLE_EVENT_WORD2,
	ORACLE_EVENT_MAX,
};

#endif /* ORACLE_PMU_H */
