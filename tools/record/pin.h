/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps the names of a mapped binary within reach, should it be deleted or replaced.
 *
 * An open file keeps its space on disk, and its file system busy. So the sections
 * that name code and unwind it are copied into memory, and the file is closed at
 * once. Only a file whose copy would not fit is held open.
 */
#ifndef SOFTPMI_RECORD_PIN_H
#define SOFTPMI_RECORD_PIN_H

#include <sys/stat.h>

#include "symbols/dso.h"

/* What all pins take together. Starts zeroed. */
struct pins {
	size_t nr;
	u64 bytes;
};

/* Starts zeroed. */
struct pin {
	bool taken;
	int fd; /* of the copy or the file */
	u64 bytes; /* in the copy; 0 if @fd is the file */
	bool on_root; /* the file is on a mount that cannot go away */
	bool mixed; /* two builds that records do not tell apart have run */
	struct stat st; /* of the file, when it was first found */
	u64 wall_ns; /* of the earliest mapping */
};

/* @wall_ns is the time of @mmap by CLOCK_REALTIME, or 0. */
void pin_take(struct pins *pins, struct pin *pin, const struct dso *dso,
	      const struct perfdata_mmap *mmap, u64 wall_ns);

/*
 * Whether the file, as process @pid sees it, has been overwritten and has no build id
 * to show for it.
 */
bool pin_is_stale(const struct pin *pin, const struct dso *dso, u32 pid);

/* Whether @pin holds a file that is deleted, or that may keep a mount busy. */
bool pin_is_in_the_way(const struct pin *pin);

/*
 * The pinned binary, or else the one at its path; NULL if that is not the build
 * that ran.
 */
struct elffile *pin_open(struct pin *pin, const struct dso *dso);

/* Make @from one of @pins, as @pin. The pins that it was one of still count it. */
void pin_move(struct pins *pins, struct pin *pin, struct pin *from);

void pin_drop(struct pins *pins, struct pin *pin);

#endif /* SOFTPMI_RECORD_PIN_H */
