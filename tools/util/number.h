/* SPDX-License-Identifier: GPL-2.0-only */
/* Strict parsing of numbers: no sign, no white space, no wrapping. */
#ifndef SOFTPMI_UTIL_NUMBER_H
#define SOFTPMI_UTIL_NUMBER_H

#include "util/base.h"

/* Each returns 0, -EINVAL, or -ERANGE for a number that is too large. */

/* Digits in @base, 10 or 16, at *@pos, which moves past them. */
int number_scan(const char **pos, unsigned int base, u64 *value);

/* A whole string: decimal, or hexadecimal after "0x". */
int number_parse(const char *str, u64 *value);

/* The numbers of a list such as "0-3,8", ascending and without repeats. */
struct number_list {
	int *values;
	size_t nr;
};

/*
 * Add the numbers in @str to @list, which starts zeroed. Ranges may not go
 * above NUMBER_RANGE_MAX. The empty string is the empty list.
 */
#define NUMBER_RANGE_MAX 65535
int number_list_parse(struct number_list *list, const char *str);
void number_list_add(struct number_list *list, int value);
bool number_list_has(const struct number_list *list, int value);
void number_list_free(struct number_list *list);

#endif /* SOFTPMI_UTIL_NUMBER_H */
