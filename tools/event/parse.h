/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's event syntax, which Documentation/recording.md describes. */
#ifndef SOFTPMI_EVENT_PARSE_H
#define SOFTPMI_EVENT_PARSE_H

#include "event/problem.h"
#include "event/spec.h"

#define PARSE_MAX_TEXT 16384

/*
 * Append the events of @text to @list, or leave it as it was. Returns 0;
 * -EINVAL if the text is wrong; another negative errno if the machine is.
 */
int parse_events(struct spec_list *list, const char *text,
		 struct problem *problem);

#endif /* SOFTPMI_EVENT_PARSE_H */
