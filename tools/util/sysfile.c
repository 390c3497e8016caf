// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/number.h"
#include "util/sysfile.h"

static __printf(3, 0) int sysfile_vread(char *buf, size_t size, const char *fmt,
					va_list args)
{
	char path[PATH_MAX];
	size_t len = 0;
	ssize_t got;
	int fd, err;

	buf[0] = '\0';
	if (vsnprintf(path, sizeof(path), fmt, args) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	while ((got = read(fd, buf + len, size - len)) > 0) {
		len += got;
		if (len == size)
			break;
	}
	err = got < 0 ? -errno : len == size ? -EFBIG : 0;
	close(fd);
	if (err)
		len = 0;
	if (len && buf[len - 1] == '\n')
		len--;
	buf[len] = '\0';
	return err;
}

int sysfile_read(char *buf, size_t size, const char *fmt, ...)
{
	va_list args;
	int err;

	va_start(args, fmt);
	err = sysfile_vread(buf, size, fmt, args);
	va_end(args);
	return err;
}

int sysfile_read_number(s64 *value, const char *fmt, ...)
{
	char text[32];
	va_list args;
	u64 size;
	int err;

	va_start(args, fmt);
	err = sysfile_vread(text, sizeof(text), fmt, args);
	va_end(args);
	if (!err)
		err = number_parse(text + (text[0] == '-'), &size);
	if (err)
		return err;
	if (size > INT64_MAX)
		return -ERANGE;
	*value = text[0] == '-' ? -(s64)size : (s64)size;
	return 0;
}

static int sysfile_is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

char **sysfile_list(const char *fmt, ...)
{
	struct dirent **entries = NULL;
	char path[PATH_MAX], **names;
	va_list args;
	int nr = 0;

	va_start(args, fmt);
	if (vsnprintf(path, sizeof(path), fmt, args) < (int)sizeof(path))
		nr = scandir(path, &entries, sysfile_is_visible, versionsort);
	va_end(args);

	names = xcalloc(nr > 0 ? nr + 1 : 1, sizeof(*names));
	for (int i = 0; i < nr; i++) {
		names[i] = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return names;
}

void sysfile_free_list(char **names)
{
	for (char **name = names; *name; name++)
		free(*name);
	free(names);
}
