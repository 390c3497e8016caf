/* SPDX-License-Identifier: GPL-2.0-only */
/* One page that needs no other file: flame graph, timeline and table. */
#ifndef SOFTPMI_OUTPUT_HTML_H
#define SOFTPMI_OUTPUT_HTML_H

#include "output/out.h"
#include "profile/profile.h"

/* @profile has a tree and a timeline. */
void html_print(struct out *out, const struct profile *profile);

#endif /* SOFTPMI_OUTPUT_HTML_H */
