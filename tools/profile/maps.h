/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space at one moment: which code lies where. */
#ifndef SOFTPMI_PROFILE_MAPS_H
#define SOFTPMI_PROFILE_MAPS_H

#include "symbols/dso.h"

struct map {
	u64 start, end;
	u64 pgoff; /* the offset of @start in the file */
	struct dso *dso;
};

/*
 * Maps that do not overlap. NULL is the empty set. Holders
 * share a set until one of them changes it, so a fork costs nothing.
 */
struct maps;

struct maps *maps_share(struct maps *maps);
void maps_put(struct maps *maps);

/* Add @map to the holder's set. It replaces whatever it overlaps. */
void maps_insert(struct maps **holder, const struct map *map);

/* Valid until the set changes. */
const struct map *maps_find(struct maps *maps, u64 addr);

static inline u64 map_offset(const struct map *map, u64 addr)
{
	return addr - map->start + map->pgoff;
}

#endif /* SOFTPMI_PROFILE_MAPS_H */
