/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the stress programs share. Their choices follow from STRESS_SEED, and a
 * timed case lasts STRESS_SECONDS. Most of the judging is the debug kernel's.
 */
#ifndef SELFTESTS_STRESS_STRESS_H
#define SELFTESTS_STRESS_STRESS_H

#include <errno.h>

#include "kmod/counter.h"

/* Whether the run is long enough to do each thing as often as is promised. */
bool stress_is_long(void);

/* Call first: prints the seed, and lifts the limit on open files. */
void stress_init(void);

u64 stress_random(void);
u32 stress_below(u32 limit);
#define stress_one_in(n) (!stress_below(n))
#define stress_pick(array) ((array)[stress_below(ARRAY_SIZE(array))])

int stress_cpus(void);
/* Move to @cpu, or with -1 to any. False if it is offline. */
bool stress_move(int cpu);

/* A valid event, mostly one that samples, of any source and any kind. */
struct perf_event_attr stress_attr(void);

/*
 * Open a valid event. Returns -1 where the other jobs explain a refusal, and
 * ends the case where they do not.
 */
int stress_open(const struct perf_event_attr *attr, int pid, int cpu,
		int group);

/* One of the ioctls of any event, with a valid argument. */
void stress_control(int fd, int other_fd);

/* Work for about @ns of CPU time, raising the oracle's word. */
void stress_work(u64 ns);

/* Unload, waiting while the module is in use. Returns 0 or a negative errno. */
int stress_unload(const char *module);

/* Whether the module, as it is now, gives samples. */
bool stress_module_samples(void);

struct stress_job {
	const char *name;
	/* One turn. False if it achieved nothing. */
	bool (*turn)(void);
	/* The case goes on until so many turns have achieved something. */
	unsigned int least;
};

/* Run each job in a process, over and over. True if all ended well. */
bool stress_run(const struct stress_job *jobs, size_t nr);

/* Jobs that several programs run beside their own. */
bool stress_turn_events(void);
bool stress_turn_hotplug(void);
void stress_all_online(void);

#endif /* SELFTESTS_STRESS_STRESS_H */
