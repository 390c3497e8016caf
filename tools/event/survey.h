/* SPDX-License-Identifier: GPL-2.0-only */
/* Every counter that has a name, and the route that each would take. */
#ifndef SOFTPMI_EVENT_SURVEY_H
#define SOFTPMI_EVENT_SURVEY_H

#include "event/route.h"

/* @kind is "hw", "cache", "sw" or "pmu". The machine may lack the counter. */
typedef void survey_fn(void *arg, const char *kind, const char *name);

void survey_for_each(survey_fn *fn, void *arg);

/* As route_choose(), but with -a for a shared counter, which needs it. */
int survey_choose(struct route *route, const struct spec *spec,
		  enum route_kind wanted, const struct probe *probe,
		  struct problem *problem);

#endif /* SOFTPMI_EVENT_SURVEY_H */
