/* SPDX-License-Identifier: GPL-2.0-only */
/* The list between the slashes of "pmu/event=1,period=1000/". */
#ifndef SOFTPMI_EVENT_TERMS_H
#define SOFTPMI_EVENT_TERMS_H

#include "event/problem.h"
#include "event/spec.h"

/* Apply @text to @spec, with the terms and aliases of spec->pmu if it is set. */
int terms_apply(struct spec *spec, const char *text, struct problem *problem);

/* Make @spec the event "@pmu/@alias/". It has no name, and needs no freeing. */
int terms_expand_alias(struct spec *spec, const struct pmu *pmu,
		       const char *alias, struct problem *problem);

/* Whether @name is a term that every PMU takes, here or in perf. */
bool terms_is_common(const char *name);

/* Apply "fp[,DEPTH]", "dwarf[,BYTES]" or "no". */
int terms_parse_callgraph(struct spec_sampling *sampling, const char *text,
			  struct problem *problem);

#endif /* SOFTPMI_EVENT_TERMS_H */
