/* SPDX-License-Identifier: GPL-2.0-only */
/* Files in memory, captured messages and seeded numbers. Failures abort. */
#ifndef SOFTPMI_SELFTESTS_SCRATCH_H
#define SOFTPMI_SELFTESTS_SCRATCH_H

#include "perfdata/wire.h"

/* A new file with these contents. */
int scratch_file(const void *bytes, size_t size);

/* The read end of a pipe that a child fills with these bytes. */
int scratch_pipe(const void *bytes, size_t size);

/* All of a file. The caller frees it with wire_buf_free(). */
struct wire_buf scratch_contents(int fd);

/* Append the low @size bytes of @value, in this machine's order or the other. */
void scratch_put(struct wire_buf *buf, bool swap, u64 value, size_t size);

/* What goes to standard error between the two. Valid until the next capture. */
void scratch_capture(void);
const char *scratch_messages(void);

size_t scratch_count_lines(const char *text);

u64 scratch_random(u64 *state);

#endif /* SOFTPMI_SELFTESTS_SCRATCH_H */
