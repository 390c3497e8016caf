/* SPDX-License-Identifier: GPL-2.0-only */
/* What the libFuzzer targets share. */
#ifndef SOFTPMI_SELFTESTS_FUZZ_H
#define SOFTPMI_SELFTESTS_FUZZ_H

#include "perfdata/trailer.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A finding that no sanitizer would make. */
#define fuzz_assert(condition) ((condition) ? (void)0 : __builtin_trap())

/* A file that holds just these bytes, until the next call. Do not close it. */
int fuzz_file(const void *data, size_t size);

/* Read a whole recording, and use all that it gives. */
void fuzz_read_recording(int fd, bool drop_stacks);

/* Compare the index of a JIT's table with a search through it. */
void fuzz_check_jit_table(const struct perfdata_symtab *symtab);

#endif /* SOFTPMI_SELFTESTS_FUZZ_H */
