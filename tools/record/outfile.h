/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The file that a recording goes to. One that is in the way becomes NAME.old,
 * and both are put back if the recording never starts.
 */
#ifndef SOFTPMI_RECORD_OUTFILE_H
#define SOFTPMI_RECORD_OUTFILE_H

#include "util/base.h"

struct outfile {
	const char *path;
	const char *name; /* for messages */
	int fd;
	bool pipe; /* it is standard output */

	/* What outfile_open() did, until outfile_commit(). */
	bool created, moved, moved_old;
	char *old_path, *older_path;
};

/* Whether @path is "-". */
bool outfile_is_stdout(const char *path);

int outfile_open(struct outfile *file, const char *path);

/* The recording has started: forget the NAME.old that was there before. */
void outfile_commit(struct outfile *file);

/* Undoes outfile_open() unless it was committed. */
int outfile_close(struct outfile *file);

#endif /* SOFTPMI_RECORD_OUTFILE_H */
