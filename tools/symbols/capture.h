/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of naming: which addresses were hit, and their symbols. */
#ifndef SOFTPMI_SYMBOLS_CAPTURE_H
#define SOFTPMI_SYMBOLS_CAPTURE_H

#include "perfdata/env.h"
#include "symbols/dso.h"

/* Starts zeroed. */
struct capture {
	struct hashmap kernel_hits;
	size_t nr_open;
	bool tables; /* store the binaries' unwind tables too */
};

/*
 * Keep hold of the file that @mmap has just mapped, while it can still be
 * reached. @wall_ns is the time of the mapping by CLOCK_REALTIME, or 0.
 */
void capture_pin(struct capture *capture, struct dso *dso,
		 const struct perfdata_mmap *mmap, u64 wall_ns);

void capture_hit(struct dso *dso, u64 offset);
void capture_hit_kernel(struct capture *capture, u64 addr);

/* Store the build id and the symbols of whatever was hit. */
void capture_store(struct capture *capture, struct dso_list *dsos,
		   struct perfdata_env *env, struct perfdata_trailer *trailer);

/* Call before @dsos is cleared. */
void capture_clear(struct capture *capture, struct dso_list *dsos);

#endif /* SOFTPMI_SYMBOLS_CAPTURE_H */
