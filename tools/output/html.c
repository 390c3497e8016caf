// SPDX-License-Identifier: GPL-2.0-only
/*
 * The page is page.html, then the data as JSON, and then page.js. Names are in
 * the JSON alone, with no "<" left in them, and the script shows them as text.
 */
#include <stdlib.h>

#include "output/html.h"
#include "output/json.h"
#include "util/alloc.h"

/* A larger tree goes without the frames under this share of their event. */
#define HTML_MAX_WHOLE_TREE 100000
#define HTML_MIN_SHARE 1e-4

#define HTML_INCLUDE(symbol, path)                                 \
	extern const char symbol[];                                \
	__asm__(".pushsection .rodata\n.hidden " #symbol "\n"      \
		".globl " #symbol "\n" #symbol ": .incbin \"" path \
		"\"\n.byte 0\n.popsection")

HTML_INCLUDE(html_markup, "output/page.html");
HTML_INCLUDE(html_script, "output/page.js");

struct html_node {
	u64 total;
	u32 index; /* in the page */
};

static void html_print_sites(struct out *out, const struct calltree *tree)
{
	json_key(out, "sites");
	out_putc(out, '[');
	for (size_t i = 0; i < tree->nr_sites; i++) {
		const struct calltree_site *site = tree->sites[i];
		char *label = calltree_label(site);

		out_puts(out, i ? ",\n[" : "\n[");
		out_quoted(out, label);
		out_putc(out, ',');
		out_quoted(out, site->dso ? site->dso_name : "");
		out_printf(out, ",\"%s\"]",
			   !site->dso || !*site->dso ||
					   site->dso == location_idle.dso ?
				   "other" :
			   site->kernel	 ? "kernel" :
			   site->inlined ? "inlined" :
					   "user");
		free(label);
	}
	out_putc(out, ']');
}

/* The place of each of the profile's events among those in the page. */
static u32 *html_number_events(const struct profile *profile)
{
	u32 *numbers = xcalloc(profile->nr_events, sizeof(*numbers)), nr = 0;

	profile_for_each_shown(profile, event)
		numbers[event->event->index] = nr++;
	return numbers;
}

/* Each is [parent, site, self, total]; a negative parent is -1 - the event. */
static void html_print_nodes(struct out *out, const struct profile *profile)
{
	const struct calltree *tree = profile->tree;
	struct html_node *nodes = xcalloc(tree->nr_nodes, sizeof(*nodes));
	double least = tree->nr_nodes > HTML_MAX_WHOLE_TREE ? HTML_MIN_SHARE :
							      0;
	u32 *events = html_number_events(profile), nr = 0;

	for (size_t i = tree->nr_nodes; i--;) {
		nodes[i].total += tree->nodes[i].weight;
		if (tree->nodes[i].parent != CALLTREE_NONE)
			nodes[tree->nodes[i].parent].total += nodes[i].total;
	}
	json_real(out, "least_share", least);
	json_key(out, "nodes");
	out_putc(out, '[');
	for (size_t i = 0; i < tree->nr_nodes && !out->error; i++) {
		const struct calltree_node *node = &tree->nodes[i];

		if (profile->events[node->event].hidden ||
		    nodes[i].total <
			    least * profile->events[node->event].tally.weight)
			continue;
		out_printf(out, "%s[%d,%u,", nr ? "," : "",
			   node->parent == CALLTREE_NONE ?
				   -1 - (int)events[node->event] :
				   (int)nodes[node->parent].index,
			   node->site);
		out_decimal(out, node->weight, 0, ' ');
		out_putc(out, ',');
		out_decimal(out, nodes[i].total, 0, ' ');
		out_putc(out, ']');
		nodes[i].index = nr++;
	}
	out_putc(out, ']');
	free(events);
	free(nodes);
}

static void html_print_clocks(struct out *out, const struct profile *profile)
{
	const char *separator = "";

	json_key(out, "clocks");
	out_putc(out, '[');
	profile_for_each_shown(profile, event) {
		out_printf(out, "%s%d", separator,
			   counter_counts_ns(event->event));
		separator = ",";
	}
	out_putc(out, ']');
}

static void html_print_origin(struct out *out, const struct perfdata_env *env)
{
	json_string(out, "host", env->hostname);
	json_string(out, "arch", env->arch);
	json_string(out, "release", env->os_release);
	json_key(out, "argv");
	out_putc(out, '[');
	for (size_t i = 0; i < env->argc; i++) {
		out_puts(out, i ? ", " : "");
		out_quoted(out, env->argv[i] ?: "");
	}
	out_putc(out, ']');
}

void html_print(struct out *out, const struct profile *profile)
{
	out_puts(out, html_markup);
	out_puts(out, "<script type=\"application/json\" id=\"data\">\n");
	out->in_html = true;
	out_puts(out, "{\"report\": ");
	json_print(out, profile);
	json_string(out, "shared_caveat", COUNTER_SHARED_CAVEAT);
	json_bool(out, "partial", profile->partial);
	html_print_origin(out, profile->env);
	html_print_clocks(out, profile);
	html_print_sites(out, profile->tree);
	html_print_nodes(out, profile);
	out->in_html = false;
	out_puts(out, "}\n</script>\n<script>\n");
	out_puts(out, html_script);
	out_puts(out, "</script>\n");
}
