/* SPDX-License-Identifier: GPL-2.0-only */
/* Stacks merged from the outside in: event, command, and then the frames. */
#ifndef SOFTPMI_PROFILE_CALLTREE_H
#define SOFTPMI_PROFILE_CALLTREE_H

#include "profile/stack.h"

/* Past this, a stack that would need new nodes keeps only its innermost frame. */
#define CALLTREE_MAX_NODES 2000000
#define CALLTREE_NONE UINT32_MAX

/* A function, or a line of one. For a command, only @name is set. */
struct calltree_site {
	const char *name, *dso, *dso_name;
	const char *file; /* or NULL */
	u32 line;
	bool inlined, kernel;
	u32 index;
};

/* A node comes after its parent. Those of commands have none. */
struct calltree_node {
	u32 event, parent, site;
	u64 samples, weight; /* of the stacks that end here */
};

/* Starts zeroed, but for the first group of members. */
struct calltree {
	bool by_line;
	size_t max_nodes;

	struct calltree_node *nodes;
	size_t nr_nodes, cap_nodes;
	struct calltree_site **sites;
	size_t nr_sites, cap_sites;
	u64 cut; /* samples that came past @max_nodes and lost their callers */

	struct hashmap site_index, roots, children;
};

void calltree_add(struct calltree *tree, const struct stack *stack,
		  const struct perfdata_record *record);

static inline const struct calltree_site *
calltree_site_of(const struct calltree *tree, u32 node)
{
	return tree->sites[tree->nodes[node].site];
}

/* A site's name or, if that is unknown, its binary's in brackets; to be freed. */
char *calltree_label(const struct calltree_site *site);

void calltree_clear(struct calltree *tree);

#endif /* SOFTPMI_PROFILE_CALLTREE_H */
