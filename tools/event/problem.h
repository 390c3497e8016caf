/* SPDX-License-Identifier: GPL-2.0-only */
/* A failure that the caller may or may not want the user to see. */
#ifndef SOFTPMI_EVENT_PROBLEM_H
#define SOFTPMI_EVENT_PROBLEM_H

#include "util/base.h"

struct problem {
	char cause[320];
	char hint[320]; /* the next step; may be empty */
};

/* Set the cause, clear the hint and return @err. */
__printf(3, 4) int problem_set(struct problem *problem, int err,
			       const char *fmt, ...);

/* Set the hint and return @err. */
__printf(3, 4) int problem_hint(struct problem *problem, int err,
				const char *fmt, ...);

/* Print it as an error, after "@subject: " unless that is NULL. */
void problem_report(const struct problem *problem, const char *subject);

#endif /* SOFTPMI_EVENT_PROBLEM_H */
