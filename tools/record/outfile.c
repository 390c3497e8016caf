// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/outfile.h"
#include "util/alloc.h"
#include "util/diag.h"

#define OUTFILE_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)
/* It will hold kernel addresses and other users' activity. */
#define OUTFILE_MODE 0600

/* Not so for devices, pipes, empty files, and links such as /dev/stdout. */
static bool outfile_is_worth_keeping(const char *path)
{
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode) || !st.st_size)
		return false;
	if (lstat(path, &st) || !S_ISLNK(st.st_mode))
		return true;
	return strncmp(path, "/dev/std", strlen("/dev/std")) &&
	       strncmp(path, "/dev/fd/", strlen("/dev/fd/")) &&
	       strncmp(path, "/proc/", strlen("/proc/"));
}

static int outfile_move_aside(struct outfile *file)
{
	struct stat st;

	file->old_path = xasprintf("%s.old", file->path);
	file->older_path = xasprintf("%s.old.%d", file->path, getpid());
	if (!lstat(file->old_path, &st) && !S_ISDIR(st.st_mode))
		file->moved_old = !rename(file->old_path, file->older_path);
	file->moved = !rename(file->path, file->old_path);
	if (file->moved)
		return 0;
	diag_error("cannot write %s: cannot keep the existing file as %s: %m",
		   file->path, file->old_path);
	return -EACCES;
}

/* A FIFO waits for its reader, and Ctrl-C must be able to end that. */
static int outfile_open_existing(const char *path)
{
	sigset_t none, blocked;
	int fd;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, &blocked);
	fd = open(path, OUTFILE_FLAGS | O_TRUNC, OUTFILE_MODE);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	return fd;
}

static int outfile_create(struct outfile *file)
{
	int err;

	file->fd = open(file->path, OUTFILE_FLAGS | O_EXCL, OUTFILE_MODE);
	file->created = file->fd >= 0;
	if (!file->created && errno == EEXIST)
		file->fd = outfile_open_existing(file->path);
	if (file->fd >= 0)
		return 0;
	err = -errno;
	diag_error("cannot write %s: %m", file->path);
	return err;
}

static int outfile_use_stdout(struct outfile *file)
{
	if (isatty(STDOUT_FILENO)) {
		diag_error("will not write a recording to a terminal");
		diag_hint(
			"redirect it, or pipe it to 'softpmi report -i -'; with ssh, leave out -t");
		return -EINVAL;
	}
	file->name = "standard output";
	file->fd = STDOUT_FILENO;
	file->pipe = true;
	return 0;
}

bool outfile_is_stdout(const char *path)
{
	return !strcmp(path, "-");
}

int outfile_open(struct outfile *file, const char *path)
{
	int err = 0;

	*file = (struct outfile){ .path = path, .name = path, .fd = -1 };
	if (outfile_is_stdout(path))
		return outfile_use_stdout(file);
	if (outfile_is_worth_keeping(path))
		err = outfile_move_aside(file);
	if (!err)
		err = outfile_create(file);
	if (err) {
		diag_hint("name a file in a writable directory with -o");
		outfile_close(file);
	}
	return err;
}

void outfile_commit(struct outfile *file)
{
	if (file->moved_old)
		unlink(file->older_path);
	file->created = false;
	file->moved = false;
	file->moved_old = false;
}

int outfile_close(struct outfile *file)
{
	int err = 0;

	if (file->fd >= 0 && !file->pipe && close(file->fd)) {
		err = -errno;
		diag_error("cannot write %s: %m", file->path);
	}
	if (file->created)
		unlink(file->path);
	if (file->moved)
		rename(file->old_path, file->path);
	if (file->moved_old)
		rename(file->older_path, file->old_path);
	free(file->old_path);
	free(file->older_path);
	*file = (struct outfile){ .fd = -1 };
	return err;
}
