/* SPDX-License-Identifier: GPL-2.0-only */
/* Scratch space that leaves nothing behind. */
#ifndef SOFTPMI_UTIL_TEMPFILE_H
#define SOFTPMI_UTIL_TEMPFILE_H

#include "util/base.h"

/* A nameless file in $TMPDIR, /var/tmp or /tmp, or a negative errno. */
int tempfile_open(void);

/* These move all @size bytes and return 0, or return a negative errno. */
int tempfile_write(int fd, u64 offset, const void *bytes, size_t size);
int tempfile_read(int fd, u64 offset, void *bytes, size_t size);

#endif /* SOFTPMI_UTIL_TEMPFILE_H */
