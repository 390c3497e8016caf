/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names the addresses of a recording. What the recording holds comes first.
 * This machine's files are read only for what it lacks, and only if they are
 * the build that ran.
 */
#ifndef SOFTPMI_SYMBOLS_NAMER_H
#define SOFTPMI_SYMBOLS_NAMER_H

#include <time.h>

#include "perfdata/env.h"
#include "symbols/debugfile.h"
#include "symbols/dso.h"

struct namer;

/* Binaries that a warning names before it only counts them. */
#define NAMER_MAX_LISTED 3

struct namer_failures {
	const char *paths[NAMER_MAX_LISTED];
	size_t nr;
};

/* Where a binary's code is in its file, and where it is linked. */
struct namer_code {
	struct perfdata_segment *segments; /* for the caller to free */
	size_t nr_segments;
};

struct namer_opts {
	struct debugfile_paths paths;
	const char *kallsyms; /* the recorded kernel's symbols, or NULL */
	bool mangled; /* leave names as the linker has them */
	struct timespec written; /* when the recording was, or zero */
};

/* The arguments must outlive the result. */
struct namer *namer_new(const struct namer_opts *opts,
			const struct perfdata_env *env,
			const struct perfdata_trailer *trailer);

/* The kernel's symbol @name was at @addr, which tells how far KASLR moved it. */
void namer_anchor_kernel(struct namer *namer, const char *name, u64 addr);

/* Whether the recording or the user has supplied the kernel's symbols. */
bool namer_has_kernel(struct namer *namer);

/*
 * The symbol at @offset in the file, or NULL. Its shown name is interned, and
 * lives as long as the namer.
 */
const struct symbol *namer_find(struct namer *namer, struct dso *dso,
				u64 offset);
const struct symbol *namer_find_kernel(struct namer *namer, u64 addr);

/* A name from elsewhere, as namer_find() would give it. */
const char *namer_intern(struct namer *namer, const char *name);

/*
 * The build of @dso that ran, or NULL. Without it, @code is filled in from the
 * recording, if that can be done.
 */
struct elffile *namer_open_code(struct namer *namer, struct dso *dso,
				struct namer_code *code);
bool namer_code_address(const struct namer_code *code, u64 offset, u64 *vaddr);

/* That build or a debug file of it, whichever has @section; or NULL. */
struct elffile *namer_open_debug(const struct namer *namer,
				 const struct dso *dso, const char *section);

void namer_failures_add(struct namer_failures *list, const char *path);
/* "no @what for PATH: @why" */
void namer_failures_warn(const struct namer_failures *list, const char *what,
			 const char *why);

/* Warn of the names that could not be had, and say how to get them. */
void namer_explain(const struct namer *namer);

void namer_free(struct namer *namer);

#endif /* SOFTPMI_SYMBOLS_NAMER_H */
