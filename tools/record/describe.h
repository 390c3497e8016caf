/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Invents the records that the kernel wrote before the recording began. They
 * have time 0, so anything that really happens comes after them.
 */
#ifndef SOFTPMI_RECORD_DESCRIBE_H
#define SOFTPMI_RECORD_DESCRIBE_H

#include "record/stream.h"

/* The maps of the kernel and its modules. Warns if they are hidden. */
void describe_kernel(struct stream *stream);

/* The name of one thread. */
void describe_name(struct stream *stream, int pid, int tid, const char *name);

/*
 * The threads' names and the maps of a process, or of all. There are no FORK
 * records, which would make a reader copy the parent's maps.
 */
void describe_process(struct stream *stream, int pid);
void describe_all_processes(struct stream *stream);

#endif /* SOFTPMI_RECORD_DESCRIBE_H */
