// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample's factor is enabled / running of its stretch, and of its CPU if it tells
 * that. Two things cannot be put right so, and are left to the ranges: a stretch with
 * next to no counter, and CPUs that differ while the samples do not tell theirs.
 */
#include <math.h>
#include <stdlib.h>

#include "profile/frames.h"
#include "profile/scaling.h"
#include "util/alloc.h"
#include "util/hashmap.h"

/* A few samples must not stand for much: no factor is over this times the mean. */
#define SCALING_MAX_FACTOR 4
/* Less time on a CPU holds too few turns to have a factor of its own. */
#define SCALING_MIN_NS (50 * NSEC_PER_MSEC)

struct scaling_cell {
	struct perfdata_turns turns;
	double factor;
};

static int scaling_compare(const void *left, const void *right)
{
	const struct perfdata_turns *a = left, *b = right;

	if (a->to != b->to)
		return a->to < b->to ? -1 : 1;
	/* A stretch without samples ends where the one before it did. */
	if (a->from != b->from)
		return a->from < b->from ? -1 : 1;
	return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

static double scaling_divide(double enabled, double running, double most)
{
	return fmax(enabled < most * running ? enabled / running : most, 1);
}

/* Give factors to the @nr cells of one stretch. */
static void scaling_weigh(struct scaling_cell *cells, size_t nr, bool by_cpu,
			  double most)
{
	double enabled = 0, running = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct perfdata_turns *turns = &cells[i].turns;

		if (by_cpu && turns->enabled_ns >= SCALING_MIN_NS) {
			cells[i].factor = scaling_divide(
				turns->enabled_ns, turns->running_ns, most);
		} else {
			enabled += turns->enabled_ns;
			running += turns->running_ns;
		}
	}
	for (size_t i = 0; i < nr; i++)
		if (!cells[i].factor)
			cells[i].factor =
				scaling_divide(enabled, running, most);
}

/* Chance favours now one CPU and now another, so each one's errors are summed first. */
static void scaling_find_errors(struct scaling *scaling, double enabled)
{
	struct hashmap cpus = {};
	double missing = 0, astray = 0;

	for (size_t i = 0; i < scaling->nr; i++) {
		const struct scaling_cell *cell = &scaling->cells[i];
		double *lack = hashmap_get(&cpus, cell->turns.cpu);

		if (!lack) {
			lack = xcalloc(1, sizeof(*lack));
			hashmap_add(&cpus, cell->turns.cpu, lack);
		}
		*lack += cell->turns.enabled_ns -
			 cell->turns.running_ns * cell->factor;
	}
	hashmap_for_each(&cpus, slot) {
		double *lack = hashmap_ptr(slot);

		missing += *lack;
		astray += fmax(*lack, 0);
		free(lack);
	}
	hashmap_clear(&cpus);
	scaling->astray = fmin(astray / enabled, 1);
	scaling->rest = missing > 0 && missing < enabled ?
				enabled / (enabled - missing) :
				1;
}

void scaling_init(struct scaling *scaling, const struct perfdata_event *event)
{
	const double running = perfdata_info_running(&event->info) ?: 1;
	const size_t nr = event->nr_turns;
	struct scaling_cell *cells;

	*scaling = (struct scaling){ .rest = 1 / running };
	if (running == 1 || !nr)
		return;
	cells = xcalloc(nr, sizeof(*cells));
	for (size_t i = 0; i < nr; i++)
		cells[i].turns = event->turns[i];
	qsort(cells, nr, sizeof(*cells), scaling_compare);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		u64 enabled_ns = 0;

		while (end < nr &&
		       cells[end].turns.to == cells[first].turns.to &&
		       cells[end].turns.from == cells[first].turns.from)
			enabled_ns += cells[end++].turns.enabled_ns;
		if (enabled_ns >= SCALING_MIN_NS)
			scaling->long_until = cells[first].turns.to;
		scaling_weigh(cells + first, end - first,
			      event->attr.sample_type & PERF_SAMPLE_CPU,
			      SCALING_MAX_FACTOR / running);
	}
	scaling->cells = cells;
	scaling->nr = nr;
	scaling_find_errors(scaling, event->info.enabled_ns);
}

/* The first cell that does not come before @key. */
static size_t scaling_search(const struct scaling *scaling,
			     const struct perfdata_turns *key)
{
	size_t low = 0, high = scaling->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (scaling_compare(&scaling->cells[middle], key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * The time whose factor @sample takes. An [unsampled] one is dated at its task's end,
 * but holds events from before. The recording's last moments are too short to tell
 * the factor of those, so it takes that of the stretch before them.
 */
static u64 scaling_date(const struct scaling *scaling,
			const struct perfdata_record *sample)
{
	const u64 until = scaling->long_until;

	if (sample->sample.ip == FRAME_UNSAMPLED && until &&
	    sample->time > until && sample->time - until < SCALING_MIN_NS)
		return until;
	return sample->time;
}

double scaling_factor(const struct scaling *scaling,
		      const struct perfdata_record *sample)
{
	struct perfdata_turns key = { .to = scaling_date(scaling, sample) };
	size_t first = scaling_search(scaling, &key), own;

	if (first == scaling->nr || key.to <= scaling->cells[first].turns.from)
		return 1;
	key = scaling->cells[first].turns;
	key.cpu = sample->cpu;
	own = scaling_search(scaling, &key);
	if (own == scaling->nr || scaling_compare(&scaling->cells[own], &key))
		own = first;
	return scaling->cells[own].factor;
}

void scaling_clear(struct scaling *scaling)
{
	free(scaling->cells);
}
