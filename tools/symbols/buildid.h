/* SPDX-License-Identifier: GPL-2.0-only */
/* GNU build ids, which tell one build of a binary from another. */
#ifndef SOFTPMI_SYMBOLS_BUILDID_H
#define SOFTPMI_SYMBOLS_BUILDID_H

#include "perfdata/record.h"

#define BUILDID_TEXT_SIZE (2 * PERFDATA_BUILD_ID_MAX + 1)

/* Look in a run of ELF notes whose words are @swapped or in host order. */
bool buildid_from_notes(struct perfdata_build_id *id, const void *notes,
			size_t size, size_t align, bool swapped);

/* Of the running kernel. */
bool buildid_of_kernel(struct perfdata_build_id *id);

/* False if either is unknown. */
bool buildid_equal(const struct perfdata_build_id *a,
		   const struct perfdata_build_id *b);

void buildid_format(const struct perfdata_build_id *id,
		    char text[BUILDID_TEXT_SIZE]);

#endif /* SOFTPMI_SYMBOLS_BUILDID_H */
