/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes call chains of the registers and stacks that samples have copied. */
#ifndef SOFTPMI_PROFILE_UNWIND_H
#define SOFTPMI_PROFILE_UNWIND_H

#include "profile/resolve.h"

#define UNWIND_MAX_FRAMES 1024

struct unwinder;

/* The arguments must outlive the result. */
struct unwinder *unwinder_new(struct resolver *resolver,
			      const struct perfdata_env *env);

static inline bool unwinder_applies(const struct perfdata_record *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->sample.stack &&
	       record->sample.user_regs.regs;
}

/* @record with its user frames in its call chain, until the next call. */
const struct perfdata_record *
unwinder_apply(struct unwinder *unwinder, const struct perfdata_record *record);

/* Warn if many chains ended early, and say what would complete them. */
void unwinder_explain(const struct unwinder *unwinder);

void unwinder_free(struct unwinder *unwinder);

#endif /* SOFTPMI_PROFILE_UNWIND_H */
