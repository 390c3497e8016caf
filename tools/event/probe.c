// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "event/probe.h"
#include "util/sysfile.h"

int probe_open(const struct probe *probe, const struct perf_event_attr *attr,
	       int cpu, int group_fd)
{
	int fd = attr_open(attr, probe->options.system_wide ? -1 : 0, cpu,
			   group_fd);

	return fd == -EPERM ? -EACCES : fd;
}

int probe_try(const struct probe *probe, const struct perf_event_attr *attr,
	      int cpu)
{
	int fd = probe_open(probe, attr, cpu, -1);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

int probe_hint_paranoid(struct problem *problem, int level)
{
	s64 now;

	if (sysfile_read_number(&now, "/proc/sys/kernel/perf_event_paranoid") ||
	    now <= level || !geteuid())
		return problem_hint(
			problem, -EACCES,
			"run with CAP_PERFMON, and check that no container or security policy forbids perf_event_open");
	return problem_hint(
		problem, -EACCES,
		"run as root or with CAP_PERFMON, or have root run 'sysctl -w kernel.perf_event_paranoid=%d' (it is %" PRId64
		")",
		level, now);
}

static int probe_explain(const struct probe *probe, int err,
			 struct problem *problem)
{
	if (err == -EACCES && probe->options.system_wide) {
		problem_set(problem, 0, "no permission to record whole CPUs");
		return probe_hint_paranoid(problem, 0);
	}
	if (err == -EACCES) {
		problem_set(problem, 0, "no permission to use perf events");
		return probe_hint_paranoid(problem, 2);
	}
	problem_set(problem, err, "cannot open any perf event: %s",
		    strerror(-err));
	if (err == -ENOSYS)
		problem_hint(problem, 0, "the kernel needs CONFIG_PERF_EVENTS");
	return err;
}

int probe_init(struct probe *probe, struct problem *problem)
{
	const struct perf_event_attr dummy = attr_make_dummy(&probe->options);
	int cpu = probe->cpus->values[0];
	/* Held open, or the kernel would repatch its hooks between tries. */
	int fd = probe_open(probe, &dummy, cpu, -1);
	struct perf_event_attr attr;

	if (fd < 0)
		return probe_explain(probe, fd, problem);

	attr = dummy;
	attr_clear_filters(&attr);
	probe->user_only = probe_try(probe, &attr, cpu) == -EACCES;

	attr = dummy;
	attr.inherit = 1;
	attr_read_group(&attr);
	probe->inherits_reads = !probe_try(probe, &attr, cpu);

	attr = dummy;
	attr.mmap2 = 1;
	attr.build_id = 1;
	probe->has_build_ids = !probe_try(probe, &attr, cpu);

	close(fd);
	return 0;
}
