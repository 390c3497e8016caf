// SPDX-License-Identifier: GPL-2.0-only
/*
 * No sample says which way a window's branches went, so this takes the mean over
 * all paths from one end to the other. The function is taken for a random walk
 * over its basic blocks. Each branch gets the odds that make the blocks run as
 * often as the time profile shows, and a path counts less the longer it is.
 *
 * With P the odds and D the blocks' discounts, all paths from one block to another
 * add up to reach = P + P D P + P D P D P + ... = (1 - P D)^-1 P.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/flow.h"
#include "util/alloc.h"

/* A block is taken to have had this many more ticks, and an instruction that many. */
#define FLOW_PRIOR_BLOCK_TICKS 0.1
#define FLOW_PRIOR_INSN_TICKS 10.0
/* The odds that any block is left or entered by a fault, a signal or the like. */
#define FLOW_STRAY 1e-4
/* No block is taken to outlast this many windows, which would underflow. */
#define FLOW_MAX_WINDOWS 20
#define FLOW_MIN_WINDOW_NS 8
/* A window that closes where it opened may be held up by that instruction. */
#define FLOW_STALLED 0.05
#define FLOW_BALANCE_ROUNDS 30
/*
 * Windows go round a loop if they make this many turns of it, on average. With fewer,
 * whether a window entered the loop at all is evidence that the fit should keep.
 */
#define FLOW_MIN_TURNS 4

struct flow_edge {
	u32 from, to;
	double runs;
};

struct flow_edges {
	struct flow_edge *edges;
	size_t nr, cap;
};

static double *flow_row(const struct flow *flow, double *matrix, size_t row)
{
	return matrix + row * (flow->nr_blocks + 1);
}

static double flow_reach(const struct flow *flow, size_t from, size_t to)
{
	return flow_row(flow, flow->reach, from)[to];
}

/*
 * By instruction, the ends of windows that are ticks, or of all if a fixed period gave
 * no ticks. *@leaving gets the odds that the other end is in another function.
 */
static double *flow_count_ticks(struct flow *flow,
				const struct window_pair *pairs, size_t nr,
				double *leaving)
{
	double *ticks = xcalloc(flow->nr_insns, sizeof(*ticks));
	double windows = 0, ns = 0, halves = 0, wholes = 0;
	bool ticked = false;

	for (size_t i = 0; i < nr; i++)
		ticked |= pairs[i].ticks > 0;
	for (const struct window_pair *pair = pairs; pair < pairs + nr;
	     pair++) {
		double count = ticked ? pair->ticks : pair->nr;

		if (window_end_is_inside(pair->opening))
			ticks[pair->opening] += count;
		if (window_end_is_inside(pair->closing))
			ticks[pair->closing] += count;
		if (pair->opening == WINDOW_OUTSIDE ||
		    pair->closing == WINDOW_OUTSIDE)
			halves += count;
		else if (pair->opening != WINDOW_NONE)
			wholes += count;
		windows += pair->nr;
		for (size_t i = 0; i < pair->nr; i++)
			ns += pair->windows[i].ns;
	}
	flow->window_ns = fmax(windows ? ns / windows : 0, FLOW_MIN_WINDOW_NS);
	*leaving = halves / (2 * wholes + 1);
	return ticks;
}

/* The index of the instruction that @insn jumps to, or nr_insns. */
static size_t flow_target(const struct flow *flow, const struct insn *insn)
{
	return insn->kind == INSN_JUMP && insn->has_target ?
		       insn_find(flow->insns, flow->nr_insns, insn->target) :
		       flow->nr_insns;
}

static void flow_find_blocks(struct flow *flow)
{
	bool *starts = xcalloc(flow->nr_insns + 1, sizeof(*starts));
	size_t cap = 0;
	u32 first = 0;

	starts[flow->nr_insns] = true;
	for (size_t i = 0; i < flow->nr_insns; i++) {
		starts[flow_target(flow, &flow->insns[i])] = true;
		starts[i + 1] |= flow->insns[i].kind != INSN_PLAIN;
	}
	for (u32 end = 1; end <= flow->nr_insns; end++) {
		if (!starts[end])
			continue;
		flow->blocks = xgrow(flow->blocks, &cap, flow->nr_blocks + 2,
				     sizeof(*flow->blocks));
		flow->blocks[flow->nr_blocks++] =
			(struct flow_block){ .first = first, .end = end };
		first = end;
	}
	free(starts);
}

static double flow_discount(const struct flow *flow, double ns)
{
	return exp(-fmin(fmax(ns, flow->insn_ns) / flow->window_ns,
			 FLOW_MAX_WINDOWS));
}

/* A block's instructions all run equally often, so their ticks show their time. */
static void flow_time_block(struct flow *flow, struct flow_block *block,
			    const double *ticks)
{
	double nr = block->end - block->first, sum = 0;

	for (u32 i = block->first; i < block->end; i++)
		sum += ticks[i];
	for (u32 i = block->first; i < block->end; i++)
		flow->ns[i] = flow->insn_ns *
			      (ticks[i] + FLOW_PRIOR_INSN_TICKS) /
			      (sum / nr + FLOW_PRIOR_INSN_TICKS);
	block->runs = (sum + FLOW_PRIOR_BLOCK_TICKS) / nr;
	block->discount = flow_discount(flow, nr * flow->insn_ns);
}

static int flow_compare_firsts(const void *left, const void *right)
{
	const struct flow_block *a = left, *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

static int flow_compare_runs(const void *left, const void *right)
{
	const struct flow_block *a = left, *b = right;
	int order = (a->runs < b->runs) - (a->runs > b->runs);

	return order ?: flow_compare_firsts(a, b);
}

static void flow_keep_busiest(struct flow *flow)
{
	struct flow_block *blocks = flow->blocks;

	if (flow->nr_blocks > FLOW_MAX_BLOCKS) {
		qsort(blocks, flow->nr_blocks, sizeof(*blocks),
		      flow_compare_runs);
		flow->nr_blocks = FLOW_MAX_BLOCKS;
		qsort(blocks, flow->nr_blocks, sizeof(*blocks),
		      flow_compare_firsts);
	}
	blocks[flow->nr_blocks] = (struct flow_block){};
	for (size_t i = 0; i <= flow->nr_insns; i++)
		flow->block_of[i] = flow->nr_blocks;
	for (size_t n = 0; n < flow->nr_blocks; n++)
		for (u32 i = blocks[n].first; i < blocks[n].end; i++)
			flow->block_of[i] = n;
}

static void flow_add_edge(struct flow_edges *list, u32 from, u32 to)
{
	list->edges = xgrow(list->edges, &list->cap, list->nr + 1,
			    sizeof(*list->edges));
	list->edges[list->nr++] = (struct flow_edge){ from, to, 1 };
}

static const struct insn *flow_last(const struct flow *flow, size_t block)
{
	return &flow->insns[flow->blocks[block].end - 1];
}

/* A jump by a register goes to a block that nothing else leads to, or away. */
static void flow_find_edges(const struct flow *flow, struct flow_edges *list)
{
	const u32 outside = flow->nr_blocks;
	bool *entered = xcalloc(outside + 1, sizeof(*entered));

	flow_add_edge(list, outside, flow->block_of[0]);
	for (u32 from = 0; from < outside; from++) {
		const struct insn *last = flow_last(flow, from);

		if (last->kind == INSN_JUMP || last->kind == INSN_RETURN)
			flow_add_edge(list, from,
				      flow->block_of[flow_target(flow, last)]);
		if (last->kind <= INSN_CALL || last->conditional)
			flow_add_edge(list, from,
				      flow->block_of[flow->blocks[from].end]);
	}
	for (size_t i = 0; i < list->nr; i++)
		entered[list->edges[i].to] = true;
	for (u32 from = 0; from < outside; from++) {
		const struct insn *last = flow_last(flow, from);

		if (last->kind != INSN_JUMP || last->has_target)
			continue;
		for (u32 to = 0; to < outside; to++)
			if (!entered[to])
				flow_add_edge(list, from, to);
	}
	free(entered);
}

/* Scale the edges so that those into each block, or out of it, add up to its runs. */
static void flow_balance(const struct flow *flow, struct flow_edges *list,
			 bool inward)
{
	double *sums = xcalloc(flow->nr_blocks + 1, sizeof(*sums));
	struct flow_edge *edge, *end = list->edges + list->nr;

	for (edge = list->edges; edge < end; edge++)
		sums[inward ? edge->to : edge->from] += edge->runs;
	for (edge = list->edges; edge < end; edge++) {
		u32 block = inward ? edge->to : edge->from;

		if (block < flow->nr_blocks)
			edge->runs *= flow->blocks[block].runs / sums[block];
	}
	free(sums);
}

/* Fill in P, in flow->reach. A call leads on, and also away and back. */
static void flow_find_odds(struct flow *flow)
{
	const size_t outside = flow->nr_blocks;
	double *entries = flow_row(flow, flow->reach, outside), sum = 0;
	struct flow_edges list = {};

	flow_find_edges(flow, &list);
	for (int round = 0; round < 2 * FLOW_BALANCE_ROUNDS; round++)
		flow_balance(flow, &list, !(round & 1));
	for (size_t i = 0; i < list.nr; i++) {
		const struct flow_edge *edge = &list.edges[i];

		if (edge->from < outside)
			flow_row(flow, flow->reach, edge->from)[edge->to] +=
				edge->runs / flow->blocks[edge->from].runs;
	}
	free(list.edges);

	entries[flow->block_of[0]] = flow->blocks[flow->block_of[0]].runs;
	for (size_t n = 0; n < outside; n++) {
		const struct flow_block *block = &flow->blocks[n];
		double *odds = flow_row(flow, flow->reach, n);
		double away = FLOW_STRAY;

		if (flow_last(flow, n)->kind == INSN_CALL) {
			away = 0.5;
			entries[flow->block_of[block->end]] += block->runs;
		}
		for (size_t to = 0; to <= outside; to++)
			odds[to] *= 1 - away;
		odds[outside] += away;
		entries[n] += FLOW_STRAY * block->runs;
	}
	entries[outside] = 0;
	for (size_t n = 0; n < outside; n++)
		sum += entries[n];
	for (size_t n = 0; n < outside; n++)
		entries[n] /= sum;
}

/* Other code gets @leaving times the time that the function runs before it leaves. */
static void flow_time_outside(struct flow *flow, double leaving)
{
	const size_t outside = flow->nr_blocks;
	double ns = 0, exits = 0;

	for (size_t n = 0; n < outside; n++) {
		const struct flow_block *block = &flow->blocks[n];

		ns += block->runs * (block->end - block->first);
		exits += block->runs * flow_reach(flow, n, outside);
	}
	flow->outside_ns = leaving * ns * flow->insn_ns / exits;
	flow->blocks[outside].discount = flow_discount(flow, flow->outside_ns);
}

/*
 * Turn P into the sum of all paths, by letting them pass through one more block at a
 * time. Nothing is subtracted, so even the rarest path keeps its precision.
 */
static void flow_add_paths(struct flow *flow)
{
	const size_t nr = flow->nr_blocks + 1;

	for (size_t via = 0; via < nr; via++) {
		double *onward = flow_row(flow, flow->reach, via);
		double discount = flow->blocks[via].discount;
		double turns = 1 / (1 - discount * onward[via]);

		for (size_t to = 0; to < nr; to++)
			onward[to] *= turns;
		for (size_t from = 0; from < nr; from++) {
			double *row = flow_row(flow, flow->reach, from);
			double arrive = row[via] * discount;

			if (from == via || !arrive)
				continue;
			for (size_t to = 0; to < nr; to++)
				row[to] += arrive * onward[to];
		}
	}
}

/*
 * A loop reaches from a block to the last busy jump back to it. One that starts inside
 * another is an inner loop if it ends there too. Otherwise it is only an arm of a
 * branch, which the compiler put after the loop.
 */
static void flow_find_loops(struct flow *flow)
{
	const u32 none = flow->nr_blocks;
	u32 *ends = xcalloc(none + 1, sizeof(*ends));

	for (u32 n = 0; n < none; n++) {
		size_t target = flow_target(flow, flow_last(flow, n));

		if (flow_count_turns(flow, flow->blocks[n].first) >=
		    FLOW_MIN_TURNS)
			ends[flow->block_of[target]] = n + 1;
		flow->blocks[n].loop = none;
	}
	for (u32 head = 0; head < none; head++) {
		u32 outer = flow->blocks[head].loop;
		u32 loop = outer != none && ends[head] > ends[outer] ? outer :
								       head;

		for (u32 n = head; n < ends[head]; n++)
			flow->blocks[n].loop = loop;
	}
	free(ends);
}

void flow_init(struct flow *flow, const struct insn *insns, size_t nr_insns,
	       const struct window_pair *pairs, size_t nr_pairs, double insn_ns)
{
	double *ticks, leaving;

	*flow = (struct flow){
		.insns = insns,
		.nr_insns = nr_insns,
		.insn_ns = insn_ns,
		.ns = xcalloc(nr_insns, sizeof(*flow->ns)),
		.block_of = xcalloc(nr_insns + 1, sizeof(*flow->block_of)),
	};
	ticks = flow_count_ticks(flow, pairs, nr_pairs, &leaving);
	flow_find_blocks(flow);
	for (size_t n = 0; n < flow->nr_blocks; n++)
		flow_time_block(flow, &flow->blocks[n], ticks);
	free(ticks);
	flow_keep_busiest(flow);
	flow->reach = xcalloc((flow->nr_blocks + 1) * (flow->nr_blocks + 1),
			      sizeof(*flow->reach));
	flow_find_odds(flow);
	flow_time_outside(flow, leaving);
	flow_add_paths(flow);
	flow_find_loops(flow);
}

static double flow_visit(const struct flow *flow, u32 first, u32 end,
			 double times, double *visits)
{
	double ns = 0;

	for (u32 i = first; i < end; i++) {
		visits[i] += times;
		ns += times * flow->ns[i];
	}
	return ns;
}

/* Visit the blocks that lie between two, on paths that count @times in all. */
static double flow_visit_between(const struct flow *flow, size_t from,
				 size_t to, double times, double *visits)
{
	double ns = 0;

	for (size_t n = 0; n <= flow->nr_blocks; n++) {
		const struct flow_block *block = &flow->blocks[n];
		double passes = times * flow_reach(flow, from, n) *
				block->discount * flow_reach(flow, n, to) /
				flow_reach(flow, from, to);

		ns += n < flow->nr_blocks ?
			      flow_visit(flow, block->first, block->end, passes,
					 visits) :
			      passes * flow->outside_ns;
	}
	return ns;
}

static size_t flow_block_of(const struct flow *flow, u32 end)
{
	return window_end_is_inside(end) ? flow->block_of[end] :
					   flow->nr_blocks;
}

/* The instruction at which a window opens is its first. That at its close is not in it. */
double flow_cover(const struct flow *flow, u32 opening, u32 closing,
		  double *visits)
{
	size_t from = flow_block_of(flow, opening);
	size_t to = flow_block_of(flow, closing);
	double around = 1, ns = 0;

	memset(visits, 0, flow->nr_insns * sizeof(*visits));
	if (from == to && from < flow->nr_blocks && opening <= closing) {
		around = flow_reach(flow, from, to) * flow->blocks[to].discount;
		around /= 1 + around;
		ns += flow_visit(flow, opening, closing, 1 - around, visits);
		if (opening == closing)
			visits[closing] += FLOW_STALLED * (1 - around);
	}
	if (from < flow->nr_blocks)
		ns += flow_visit(flow, opening, flow->blocks[from].end, around,
				 visits);
	if (to < flow->nr_blocks)
		ns += flow_visit(flow, flow->blocks[to].first, closing, around,
				 visits);
	return ns + flow_visit_between(flow, from, to, around, visits);
}

double flow_count_turns(const struct flow *flow, u32 end)
{
	size_t block = flow->block_of[end];

	return flow_reach(flow, block, block) * flow->blocks[block].discount;
}

void flow_cover_loops(const struct flow *flow, u32 opening, u32 closing,
		      double *visits)
{
	const u32 ends[] = { opening, closing };
	double ns = 0;

	memset(visits, 0, flow->nr_insns * sizeof(*visits));
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		size_t own = flow->block_of[ends[i]];
		const struct flow_block *block = &flow->blocks[own];
		double again = flow_count_turns(flow, ends[i]);

		again /= 1 + again;
		ns += flow_visit(flow, block->first, block->end, again, visits);
		ns += flow_visit_between(flow, own, own, again, visits);
	}
	for (size_t i = 0; i < flow->nr_insns; i++)
		visits[i] /= ns;
}

void flow_clear(struct flow *flow)
{
	free(flow->ns);
	free(flow->block_of);
	free(flow->blocks);
	free(flow->reach);
}
