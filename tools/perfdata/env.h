/* SPDX-License-Identifier: GPL-2.0-only */
/* Where and when a recording was made: what perf's feature sections say. */
#ifndef SOFTPMI_PERFDATA_ENV_H
#define SOFTPMI_PERFDATA_ENV_H

#include "perfdata/record.h"

/* A binary that was sampled. The kernel is "[kernel.kallsyms]". */
struct perfdata_binary {
	char *path;
	struct perfdata_build_id build_id;
	u16 cpumode; /* PERF_RECORD_MISC_USER, _KERNEL, ... */
};

/* The samples' clock, and one moment on both it and CLOCK_REALTIME. */
struct perfdata_clock {
	bool valid; /* never for perf's own clock, which has no clockid */
	s32 clockid;
	u64 resolution_ns;
	u64 clock_ns, wall_ns;
};

struct perfdata_pmu {
	u32 type;
	char *name;
};

/* Starts zeroed, and owns its strings. What is not known stays zero. */
struct perfdata_env {
	char *hostname, *os_release, *version, *arch, *cpu_desc;
	u32 nr_cpus_available, nr_cpus_online;
	char **argv;
	size_t argc;
	struct perfdata_clock clock;
	/* The same for perf's own clock, if the recorder could read it. */
	struct perfdata_clock perf_clock;
	struct perfdata_pmu *pmus;
	size_t nr_pmus, cap_pmus;
	struct perfdata_binary *binaries;
	size_t nr_binaries, cap_binaries;
};

/* Describe this machine and a command line, which ends in NULL. */
void perfdata_env_probe(struct perfdata_env *env, const char *const *argv);

/* Fill in env->clock by reading @clockid and the wall clock now. */
void perfdata_env_set_clock(struct perfdata_env *env, s32 clockid);

void perfdata_env_add_pmu(struct perfdata_env *env, u32 type, const char *name);
void perfdata_env_add_binary(struct perfdata_env *env, const char *path,
			     const struct perfdata_build_id *build_id,
			     u16 cpumode);
void perfdata_env_free(struct perfdata_env *env);

#endif /* SOFTPMI_PERFDATA_ENV_H */
