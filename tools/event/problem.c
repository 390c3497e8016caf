// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "event/problem.h"
#include "util/diag.h"

int problem_set(struct problem *problem, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(problem->cause, sizeof(problem->cause), fmt, args);
	va_end(args);
	problem->hint[0] = '\0';
	return err;
}

int problem_hint(struct problem *problem, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(problem->hint, sizeof(problem->hint), fmt, args);
	va_end(args);
	return err;
}

void problem_report(const struct problem *problem, const char *subject)
{
	if (subject)
		diag_error("%.200s: %s", subject, problem->cause);
	else
		diag_error("%s", problem->cause);
	if (problem->hint[0])
		diag_hint("%s", problem->hint);
}
