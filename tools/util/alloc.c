// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/diag.h"

static void *alloc_check(void *ptr)
{
	if (!ptr) {
		diag_error("out of memory");
		exit(EXIT_FAILURE);
	}
	return ptr;
}

void *xmalloc(size_t size)
{
	return alloc_check(malloc(size ?: 1));
}

void *xcalloc(size_t nr, size_t size)
{
	return alloc_check(calloc(nr ?: 1, size ?: 1));
}

void *xreallocarray(void *ptr, size_t nr, size_t size)
{
	return alloc_check(reallocarray(ptr, nr ?: 1, size ?: 1));
}

char *xstrdup(const char *str)
{
	return alloc_check(strdup(str));
}

char *xstrndup(const char *str, size_t len)
{
	return alloc_check(strndup(str, len));
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *str;

	va_start(args, fmt);
	if (vasprintf(&str, fmt, args) < 0)
		str = NULL;
	va_end(args);
	return alloc_check(str);
}

void *xgrow(void *array, size_t *cap, size_t need, size_t size)
{
	if (need <= *cap)
		return array;
	*cap = need > *cap * 2 + 8 ? need : *cap * 2 + 8;
	return xreallocarray(array, *cap, size);
}
