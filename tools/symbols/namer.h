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

/* Warn of the names that could not be had, and say how to get them. */
void namer_explain(const struct namer *namer);

void namer_free(struct namer *namer);

#endif /* SOFTPMI_SYMBOLS_NAMER_H */
