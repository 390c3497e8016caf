// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "kmod/board.h"
#include "kmod/definition.h"

int definition_open_device(void)
{
	int fd = open("/dev/" SOFTPMI_DEVICE_NAME, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		board_fail("/dev/" SOFTPMI_DEVICE_NAME);
	return fd;
}

struct softpmi_source_desc definition_describe(struct perf_event_attr *attr,
					       const char *name)
{
	struct softpmi_source_desc desc = { .size = sizeof(desc),
					    .attr = (uintptr_t)attr,
					    .attr_size = sizeof(*attr) };

	snprintf(desc.name, sizeof(desc.name), "%s", name);
	return desc;
}

int definition_ioctl(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) ? -errno : 0;
}

int definition_permit(int fd, u32 id, u32 permits)
{
	struct softpmi_source_permit arg = { .size = sizeof(arg),
					     .id = id,
					     .permits = permits };

	return definition_ioctl(fd, SOFTPMI_IOC_PERMIT, &arg);
}

int definition_remove(int fd, u32 id)
{
	struct softpmi_source_remove arg = { .size = sizeof(arg), .id = id };

	return definition_ioctl(fd, SOFTPMI_IOC_REMOVE, &arg);
}

int definition_add(int fd, struct perf_event_attr attr)
{
	struct softpmi_source_desc desc = definition_describe(&attr, "");

	desc.flags = SOFTPMI_SOURCE_TEMPORARY;
	return definition_ioctl(fd, SOFTPMI_IOC_DEFINE, &desc) ?: (int)desc.id;
}

struct perf_event_attr definition_event(u32 id)
{
	struct perf_event_attr attr = counter_of(0, 0);

	attr.config1 = SOFTPMI_TERM_PREP(source, id);
	return attr;
}
