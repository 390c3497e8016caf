// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/number.h"

static unsigned int number_get_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	if (c >= 'a' && c <= 'f')
		return c - 'a' + 10;
	if (c >= 'A' && c <= 'F')
		return c - 'A' + 10;
	return UINT_MAX;
}

int number_scan(const char **pos, unsigned int base, u64 *value)
{
	const char *p = *pos;
	unsigned int digit;
	u64 sum = 0;

	for (; (digit = number_get_digit(*p)) < base; p++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return -ERANGE;
	if (p == *pos)
		return -EINVAL;
	*pos = p;
	*value = sum;
	return 0;
}

int number_parse(const char *str, u64 *value)
{
	bool hex = str[0] == '0' && (str[1] == 'x' || str[1] == 'X');
	u64 parsed;
	int err;

	if (hex)
		str += 2;
	err = number_scan(&str, hex ? 16 : 10, &parsed);
	if (err)
		return err;
	if (*str)
		return -EINVAL;
	*value = parsed;
	return 0;
}

/* The index of the first value that is not below @value. */
static size_t number_list_search(const struct number_list *list, int value)
{
	size_t low = 0, high = list->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (list->values[mid] < value)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

bool number_list_has(const struct number_list *list, int value)
{
	size_t at = number_list_search(list, value);

	return at < list->nr && list->values[at] == value;
}

void number_list_add(struct number_list *list, int value)
{
	size_t at = number_list_search(list, value);

	if (at < list->nr && list->values[at] == value)
		return;
	/* The array doubles each time that its length is a power of two. */
	if (!(list->nr & (list->nr - 1)))
		list->values = xreallocarray(list->values, 2 * list->nr ?: 1,
					     sizeof(*list->values));
	memmove(&list->values[at + 1], &list->values[at],
		(list->nr - at) * sizeof(*list->values));
	list->values[at] = value;
	list->nr++;
}

static int number_scan_range(const char **pos, u64 *first, u64 *last)
{
	int err = number_scan(pos, 10, first);

	if (err)
		return err;
	if (**pos != '-') {
		*last = *first;
		return *first > INT_MAX ? -ERANGE : 0;
	}
	++*pos;
	err = number_scan(pos, 10, last);
	if (err)
		return err;
	if (*last > NUMBER_RANGE_MAX)
		return -ERANGE;
	return *last < *first ? -EINVAL : 0;
}

int number_list_parse(struct number_list *list, const char *str)
{
	while (*str) {
		u64 first, last;
		int err = number_scan_range(&str, &first, &last);

		if (err)
			return err;
		if (*str && (*str++ != ',' || !*str))
			return -EINVAL;
		for (; first <= last; first++)
			number_list_add(list, first);
	}
	return 0;
}

void number_list_free(struct number_list *list)
{
	free(list->values);
	*list = (struct number_list){};
}
