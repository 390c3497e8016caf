// SPDX-License-Identifier: GPL-2.0-only
/* Linear probing in a power-of-two table that is at most 3/4 full. */
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hashmap.h"

/* Tables up to this size stay sparse: a second probe is a missed branch. */
#define HASHMAP_SMALL 2048

u64 hash_bytes(const void *data, size_t len)
{
	const u8 *pos = data;
	u64 hash = hash_mix(0, len), word;

	for (; len >= sizeof(word); len -= sizeof(word), pos += sizeof(word)) {
		memcpy(&word, pos, sizeof(word));
		hash = hash_mix(hash, word);
	}
	for (word = 0; len; len--)
		word = word << 8 | *pos++;
	return hash_mix(hash, word);
}

static void hashmap_place(struct hashmap *map, struct hashmap_slot slot)
{
	size_t i = hashmap_home(map, slot.key);

	while (map->slots[i].value)
		i = (i + 1) & (map->cap - 1);
	map->slots[i] = slot;
}

static void hashmap_grow(struct hashmap *map)
{
	struct hashmap old = *map;

	map->cap = old.cap ? old.cap * 2 : 16;
	map->shift = 64 - __builtin_ctzl(map->cap);
	map->slots = xcalloc(map->cap, sizeof(*map->slots));
	hashmap_for_each(&old, slot)
		hashmap_place(map, *slot);
	free(old.slots);
}

void hashmap_add_number(struct hashmap *map, u64 key, u64 value)
{
	if (map->nr >= map->cap / 4 * (map->cap > HASHMAP_SMALL ? 3 : 1))
		hashmap_grow(map);
	hashmap_place(map, (struct hashmap_slot){ key, value });
	map->nr++;
}

void hashmap_add(struct hashmap *map, u64 key, const void *item)
{
	hashmap_add_number(map, key, (uintptr_t)item);
}

void *hashmap_set(struct hashmap *map, u64 key, const void *item)
{
	struct hashmap_slot *slot = hashmap_find(map, key, NULL, NULL);
	void *old;

	if (!slot) {
		hashmap_add(map, key, item);
		return NULL;
	}
	old = hashmap_ptr(slot);
	slot->value = (uintptr_t)item;
	return old;
}

void *hashmap_remove(struct hashmap *map, u64 key)
{
	struct hashmap_slot *slot = hashmap_find(map, key, NULL, NULL);
	size_t mask = map->cap - 1, hole;
	void *old;

	if (!slot)
		return NULL;
	old = hashmap_ptr(slot);
	hole = slot - map->slots;

	/* Pull back each later entry whose probe passed through the hole. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value;
	     i = (i + 1) & mask) {
		size_t home = hashmap_home(map, map->slots[i].key);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = 0;
	map->nr--;
	return old;
}

struct hashmap_slot *hashmap_next(const struct hashmap *map,
				  struct hashmap_slot *slot)
{
	for (size_t i = slot ? slot - map->slots + 1 : 0; i < map->cap; i++)
		if (map->slots[i].value)
			return &map->slots[i];
	return NULL;
}

void hashmap_clear(struct hashmap *map)
{
	free(map->slots);
	*map = (struct hashmap){};
}
