/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sources that are defined in softpmi.ko, through its device. That stays open
 * until the program ends, and temporary sources with it.
 */
#ifndef SOFTPMI_EVENT_SOURCE_H
#define SOFTPMI_EVENT_SOURCE_H

#include "softpmi.h"
#include "util/base.h"

#define SOURCE_DEVICE "/dev/" SOFTPMI_DEVICE_NAME
#define SOURCE_ALL_PERMITS \
	(SOFTPMI_PERMIT_USER | SOFTPMI_PERMIT_KERNEL | SOFTPMI_PERMIT_BOTH)

/* Where config3 lies, whether or not this build's attr has it. */
#define SOURCE_CONFIG3_WORD 16

struct source {
	struct softpmi_source_desc desc;
	union {
		struct perf_event_attr attr;
		__u64 words[SOURCE_CONFIG3_WORD + 1];
	};
};

/* These return 0 or a negative errno, and report nothing. */
int source_open_device(void);

/* A nameless source for the counter and the exclude flags of @attr. */
void source_init(struct source *source, const struct perf_event_attr *attr);
int source_define(struct source *source);
int source_permit(u32 id, u32 permits);
int source_remove(u32 id);

/* Replace @source, which starts zeroed, with the next. False after the last. */
bool source_next(struct source *source);
#define source_for_each(source) \
	for (struct source source = {}; source_next(&source);)

bool source_find_id(struct source *source, u32 id);

/* Whether the two count the same thing, whatever they exclude. */
bool source_same_counter(const struct source *a, const struct source *b);

/* Whether it adds exclude flags to those of its events. */
bool source_has_filters(const struct source *source);
void source_clear_filters(struct source *source);

/* Have @event count what @source does, with the exclude flags of both. */
void source_apply(const struct source *source, struct perf_event_attr *event);

/* Whether only a definition can name the counter of @attr. */
bool source_is_needed(const struct perf_event_attr *attr);

/*
 * Get the id of a source for an event such as @attr: a temporary one, which sets
 * *@owned, or failing that one that is there.
 */
int source_obtain(const struct perf_event_attr *attr, u32 *id, bool *owned);

/* The permit that an event such as @attr needs; 0 if none would do. */
u32 source_get_permit(const struct perf_event_attr *attr);

#endif /* SOFTPMI_EVENT_SOURCE_H */
