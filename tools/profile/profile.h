/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile: for each event, its samples summed into rows by weight. */
#ifndef SOFTPMI_PROFILE_PROFILE_H
#define SOFTPMI_PROFILE_PROFILE_H

#include "profile/calltree.h"
#include "profile/counter.h"
#include "profile/replay.h"
#include "profile/tally.h"
#include "profile/timeline.h"

/* What tells rows apart. */
enum profile_field {
	PROFILE_COMM,
	PROFILE_DSO,
	PROFILE_SYMBOL,
	PROFILE_SRCLINE,
	PROFILE_PID, /* the first that is a number */
	PROFILE_TID,
	PROFILE_CPU,
	PROFILE_NR_FIELDS,
};

extern const char *const profile_field_names[PROFILE_NR_FIELDS];

struct profile_sort {
	enum profile_field fields[PROFILE_NR_FIELDS];
	size_t nr;
};

/* Which frames of a sample give it a row. It counts once in each such row. */
enum profile_view {
	PROFILE_SELF, /* the innermost */
	PROFILE_CHILDREN, /* all */
	PROFILE_CALLERS, /* those that call one function */
	PROFILE_CALLEES, /* those that it calls */
};

/* Fields that are not sorted by are zero. The strings are the replay's. */
struct profile_key {
	const char *comm, *dso, *symbol, *srcline;
	u32 pid, tid, cpu;
};

struct profile_row {
	struct profile_key key;
	const char *dso_name;
	struct tally tally;
	struct tally self; /* with PROFILE_CHILDREN: as the innermost frame */
	u64 last; /* the number of the last sample that it counted */
};

struct profile_event {
	const struct perfdata_event *event;
	bool hidden; /* a helper, or not the one that was asked for */
	bool chained; /* some sample was seen to have a caller */
	struct tally tally; /* of the samples that are in a row */
	double whole; /* the weight of all samples */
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
	enum profile_view view;
	const char *function; /* whose callers or callees */
	const char *event; /* the only one to show, or NULL */
	bool inlined; /* inlined functions are frames */
	struct timeline *timeline; /* to fill in as well, or NULL */
	struct calltree *tree; /* likewise, with the events that are shown */

	const struct perfdata_env *env;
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

u64 profile_hash(const struct profile_key *key);
int profile_compare_keys(const struct profile_key *a,
			 const struct profile_key *b);

/* In a table of rows under the hashes of their keys. */
struct profile_row *profile_find_row(const struct hashmap *index,
				     const struct profile_key *key);

/* Whether what @profile is asked for takes DWARF. */
bool profile_needs_lines(const struct profile *profile);

/* Read @replay to its end; it must outlive @profile. 0 or a negative errno. */
int profile_build(struct profile *profile, struct replay *replay);

const struct profile_event *profile_find_event(const struct profile *profile,
					       const char *name);

/* A row's share, with an interval for sampling error and the window's blur. */
struct share profile_share(const struct profile_event *event,
			   const struct tally *tally);

/* @event's ratio for @row, or for all rows if that is NULL. */
struct profile_ratio profile_ratio(const struct profile *profile,
				   const struct profile_event *event,
				   const struct profile_row *row);

/* The first event from @index on that is not hidden, or NULL. */
const struct profile_event *profile_next_shown(const struct profile *profile,
					       size_t index);

#define profile_for_each_shown(profile, each)        \
	for (const struct profile_event *each =      \
		     profile_next_shown(profile, 0); \
	     each;                                   \
	     each = profile_next_shown(profile, each - (profile)->events + 1))

void profile_clear(struct profile *profile);

#endif /* SOFTPMI_PROFILE_PROFILE_H */
