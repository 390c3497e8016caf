/* SPDX-License-Identifier: GPL-2.0-only */
/* The search for a binary, and for the files that hold its stripped symbols. */
#ifndef SOFTPMI_SYMBOLS_DEBUGFILE_H
#define SOFTPMI_SYMBOLS_DEBUGFILE_H

#include "symbols/elfsyms.h"

/* Where to look besides the usual places. Zeroed means nowhere else. */
struct debugfile_paths {
	const char *sysroot;
	const char **dirs; /* each may hold a .build-id tree */
	size_t nr_dirs;
};

/* A copy of the binary @path with build id @id, and code in it, or NULL. */
struct elffile *debugfile_find_binary(const struct debugfile_paths *paths,
				      const char *path,
				      const struct perfdata_build_id *id);

/* The binary @path or a debug file of it that has @section. Takes @binary over. */
struct elffile *debugfile_find_section(const struct debugfile_paths *paths,
				       const char *path,
				       const struct perfdata_build_id *id,
				       struct elffile *binary,
				       const char *section);

/*
 * Add every name that can be had for the binary @path: its own, those of its
 * PLT, and those of its debug file or MiniDebugInfo. @binary may be NULL if it
 * is not at hand.
 */
void debugfile_load(const struct debugfile_paths *paths, const char *path,
		    const struct perfdata_build_id *id,
		    const struct elffile *binary, const struct elfsyms *dest);

#endif /* SOFTPMI_SYMBOLS_DEBUGFILE_H */
