// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/tempfile.h"

static int tempfile_open_in(const char *dir)
{
	char *path = xasprintf("%s/softpmi-XXXXXX", dir);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = -errno;
	else
		unlink(path);
	free(path);
	return fd;
}

/* /tmp comes last because it is often in memory. */
int tempfile_open(void)
{
	const char *dirs[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
	int fd = -ENOENT;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(dirs); i++)
		if (dirs[i] && *dirs[i])
			fd = tempfile_open_in(dirs[i]);
	return fd;
}

int tempfile_write(int fd, u64 offset, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t len = pwrite(fd, (const u8 *)bytes + done, size - done,
				     offset + done);

		if (len > 0)
			done += len;
		else if (!len || errno != EINTR)
			return len ? -errno : -ENOSPC;
	}
	return 0;
}

int tempfile_read(int fd, u64 offset, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t len = pread(fd, (u8 *)bytes + done, size - done,
				    offset + done);

		if (len > 0)
			done += len;
		else if (!len || errno != EINTR)
			return len ? -errno : -ENODATA;
	}
	return 0;
}
