// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel does not record unmapping, so a process with a JIT can gather any
 * number of maps. Hence a tree.
 */
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "profile/maps.h"
#include "util/alloc.h"
#include "util/diag.h"

struct maps_node {
	struct map map; /* first, as the tree's key */

	LIST_ENTRY(maps_node) link;
};

struct maps {
	size_t refs;
	void *tree;
	LIST_HEAD(, maps_node) nodes; /* in no order */
	/* The last ones found: stacks mostly go between a program and libc. */
	const struct map *recent[2];
};

/* Maps that overlap compare equal. */
static int maps_compare(const void *left, const void *right)
{
	const struct map *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static void maps_add(struct maps *maps, const struct map *map)
{
	struct maps_node *node = xmalloc(sizeof(*node));

	node->map = *map;
	LIST_INSERT_HEAD(&maps->nodes, node, link);
	if (!tsearch(node, &maps->tree, maps_compare)) {
		diag_error("out of memory");
		exit(EXIT_FAILURE);
	}
}

static void maps_remove(struct maps *maps, struct maps_node *node)
{
	tdelete(node, &maps->tree, maps_compare);
	LIST_REMOVE(node, link);
	free(node);
	maps->recent[0] = NULL;
	maps->recent[1] = NULL;
}

static struct maps_node *maps_overlap(struct maps *maps, const struct map *map)
{
	struct maps_node **found = tfind(map, &maps->tree, maps_compare);

	return found ? *found : NULL;
}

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
	tdestroy(maps->tree, free);
	free(maps);
}

static struct maps *maps_unshare(struct maps *old)
{
	struct maps_node *node;
	struct maps *maps;

	if (old && old->refs == 1)
		return old;
	maps = xcalloc(1, sizeof(*maps));
	maps->refs = 1;
	if (old)
		LIST_FOREACH(node, &old->nodes, link)
			maps_add(maps, &node->map);
	maps_put(old);
	return maps;
}

void maps_insert(struct maps **holder, const struct map *map)
{
	struct maps_node *node;
	struct maps *maps;

	if (map->end <= map->start)
		return;
	maps = maps_unshare(*holder);
	*holder = maps;
	while ((node = maps_overlap(maps, map))) {
		struct map below = node->map, above = node->map;

		below.end = map->start;
		above.pgoff = map_offset(&above, map->end);
		above.start = map->end;
		maps_remove(maps, node);
		if (below.start < below.end)
			maps_add(maps, &below);
		if (above.start < above.end)
			maps_add(maps, &above);
	}
	maps_add(maps, map);
}

const struct map *maps_find(struct maps *maps, u64 addr)
{
	struct maps_node *node;

	/* No map holds the last address, for it would have no end. */
	if (!maps || addr == UINT64_MAX)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(maps->recent); i++) {
		const struct map *map = maps->recent[i];

		if (map && addr - map->start < map->end - map->start)
			return map;
	}
	node = maps_overlap(maps,
			    &(struct map){ .start = addr, .end = addr + 1 });
	if (!node)
		return NULL;
	maps->recent[1] = maps->recent[0];
	maps->recent[0] = &node->map;
	return &node->map;
}
