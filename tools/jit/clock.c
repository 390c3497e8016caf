// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fcntl.h>
#include <linux/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "event/clockid.h"
#include "event/stamp.h"
#include "jit/clock.h"

/* For start times in clock ticks, coarse clocks and errors in the offsets. */
#define JIT_CLOCK_SLACK (20 * NSEC_PER_MSEC)
/* NTP changes a clock's rate by less than one part in this many. */
#define JIT_CLOCK_DRIFT 1000
/* A runtime makes the file, stamps the header and maps it within this time. */
#define JIT_CLOCK_NEAR NSEC_PER_SEC
/* A clock is taken over the likeliest if it puts those this many times closer. */
#define JIT_CLOCK_CLOSER 4
/* Clocks that agree can seem this far apart, as each offset is measured. */
#define JIT_CLOCK_NOISE (10 * NSEC_PER_USEC)
/* A header that is longer than this before the first function has another clock. */
#define JIT_CLOCK_START (60 * NSEC_PER_SEC)

struct jit_stamps {
	u64 first, last;
	size_t nr_zero;
};

int jit_clock_of_samples(const struct perfdata_events *events)
{
	const struct perf_event_attr *attr = &events->event[0]->attr;

	return attr->use_clockid ? attr->clockid : CLOCKID_PERF;
}

/* All are given for the moment @wall, however long it takes to relate them. */
static bool jit_clock_add(struct jit_clocks *clocks, int clock,
			  const struct timespec *wall)
{
	s64 offset;

	if (clocks->nr == JIT_CLOCKS_MAX ||
	    stamp_offset(CLOCK_REALTIME, clock, &offset))
		return false;
	clocks->clocks[clocks->nr++] = (struct jit_clock){
		.clock = clock,
		.now = wall->tv_sec * NSEC_PER_SEC + wall->tv_nsec + offset,
	};
	return true;
}

void jit_clock_read_all(struct jit_clocks *clocks, int sample_clock, u64 age)
{
	struct timespec wall;
	int clock;

	clock_gettime(CLOCK_REALTIME, &wall);
	*clocks = (struct jit_clocks){ .max_age = age + age / JIT_CLOCK_DRIFT };
	if (!jit_clock_add(clocks, sample_clock, &wall)) {
		clocks->clocks[clocks->nr++].clock = sample_clock;
		clocks->unreadable = true;
	}
	/* The usual one first, since clocks that agree cannot be told apart. */
	jit_clock_add(clocks, CLOCK_MONOTONIC, &wall);
	for (size_t i = 0; clockid_get_nth(i, &clock); i++)
		if (clock != sample_clock && clock != CLOCK_MONOTONIC &&
		    clock != CLOCKID_PERF)
			jit_clock_add(clocks, clock, &wall);
}

u64 jit_clock_of_birth(const struct jit_clocks *clocks, int fd)
{
	struct statx file;

	if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_BTIME, &file) ||
	    !(file.stx_mask & STATX_BTIME) || clocks->unreadable)
		return 0;
	for (size_t i = 0; i < clocks->nr; i++)
		if (clocks->clocks[i].clock == CLOCK_REALTIME)
			return file.stx_btime.tv_sec * NSEC_PER_SEC +
			       file.stx_btime.tv_nsec - clocks->clocks[i].now +
			       clocks->clocks[0].now;
	return 0;
}

static struct jit_stamps jit_clock_stamps(const struct perfdata_symtab *symtab)
{
	struct jit_stamps stamps = { .first = UINT64_MAX };

	for (size_t i = 0; i < symtab->nr_symbols; i++) {
		u64 time = symtab->symbols[i].time;

		stamps.nr_zero += !time;
		if (time && time < stamps.first)
			stamps.first = time;
		if (time > stamps.last)
			stamps.last = time;
	}
	return stamps;
}

/* Whether all stamps fall in the life of the process, once @shift is added. */
static bool jit_clock_fits(const struct jit_clocks *clocks,
			   const struct jit_stamps *stamps, u64 shift)
{
	u64 now = clocks->clocks[0].now - shift;

	return stamps->last <= now + JIT_CLOCK_SLACK &&
	       (stamps->first >= now ||
		now - stamps->first <= clocks->max_age + JIT_CLOCK_SLACK);
}

/* What takes a time on clock @i to the samples' clock. */
static u64 jit_clock_shift(const struct jit_clocks *clocks, size_t i)
{
	return clocks->clocks[0].now - clocks->clocks[i].now;
}

/* How far, on clock @i, the header's stamp is from the mapping of the file. */
static u64 jit_clock_distance(const struct jit_clocks *clocks, size_t i,
			      u64 stamp)
{
	u64 mapped = clocks->mapped - jit_clock_shift(clocks, i);

	return mapped > stamp ? mapped - stamp : stamp - mapped;
}

/*
 * The index of the clock that made the stamps, or -1. Clocks that are close all fit,
 * but the header may tell them apart. If it misleads, the error is no more than a few
 * times what the runtime took between stamping the header and mapping the file.
 */
static int jit_clock_identify(const struct jit_clocks *clocks,
			      const struct jit_stamps *stamps, u64 header_time)
{
	int first = -1, monotonic = -1, nearest = -1;
	u64 least = JIT_CLOCK_NEAR;

	for (size_t i = 0; i < clocks->nr; i++) {
		u64 distance = jit_clock_distance(clocks, i, header_time);

		if (!jit_clock_fits(clocks, stamps, jit_clock_shift(clocks, i)))
			continue;
		if (first < 0)
			first = i;
		if (clocks->clocks[i].clock == CLOCK_MONOTONIC)
			monotonic = i;
		if (distance < least) {
			least = distance;
			nearest = i;
		}
	}
	if (!clocks->mapped)
		return first;
	/* Some runtimes give the header the time of day. Their code has this clock. */
	if (nearest < 0)
		return monotonic < 0 ? first : monotonic;
	return least * JIT_CLOCK_CLOSER + JIT_CLOCK_NOISE <
			       jit_clock_distance(clocks, first, header_time) ?
		       nearest :
		       first;
}

/* Whether the header and the mapping relate a clock that is none of ours. */
static bool jit_clock_header_will_do(const struct jit_clocks *clocks,
				     const struct jit_stamps *stamps,
				     u64 header_time)
{
	return clocks->mapped && header_time &&
	       stamps->first - header_time < JIT_CLOCK_START &&
	       jit_clock_fits(clocks, stamps, clocks->mapped - header_time);
}

static void jit_clock_complain(struct perfdata_symtab *symtab,
			       const struct jit_clocks *clocks,
			       const char *theirs, const char *result)
{
	perfdata_symtab_add_problem(
		symtab,
		"its code is stamped with %s and the samples with clock %s, so %s",
		theirs, clockid_get_name(clocks->clocks[0].clock) ?: "unknown",
		result);
}

void jit_clock_check(struct perfdata_symtab *symtab,
		     const struct jit_dump_header *header,
		     const struct jit_clocks *clocks)
{
	struct jit_stamps stamps = jit_clock_stamps(symtab);
	int i = jit_clock_identify(clocks, &stamps, header->time);
	const char *theirs = clocks->unreadable ?
				     "what is probably clock monotonic" :
				     "an unknown clock";

	if (!symtab->nr_symbols)
		return;
	if (header->arch_time) {
		theirs = "the CPU's counter";
	} else if (stamps.nr_zero == symtab->nr_symbols) {
		theirs = "zero";
	} else if (i >= 0 && !clocks->unreadable) {
		symtab->shift = jit_clock_shift(clocks, i);
		return;
	} else if (jit_clock_header_will_do(clocks, &stamps, header->time)) {
		symtab->shift = clocks->mapped - header->time;
		jit_clock_complain(symtab, clocks, theirs,
				   "its times are estimated from its header");
		return;
	}
	symtab->flags |= PERFDATA_SYMTAB_UNTIMED;
	jit_clock_complain(symtab, clocks, theirs, "names go by address alone");
}
