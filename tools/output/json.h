/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile as JSON. Documentation/reporting.md lists the fields. */
#ifndef SOFTPMI_OUTPUT_JSON_H
#define SOFTPMI_OUTPUT_JSON_H

#include "output/out.h"
#include "profile/profile.h"

void json_print(struct out *out, const struct profile *profile);

/* Every member but an object's first is written with the comma before it. */
void json_key(struct out *out, const char *key);
void json_string(struct out *out, const char *key, const char *value);
void json_integer(struct out *out, const char *key, u64 value);
void json_real(struct out *out, const char *key, double value);
void json_bool(struct out *out, const char *key, bool value);

/* Open a row's object, with the members that name it. */
void json_begin_row(struct out *out, const struct profile_sort *sort,
		    const struct profile_key *key);

/* The members that give an event's weight in its unit, if it has one. */
void json_print_unit(struct out *out, const struct profile_event *event);

#endif /* SOFTPMI_OUTPUT_JSON_H */
