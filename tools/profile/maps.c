// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "profile/maps.h"
#include "util/alloc.h"

struct maps {
	size_t refs;
	struct map *map;
	size_t nr, cap;
	size_t recent; /* the last one found; may be stale */
};

struct maps *maps_share(struct maps *maps)
{
	if (maps)
		maps->refs++;
	return maps;
}

void maps_put(struct maps *maps)
{
	if (!maps || --maps->refs)
		return;
	free(maps->map);
	free(maps);
}

static struct maps *maps_unshare(struct maps *old)
{
	struct maps *maps;

	if (old && old->refs == 1)
		return old;
	maps = xcalloc(1, sizeof(*maps));
	maps->refs = 1;
	if (old) {
		maps->nr = old->nr;
		maps->cap = old->nr;
		maps->map = xreallocarray(NULL, old->nr, sizeof(*maps->map));
		memcpy(maps->map, old->map, old->nr * sizeof(*maps->map));
		maps_put(old);
	}
	return maps;
}

/* The index of the first map that ends above @addr. */
static size_t maps_search(const struct maps *maps, u64 addr)
{
	size_t low = 0, high = maps->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (maps->map[mid].end <= addr)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

void maps_insert(struct maps **holder, const struct map *map)
{
	struct map pieces[3];
	size_t first, last, nr = 0;
	struct maps *maps;

	if (map->end <= map->start)
		return;
	maps = maps_unshare(*holder);
	*holder = maps;
	first = maps_search(maps, map->start);
	last = maps_search(maps, map->end);

	/* What is left of the maps that stick out below and above. */
	if (first < maps->nr && maps->map[first].start < map->start) {
		pieces[nr] = maps->map[first];
		pieces[nr++].end = map->start;
	}
	pieces[nr++] = *map;
	if (last < maps->nr && maps->map[last].start < map->end) {
		pieces[nr] = maps->map[last++];
		pieces[nr].pgoff = map_offset(&pieces[nr], map->end);
		pieces[nr++].start = map->end;
	}

	maps->map = xgrow(maps->map, &maps->cap, maps->nr + 2, sizeof(*map));
	if (first + nr != last)
		memmove(maps->map + first + nr, maps->map + last,
			(maps->nr - last) * sizeof(*map));
	memcpy(maps->map + first, pieces, nr * sizeof(*map));
	maps->nr += first + nr - last;
}

const struct map *maps_find(struct maps *maps, u64 addr)
{
	size_t i;

	if (!maps)
		return NULL;
	i = maps->recent;
	if (i < maps->nr && maps->map[i].start <= addr &&
	    addr < maps->map[i].end)
		return &maps->map[i];
	i = maps_search(maps, addr);
	if (i == maps->nr || addr < maps->map[i].start)
		return NULL;
	maps->recent = i;
	return &maps->map[i];
}
