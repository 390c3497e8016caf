/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes a recording self-contained: watches its records go by, and at the end
 * supplies the build ids and symbols of the addresses that were sampled, and
 * the unwind tables for stacks that were copied.
 *
 * Memory follows the amount of code sampled, not the number of samples.
 */
#ifndef SOFTPMI_PROFILE_EMBED_H
#define SOFTPMI_PROFILE_EMBED_H

#include "perfdata/env.h"
#include "perfdata/trailer.h"

struct embed;

/* @events must outlive the result. */
struct embed *embed_new(const struct perfdata_events *events);

/*
 * Pass each record that is written to one of these, in the order written. A
 * binary is opened as soon as its MMAP record arrives, so that it can be named
 * after it is deleted or its container is gone.
 */
void embed_bytes(struct embed *embed, const void *bytes);
void embed_record(struct embed *embed, const struct perfdata_record *record);

/* Call together with perfdata_writer_round(). */
void embed_round(struct embed *embed);

/* Add build ids to @env and symbols to @trailer. */
void embed_finish(struct embed *embed, struct perfdata_env *env,
		  struct perfdata_trailer *trailer);

void embed_free(struct embed *embed);

#endif /* SOFTPMI_PROFILE_EMBED_H */
