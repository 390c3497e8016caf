/* SPDX-License-Identifier: GPL-2.0-only */
/* Small text files of sysfs and procfs. Paths are printf formats. */
#ifndef SOFTPMI_UTIL_SYSFILE_H
#define SOFTPMI_UTIL_SYSFILE_H

#include "util/base.h"

/*
 * Read a file into @buf as a string, without its last newline. Returns 0 or a
 * negative errno, which is -EFBIG if the file does not fit.
 */
__printf(3, 4) int sysfile_read(char *buf, size_t size, const char *fmt, ...);

/* Read a file that holds one decimal number, which may be negative. */
__printf(2, 3) int sysfile_read_number(s64 *value, const char *fmt, ...);

/*
 * The names in a directory but for hidden ones, sorted and ending with NULL.
 * A directory that cannot be read is empty.
 */
__printf(1, 2) char **sysfile_list(const char *fmt, ...);
void sysfile_free_list(char **names);

#endif /* SOFTPMI_UTIL_SYSFILE_H */
