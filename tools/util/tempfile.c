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
	const char *chosen = getenv("TMPDIR");
	int fd = chosen && *chosen ? tempfile_open_in(chosen) : -ENOENT;

	if (fd < 0)
		fd = tempfile_open_in("/var/tmp");
	return fd < 0 ? tempfile_open_in("/tmp") : fd;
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
