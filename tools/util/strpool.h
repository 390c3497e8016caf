/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small strings that are freed together. A zeroed pool is empty. */
#ifndef SOFTPMI_UTIL_STRPOOL_H
#define SOFTPMI_UTIL_STRPOOL_H

#include "util/hashmap.h"

struct strpool {
	struct strpool_block *block;
	struct hashmap interned;
};

/* A terminated copy of the @len bytes at @str. */
const char *strpool_add(struct strpool *pool, const char *str, size_t len);

/* The pool's one copy of @str: equal strings get equal pointers. */
const char *strpool_intern(struct strpool *pool, const char *str);

void strpool_clear(struct strpool *pool);

#endif /* SOFTPMI_UTIL_STRPOOL_H */
