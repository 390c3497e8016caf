// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "event/clockid.h"
#include "event/stamp.h"
#include "jit/file.h"
#include "profile/tasks.h"
#include "record/versions.h"
#include "util/alloc.h"
#include "util/monotonic.h"

#define VERSIONS_SHIFT 32
/* What had been mapped was gone before we could look at it. */
#define VERSIONS_LOST UINT32_MAX

/* When so many files are known, all are forgotten. */
#define VERSIONS_FILES_MAX 4096

struct versions_file {
	struct stat first, last; /* as this build was seen */
	const struct watch *watch; /* or NULL */
	u64 writes; /* what that had counted at the last look */
	u32 number;

	bool unseen; /* it has been mapped, but never found */
	u64 first_ns; /* the earliest of those mappings that got @number */
	u32 live_pid, live_number; /* the last that got another */
};

/*
 * What to add to a time on perf's own clock for CLOCK_MONOTONIC_RAW. Neither is
 * slewed, and perf's is slow to read, so the answer serves for a second.
 */
static bool versions_relate_perf_clock(s64 *offset)
{
	static u64 valid_until;
	static s64 known;
	u64 now = monotonic_now();

	if (now >= valid_until) {
		if (stamp_offset(CLOCKID_PERF, CLOCK_MONOTONIC_RAW, &known))
			return false;
		valid_until = now + NSEC_PER_SEC;
	}
	*offset = known;
	return true;
}

u64 versions_wall_time(const struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	int clock = attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC_RAW;
	s64 to_clock = 0, to_wall;

	if (!record->time || record->mmap.build_id.size ||
	    (!attr->use_clockid && !versions_relate_perf_clock(&to_clock)) ||
	    stamp_offset(clock, CLOCK_REALTIME, &to_wall))
		return 0;
	return record->time + to_clock + to_wall;
}

u64 versions_earlier(u64 a_ns, u64 b_ns)
{
	return !a_ns || (b_ns && b_ns < a_ns) ? b_ns : a_ns;
}

/* The path by which versions_stat() finds it, for the caller to free; or NULL. */
static char *versions_locate(struct stat *st, u32 pid, const char *path,
			     u64 ino)
{
	char *found = xasprintf("/proc/%u/root%s", pid, path);
	int err = stat(found, st);

	if (err) {
		free(found);
		found = xstrdup(path);
		err = stat(found, st);
	}
	/* overlayfs may set the high bits. */
	if (!err && (u32)st->st_ino == (u32)ino)
		return found;
	free(found);
	return NULL;
}

bool versions_stat(struct stat *st, u32 pid, const char *path, u64 ino)
{
	char *found = versions_locate(st, pid, path, ino);
	bool exists = found;

	free(found);
	return exists;
}

static u64 versions_ns(const struct timespec *ts)
{
	return ts->tv_sec * NSEC_PER_SEC + ts->tv_nsec;
}

/* A time in the future says nothing: boards without a battery start in 1970. */
static bool versions_is_after(const struct timespec *ts, u64 wall_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return wall_ns && versions_ns(ts) > wall_ns &&
	       versions_ns(ts) <= versions_ns(&now);
}

bool versions_written_after(const struct stat *st, u64 wall_ns, bool in_place)
{
	return versions_is_after(&st->st_mtim, wall_ns) ||
	       (in_place && versions_is_after(&st->st_ctim, wall_ns));
}

bool versions_differ(const struct stat *old, const struct stat *st,
		     bool in_place)
{
	if (st->st_size != old->st_size ||
	    versions_ns(&st->st_mtim) != versions_ns(&old->st_mtim))
		return true;
	/* A change to any of these explains a new time of the inode. */
	return in_place && st->st_mode == old->st_mode &&
	       st->st_nlink == old->st_nlink && st->st_uid == old->st_uid &&
	       st->st_gid == old->st_gid &&
	       versions_ns(&st->st_ctim) != versions_ns(&old->st_ctim);
}

/* A file that comes back may have changed, so it must not get its old number. */
static void versions_forget(struct versions *versions)
{
	versions_free(versions);
	versions->first = ++versions->last;
}

static bool versions_was_written(const struct versions_file *file)
{
	return file->watch && file->watch->writes != file->writes;
}

/* Note that @st is what @file, found at @path, holds now. */
static void versions_look(struct versions *versions, struct versions_file *file,
			  const struct stat *st, const char *path)
{
	if (file->unseen) {
		file->unseen = false;
		file->first = *st;
		if (versions_written_after(st, file->first_ns, true))
			file->number = ++versions->last;
	} else if (versions_was_written(file) ||
		   (file->watch && file->watch->ended) ||
		   versions_differ(&file->last, st, true)) {
		file->first = *st;
		file->number = ++versions->last;
	}
	file->last = *st;
	if (!file->watch || file->watch->ended)
		file->watch = watches_add(&versions->watches, path);
	file->writes = file->watch ? file->watch->writes : 0;
}

/*
 * Whether @mmap, whose file we cannot find, is of the build that we last saw. Without
 * a generation, it could also be of a new file that got the inode of a deleted one.
 */
static bool versions_is_unchanged(const struct versions_file *file,
				  const struct perfdata_mmap *mmap)
{
	return file->watch && !versions_was_written(file) &&
	       (mmap->ino_generation || !file->watch->ended);
}

/* A zombie has too, as /proc no longer leads to its files. */
static bool versions_has_ended(u32 pid)
{
	char *root = xasprintf("/proc/%u/root", pid);
	bool ended = access(root, F_OK) && errno == ENOENT;

	free(root);
	return ended;
}

/*
 * The number for a mapping of we know not which build. While the process lives, that
 * may still be found through /proc, and its names must then serve no other mapping.
 */
static u32 versions_doubt(struct versions *versions, u32 pid)
{
	return versions_has_ended(pid) ? VERSIONS_LOST : ++versions->last;
}

/*
 * The number for a mapping of a file that was never found. Each CPU's records come
 * together, so the answer must not depend on which mapping we hear of first.
 *
 * Ended processes, as in a container, share a number. They get names once the file is
 * found, and its times then show whether they may. A process that lives leads to a
 * deleted file, whose times prove nothing, so it gets a number of its own. It needs none
 * if it was running when we began, or if its path says "deleted", which sets it apart.
 */
static u32 versions_of_unseen(struct versions *versions,
			      struct versions_file *file,
			      const struct perfdata_record *record, u64 wall_ns)
{
	const struct perfdata_mmap *mmap = &record->mmap;

	if (!record->time || strstr(mmap->filename, " (deleted)") ||
	    versions_has_ended(mmap->pid)) {
		file->first_ns = versions_earlier(file->first_ns, wall_ns);
		return file->number;
	}
	if (!file->live_number || file->live_pid != mmap->pid) {
		file->live_pid = mmap->pid;
		file->live_number = ++versions->last;
	}
	return file->live_number;
}

static u32 versions_find(struct versions *versions,
			 const struct perfdata_record *record)
{
	const struct perfdata_mmap *mmap = &record->mmap;
	u64 key = hash_mix(hash_mix(hash_mix(mmap->maj, mmap->min), mmap->ino),
			   mmap->ino_generation);
	u64 wall_ns = versions_wall_time(record);
	struct versions_file *file;
	struct stat st;
	char *path = versions_locate(&st, mmap->pid, mmap->filename, mmap->ino);

	if (versions->files.nr >= VERSIONS_FILES_MAX ||
	    versions->watches.by_id.nr >= VERSIONS_FILES_MAX)
		versions_forget(versions);
	file = hashmap_get(&versions->files, key);
	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->number = versions->first;
		file->unseen = true;
		hashmap_add(&versions->files, key, file);
	}

	/* In this order, we have heard of all writes to a file that was not found. */
	watches_update(&versions->watches);
	if (path) {
		versions_look(versions, file, &st, path);
		free(path);
	} else if (file->unseen) {
		return versions_of_unseen(versions, file, record, wall_ns);
	} else if (!versions_is_unchanged(file, mmap)) {
		return versions_doubt(versions, mmap->pid);
	}
	return versions_written_after(&file->first, wall_ns, true) ?
		       versions_doubt(versions, mmap->pid) :
		       file->number;
}

void versions_mark(struct versions *versions, struct perfdata_record *record)
{
	struct perfdata_mmap *mmap = &record->mmap;

	if (tasks_is_user_code(record) && !mmap->build_id.size && mmap->ino &&
	    !jit_file_is_dump(mmap->filename) &&
	    !(mmap->ino_generation >> VERSIONS_SHIFT))
		mmap->ino_generation |= (u64)versions_find(versions, record)
					<< VERSIONS_SHIFT;
}

void versions_free(struct versions *versions)
{
	hashmap_for_each(&versions->files, slot)
		free(hashmap_ptr(slot));
	hashmap_clear(&versions->files);
	watches_clear(&versions->watches);
}
