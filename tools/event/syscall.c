// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/syscall.h"

int syscall_perf_event_open(const struct perf_event_attr *attr, int pid,
			    int cpu, int group_fd)
{
	/* The kernel writes to the attr when it refuses its size. */
	struct perf_event_attr copy = *attr;
	int fd = syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd,
			 PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}
