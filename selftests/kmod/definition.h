/* SPDX-License-Identifier: GPL-2.0-only */
/* Defined sources, through the bare ioctls. */
#ifndef SELFTESTS_KMOD_DEFINITION_H
#define SELFTESTS_KMOD_DEFINITION_H

#include "kmod/counter.h"

#define PERMIT_ALL \
	(SOFTPMI_PERMIT_USER | SOFTPMI_PERMIT_KERNEL | SOFTPMI_PERMIT_BOTH)

/* Ends the case as failed if the device cannot be opened. */
int definition_open_device(void);

/* For a lasting source called @name. It points at @attr. */
struct softpmi_source_desc definition_describe(struct perf_event_attr *attr,
					       const char *name);

/* These return 0 or a negative errno. */
int definition_ioctl(int fd, unsigned long request, void *arg);
int definition_permit(int fd, u32 id, u32 permits);
int definition_remove(int fd, u32 id);

/* A temporary source without a name. Returns its id or a negative errno. */
int definition_add(int fd, struct perf_event_attr attr);

/* A counting event on the source @id. */
struct perf_event_attr definition_event(u32 id);

#endif /* SELFTESTS_KMOD_DEFINITION_H */
