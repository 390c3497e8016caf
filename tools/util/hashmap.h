/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hash table from 64-bit keys to pointers or numbers. A zeroed struct is an
 * empty table. A value of NULL or 0 marks a free slot and cannot be stored.
 *
 * For a key wider than 64 bits, store items under a hash of the key with
 * hashmap_add(), and look for them with hashmap_match().
 */
#ifndef SOFTPMI_UTIL_HASHMAP_H
#define SOFTPMI_UTIL_HASHMAP_H

#include "util/base.h"

/* 2^64 divided by the golden ratio. */
#define HASH_GOLDEN 0x9e3779b97f4a7c15ULL

struct hashmap_slot {
	u64 key;
	u64 value;
};

struct hashmap {
	struct hashmap_slot *slots;
	size_t cap;
	size_t nr;
	unsigned int shift; /* 64 - log2(@cap) */
};

/* Visits slots in no particular order. The table must not change meanwhile. */
#define hashmap_for_each(map, slot)                                     \
	for (struct hashmap_slot *slot = hashmap_next(map, NULL); slot; \
	     slot = hashmap_next(map, slot))

static inline void *hashmap_ptr(const struct hashmap_slot *slot)
{
	return (void *)(uintptr_t)slot->value;
}

/* Fold @word into @hash. */
static inline u64 hash_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * HASH_GOLDEN;
	return hash ^ hash >> 32;
}

u64 hash_bytes(const void *data, size_t len);

static inline size_t hashmap_home(const struct hashmap *map, u64 key)
{
	return key * HASH_GOLDEN >> map->shift;
}

/* The slot of the item under @key that @same accepts, or of any without it. */
static inline struct hashmap_slot *
hashmap_find(const struct hashmap *map, u64 key,
	     bool (*same)(const void *item, const void *arg), const void *arg)
{
	if (!map->nr)
		return NULL;
	for (size_t i = hashmap_home(map, key);; i = (i + 1) & (map->cap - 1)) {
		struct hashmap_slot *slot = &map->slots[i];

		if (!slot->value)
			return NULL;
		if (slot->key == key && (!same || same(hashmap_ptr(slot), arg)))
			return slot;
	}
}

static inline void *
hashmap_match(const struct hashmap *map, u64 hash,
	      bool (*same)(const void *item, const void *arg), const void *arg)
{
	struct hashmap_slot *slot = hashmap_find(map, hash, same, arg);

	return slot ? hashmap_ptr(slot) : NULL;
}

static inline void *hashmap_get(const struct hashmap *map, u64 key)
{
	return hashmap_match(map, key, NULL, NULL);
}

/* Add an entry, beside any that has the same key. */
void hashmap_add(struct hashmap *map, u64 key, const void *item);
void hashmap_add_number(struct hashmap *map, u64 key, u64 value);

/* These return the item that @key had, or NULL. */
void *hashmap_set(struct hashmap *map, u64 key, const void *item);
void *hashmap_remove(struct hashmap *map, u64 key);

struct hashmap_slot *hashmap_next(const struct hashmap *map,
				  struct hashmap_slot *slot);

/* Free the table, but not its items, and leave it empty. */
void hashmap_clear(struct hashmap *map);

#endif /* SOFTPMI_UTIL_HASHMAP_H */
