/* SPDX-License-Identifier: GPL-2.0-only */
/* What every stress program includes. */
#ifndef SELFTESTS_STRESS_HARNESS_H
#define SELFTESTS_STRESS_HARNESS_H

#include "kmod/harness.h"
#include "stress/stress.h"

/* The length of a run is the user's choice, and its runner has a limit. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (7 * 24 * 3600)

#define STRESS_TEST_MAIN                                \
	int main(int argc, char **argv)                 \
	{                                               \
		stress_init();                          \
		return harness_main(argc, argv, false); \
	}

#endif /* SELFTESTS_STRESS_HARNESS_H */
