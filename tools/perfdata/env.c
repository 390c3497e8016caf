// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "perfdata/env.h"
#include "util/alloc.h"

#define ENV_PMU_DIR "/sys/bus/event_source/devices"

static char *env_cpu_desc(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], name[256];
	bool found = false;

	if (!file)
		return NULL;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, "model name : %255[^\n]", name) == 1;
	fclose(file);
	return found ? xstrdup(name) : NULL;
}

static void env_probe_pmus(struct perfdata_env *env)
{
	DIR *dir = opendir(ENV_PMU_DIR);
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		char *path = xasprintf(ENV_PMU_DIR "/%s/type", entry->d_name);
		FILE *file = fopen(path, "re");
		u32 type;

		free(path);
		if (!file)
			continue;
		if (fscanf(file, "%u", &type) == 1)
			perfdata_env_add_pmu(env, type, entry->d_name);
		fclose(file);
	}
	closedir(dir);
}

void perfdata_env_probe(struct perfdata_env *env, const char *const *argv)
{
	struct utsname uts;

	if (!uname(&uts)) {
		env->hostname = xstrdup(uts.nodename);
		env->os_release = xstrdup(uts.release);
		env->arch = xstrdup(uts.machine);
	}
	env->cpu_desc = env_cpu_desc();
	env->nr_cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	env->nr_cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	for (env->argc = 0; argv && argv[env->argc];)
		env->argc++;
	env->argv = xcalloc(env->argc, sizeof(*env->argv));
	for (size_t i = 0; i < env->argc; i++)
		env->argv[i] = xstrdup(argv[i]);
	env_probe_pmus(env);
}

static u64 env_ns(const struct timespec *ts)
{
	return ts->tv_sec * NSEC_PER_SEC + ts->tv_nsec;
}

/* Of a few tries, keep the one that was interrupted least. */
void perfdata_env_set_clock(struct perfdata_env *env, s32 clockid)
{
	struct timespec before, wall, after, resolution;
	u64 best = UINT64_MAX;

	if (clock_getres(clockid, &resolution))
		return;
	for (int i = 0; i < 5; i++) {
		u64 gap;

		clock_gettime(clockid, &before);
		clock_gettime(CLOCK_REALTIME, &wall);
		clock_gettime(clockid, &after);
		gap = env_ns(&after) - env_ns(&before);
		if (gap >= best)
			continue;
		best = gap;
		env->clock = (struct perfdata_clock){
			.valid = true,
			.clockid = clockid,
			.resolution_ns = env_ns(&resolution),
			.clock_ns = env_ns(&before) + gap / 2,
			.wall_ns = env_ns(&wall),
		};
	}
	if (clockid == CLOCK_REALTIME)
		env->clock.clock_ns = env->clock.wall_ns;
}

void perfdata_env_add_pmu(struct perfdata_env *env, u32 type, const char *name)
{
	env->pmus = xgrow(env->pmus, &env->cap_pmus, env->nr_pmus + 1,
			  sizeof(*env->pmus));
	env->pmus[env->nr_pmus++] =
		(struct perfdata_pmu){ type, xstrdup(name) };
}

void perfdata_env_add_binary(struct perfdata_env *env, const char *path,
			     const struct perfdata_build_id *build_id,
			     u16 cpumode)
{
	env->binaries = xgrow(env->binaries, &env->cap_binaries,
			      env->nr_binaries + 1, sizeof(*env->binaries));
	env->binaries[env->nr_binaries++] =
		(struct perfdata_binary){ xstrdup(path), *build_id, cpumode };
}

void perfdata_env_free(struct perfdata_env *env)
{
	free(env->hostname);
	free(env->os_release);
	free(env->version);
	free(env->arch);
	free(env->cpu_desc);
	for (size_t i = 0; i < env->argc; i++)
		free(env->argv[i]);
	free(env->argv);
	for (size_t i = 0; i < env->nr_pmus; i++)
		free(env->pmus[i].name);
	free(env->pmus);
	for (size_t i = 0; i < env->nr_binaries; i++)
		free(env->binaries[i].path);
	free(env->binaries);
	*env = (struct perfdata_env){};
}
