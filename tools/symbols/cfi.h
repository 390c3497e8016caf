/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Call frame information: how to get from a frame to its caller. It comes from
 * the binary, or from the tables that the recording holds, or a debug file.
 */
#ifndef SOFTPMI_SYMBOLS_CFI_H
#define SOFTPMI_SYMBOLS_CFI_H

#include "symbols/namer.h"
#include "symbols/regs.h"

struct cfi;

#ifndef NO_LIBDW

/* @namer must outlive the result. */
struct cfi *cfi_new(struct namer *namer);

/* Step out of the code at @offset in the file. */
enum regs_step cfi_step(struct cfi *cfi, struct dso *dso, u64 offset,
			struct regs *regs);

void cfi_free(struct cfi *cfi);

#else

static inline struct cfi *cfi_new(__maybe_unused struct namer *namer)
{
	return NULL;
}

static inline enum regs_step cfi_step(__maybe_unused struct cfi *cfi,
				      __maybe_unused struct dso *dso,
				      __maybe_unused u64 offset,
				      __maybe_unused struct regs *regs)
{
	return REGS_NO_FILE;
}

static inline void cfi_free(__maybe_unused struct cfi *cfi)
{
}

#endif /* NO_LIBDW */
#endif /* SOFTPMI_SYMBOLS_CFI_H */
