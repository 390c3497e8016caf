// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/strpool.h"

#define STRPOOL_BLOCK_MIN 128
#define STRPOOL_BLOCK_MAX 65536

struct strpool_block {
	struct strpool_block *prev;
	size_t size;
	size_t used;
	char text[];
};

/* Blocks start small, because most pools stay small. */
static void strpool_grow(struct strpool *pool, size_t need)
{
	size_t size = pool->block ? pool->block->size * 2 : STRPOOL_BLOCK_MIN;
	struct strpool_block *block;

	if (size > STRPOOL_BLOCK_MAX)
		size = STRPOOL_BLOCK_MAX;
	if (size < need)
		size = need;
	block = xmalloc(sizeof(*block) + size);
	block->prev = pool->block;
	block->size = size;
	block->used = 0;
	pool->block = block;
}

const char *strpool_add(struct strpool *pool, const char *str, size_t len)
{
	char *copy;

	if (!pool->block || pool->block->size - pool->block->used <= len)
		strpool_grow(pool, len + 1);
	copy = pool->block->text + pool->block->used;
	pool->block->used += len + 1;
	memcpy(copy, str, len);
	copy[len] = '\0';
	return copy;
}

static bool strpool_same(const void *item, const void *str)
{
	return !strcmp(item, str);
}

const char *strpool_intern(struct strpool *pool, const char *str)
{
	size_t len = strlen(str);
	u64 hash = hash_bytes(str, len);
	const char *copy;

	copy = hashmap_match(&pool->interned, hash, strpool_same, str);
	if (!copy) {
		copy = strpool_add(pool, str, len);
		hashmap_add(&pool->interned, hash, copy);
	}
	return copy;
}

void strpool_clear(struct strpool *pool)
{
	while (pool->block) {
		struct strpool_block *block = pool->block;

		pool->block = block->prev;
		free(block);
	}
	hashmap_clear(&pool->interned);
}
