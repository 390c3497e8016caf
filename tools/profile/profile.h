/* SPDX-License-Identifier: GPL-2.0-only */
/* A flat profile: for each event, its samples summed into rows by weight. */
#ifndef SOFTPMI_PROFILE_PROFILE_H
#define SOFTPMI_PROFILE_PROFILE_H

#include "profile/counter.h"
#include "profile/replay.h"
#include "profile/tally.h"
#include "profile/timeline.h"

/* What tells rows apart. */
enum profile_field {
	PROFILE_COMM,
	PROFILE_DSO,
	PROFILE_SYMBOL,
	PROFILE_PID,
	PROFILE_TID,
	PROFILE_CPU,
	PROFILE_NR_FIELDS,
};

extern const char *const profile_field_names[PROFILE_NR_FIELDS];

struct profile_sort {
	enum profile_field fields[PROFILE_NR_FIELDS];
	size_t nr;
};

/* Fields that are not sorted by are zero. The strings are the replay's. */
struct profile_key {
	const char *comm, *dso, *symbol;
	u32 pid, tid, cpu;
};

struct profile_row {
	struct profile_key key;
	const char *dso_name;
	struct tally tally;
};

struct profile_event {
	const struct perfdata_event *event;
	struct tally tally;
	struct profile_row **rows; /* heaviest first */
	size_t nr_rows, cap_rows;
	u64 idle; /* the weight of a shared counter's idle CPUs */
	u64 throttled;
	struct counter_ratio ratio;
	struct counter_doubt doubt;

	struct hashmap index; /* of @rows, by key */
	double windowless; /* weight */
	double window_sum; /* of each sample's weight times its window, in ns */
	bool bursts;
};

/* Starts zeroed, but for the first group of members. */
struct profile {
	struct profile_sort sort;
	struct timeline *timeline; /* to fill in as well, or NULL */

	struct profile_event *events; /* by the event's index */
	size_t nr_events, cap_events;
	u64 lost;
	bool partial; /* a filter left samples out */
	bool damaged;
};

struct profile_ratio {
	double value; /* NAN if the denominator is 0 */
	u64 samples; /* of the side that has fewer */
};

/* A list such as "comm,dso,symbol". Returns 0 or -EINVAL, silently. */
int profile_parse_sort(struct profile_sort *sort, const char *str);

/* A field is either text or a number; the text of a number is NULL. */
const char *profile_key_text(const struct profile_key *key,
			     enum profile_field field);
s32 profile_key_number(const struct profile_key *key, enum profile_field field);

/* Read @replay to its end; it must outlive @profile. 0 or a negative errno. */
int profile_build(struct profile *profile, struct replay *replay);

/* @row's share, with an interval for sampling error and the window's blur. */
struct share profile_share(const struct profile_event *event,
			   const struct profile_row *row);

/* @event's ratio for @row, or for all rows if that is NULL. */
struct profile_ratio profile_ratio(const struct profile *profile,
				   const struct profile_event *event,
				   const struct profile_row *row);

/* Whether @event is one that the user asked for, and not a helper. */
static inline bool profile_shows(const struct profile_event *event)
{
	return !(event->event->info.flags & PERFDATA_EVENT_SIDEBAND);
}

void profile_clear(struct profile *profile);

#endif /* SOFTPMI_PROFILE_PROFILE_H */
