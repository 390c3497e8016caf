/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Collects the marks and spans that programs write through softpmi_clock.h,
 * which describes their rings. Trouble with marks never stops a recording: it
 * gets a warning.
 */
#ifndef SOFTPMI_RECORD_MARKS_H
#define SOFTPMI_RECORD_MARKS_H

#include "perfdata/record.h"

struct marks;

/* Returns 0, or a negative errno that ends the drain. */
typedef int marks_sink(void *arg, const struct perfdata_record *mark);

/*
 * Start collecting, in the recording's clock: a clockid_t, or -1 for perf's own.
 * Sets SOFTPMI_MARKS in the environment, so call it before forking the command.
 */
struct marks *marks_new(int clock);

/*
 * Give this every MMAP and MMAP2 record soon after it was written, also those
 * invented for tasks that already run. Other records are ignored.
 */
void marks_note(struct marks *marks, const struct perfdata_record *record);

/* Pass on the new marks. Returns how many, or @sink's error. */
long marks_drain(struct marks *marks, marks_sink *sink, void *arg);

/* Stop, after the last drain, and warn if marks were lost. Takes NULL. */
void marks_free(struct marks *marks);

#endif /* SOFTPMI_RECORD_MARKS_H */
