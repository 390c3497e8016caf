/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Allocation that ends the program when memory runs out. Check a size that
 * comes from a file against a limit before passing it here.
 */
#ifndef SOFTPMI_UTIL_ALLOC_H
#define SOFTPMI_UTIL_ALLOC_H

#include "util/base.h"

void *xmalloc(size_t size);
void *xcalloc(size_t nr, size_t size);
void *xreallocarray(void *ptr, size_t nr, size_t size);
char *xstrdup(const char *str);
char *xstrndup(const char *str, size_t len);
__printf(1, 2) char *xasprintf(const char *fmt, ...);

/* Make room for @need elements in an array that has room for *@cap. */
void *xgrow(void *array, size_t *cap, size_t need, size_t size);

#endif /* SOFTPMI_UTIL_ALLOC_H */
