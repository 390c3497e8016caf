/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's records do not tell apart the builds that one file has held, unless
 * those have build ids. So we number them, in the upper half of the inode's
 * generation, which the kernel leaves 0. Each is then a binary of its own.
 */
#ifndef SOFTPMI_RECORD_VERSIONS_H
#define SOFTPMI_RECORD_VERSIONS_H

#include <sys/stat.h>

#include "perfdata/record.h"
#include "record/watch.h"

/* Starts zeroed. */
struct versions {
	struct hashmap files;
	struct watches watches;
	u32 first; /* the number of a file that we do not know */
	u32 last; /* the highest number that any file has had */
};

/* If @record maps code without a build id, put the number of the build into it. */
void versions_mark(struct versions *versions, struct perfdata_record *record);

/*
 * The time of an MMAP record by the wall clock. 0 if that cannot be told, or if a
 * build id makes it needless.
 */
u64 versions_wall_time(const struct perfdata_record *record);

/* The earlier of two such times, or the one that can be told. */
u64 versions_earlier(u64 a_ns, u64 b_ns);

/* stat() for the file with inode @ino that process @pid, or we, have at @path. */
bool versions_stat(struct stat *st, u32 pid, const char *path, u64 ino);

/*
 * Whether a file was written after @wall_ns, or between two looks at it. "cp -p" sets
 * the time of modification back, but cannot do so with the inode's. That also moves
 * when a file is renamed or deleted, so it counts only if @in_place.
 */
bool versions_written_after(const struct stat *st, u64 wall_ns, bool in_place);
bool versions_differ(const struct stat *old, const struct stat *st,
		     bool in_place);

void versions_free(struct versions *versions);

#endif /* SOFTPMI_RECORD_VERSIONS_H */
