/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From Linux 6.19, a sample taken in the kernel may end its call chain in a
 * cookie. The user's part follows in a record of its own, when the task returns
 * to user space. That record is read while the sample still waits in the sorter.
 */
#ifndef SOFTPMI_PERFDATA_DEFERRED_H
#define SOFTPMI_PERFDATA_DEFERRED_H

#include "perfdata/record.h"
#include "perfdata/wire.h"
#include "util/hashmap.h"

/* Starts zeroed. */
struct perfdata_deferred {
	struct hashmap chains; /* by cookie */
	size_t bytes;
	u64 *joined;
	size_t cap_joined;
};

/* Give the body of such a record when it is read, and when its time comes. */
void perfdata_deferred_hold(struct perfdata_deferred *deferred,
			    struct wire body);
void perfdata_deferred_drop(struct perfdata_deferred *deferred,
			    struct wire body);

/* Replace a sample's cookie, if it has one. Valid until the next call. */
void perfdata_deferred_join(struct perfdata_deferred *deferred,
			    struct perfdata_sample *sample);

void perfdata_deferred_free(struct perfdata_deferred *deferred);

#endif /* SOFTPMI_PERFDATA_DEFERRED_H */
