// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <string.h>
#include <unistd.h>

#include "event/pmu.h"
#include "event/tracepoint.h"
#include "util/sysfile.h"

struct tracepoint_search {
	char dir[PATH_MAX];
	const char *names;
	tracepoint_fn *fn;
	void *arg;
	bool found;
};

static int tracepoint_try_dir(char *dir, const char *place)
{
	snprintf(dir, PATH_MAX, "%s/kernel/%s/events", pmu_get_sysfs(), place);
	return access(dir, R_OK | X_OK) ? -errno : 0;
}

static int tracepoint_find_dir(char *dir, struct problem *problem)
{
	int err = tracepoint_try_dir(dir, "tracing");

	if (err && !tracepoint_try_dir(dir, "debug/tracing"))
		return 0;
	/* Small systems leave it to the first user to mount, as perf does. */
	if (err == -ENOENT && !strcmp(pmu_get_sysfs(), "/sys") &&
	    !mount("nodev", "/sys/kernel/tracing", "tracefs", 0, NULL))
		err = tracepoint_try_dir(dir, "tracing");
	if (!err)
		return 0;
	if (err == -EACCES) {
		problem_set(
			problem, 0,
			"no permission to look up tracepoints in /sys/kernel/tracing");
		return problem_hint(problem, err, "run as root");
	}
	problem_set(problem, 0, "cannot look up tracepoints without tracefs");
	return problem_hint(
		problem, -ENODEV,
		"as root, run 'mount -t tracefs nodev /sys/kernel/tracing'; the kernel needs CONFIG_EVENT_TRACING");
}

static int tracepoint_search_system(struct tracepoint_search *search,
				    const char *system)
{
	char **names = sysfile_list("%s/%s", search->dir, system);
	int err = 0;
	s64 id;

	for (char **name = names; *name && !err; name++) {
		if (fnmatch(search->names, *name, 0) ||
		    sysfile_read_number(&id, "%s/%s/%s/id", search->dir, system,
					*name))
			continue;
		search->found = true;
		err = search->fn(search->arg, system, *name, id);
	}
	sysfile_free_list(names);
	return err;
}

int tracepoint_for_each(const char *systems, const char *names,
			tracepoint_fn *fn, void *arg, struct problem *problem)
{
	struct tracepoint_search search = { .names = names,
					    .fn = fn,
					    .arg = arg };
	int err = tracepoint_find_dir(search.dir, problem);
	char **all;

	if (err)
		return err;
	all = sysfile_list("%s", search.dir);
	for (char **system = all; *system && !err; system++)
		if (!fnmatch(systems, *system, 0))
			err = tracepoint_search_system(&search, *system);
	sysfile_free_list(all);
	if (err || search.found)
		return err;
	problem_set(problem, 0, "unknown tracepoint '%s:%s'", systems, names);
	return problem_hint(problem, -EINVAL,
			    "'softpmi list tracepoint' shows this machine's");
}
