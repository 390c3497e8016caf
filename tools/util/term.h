/* SPDX-License-Identifier: GPL-2.0-only */
/* What is done on a terminal only: colour, and a line that shows progress. */
#ifndef SOFTPMI_UTIL_TERM_H
#define SOFTPMI_UTIL_TERM_H

#include "util/base.h"

#define TERM_PLAIN "\033[0m"
#define TERM_BOLD "\033[1m"
#define TERM_DIM "\033[2m"
#define TERM_RED "\033[31m"
#define TERM_GREEN "\033[32m"
#define TERM_YELLOW "\033[33m"

/* Whether @fd is a terminal that is not dumb, and NO_COLOR is empty or unset. */
bool term_has_color(int fd);

/*
 * Show on standard error, if that is a terminal, that @done bytes of @total
 * have been read; @total is 0 if it is not known. Nothing appears in the first
 * half second, and it is cheap to call often.
 */
void term_show_progress(u64 done, u64 total);

/* Take that line away, before anything else is written. */
void term_hide_progress(void);

#endif /* SOFTPMI_UTIL_TERM_H */
