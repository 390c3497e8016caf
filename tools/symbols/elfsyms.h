/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of the code in an ELF file. They are filed by offset in the binary
 * that ran, since that is what an MMAP record makes of an address.
 */
#ifndef SOFTPMI_SYMBOLS_ELFSYMS_H
#define SOFTPMI_SYMBOLS_ELFSYMS_H

#include "symbols/elffile.h"
#include "symbols/symtab.h"

/* Where symbols go. @segments are those of the binary, not of a debug file. */
struct elfsyms {
	struct symtab *tab;
	const struct perfdata_segment *segments;
	size_t nr_segments;
};

/* Turn @sym's virtual addresses into offsets; false if it is not wanted. */
bool elfsyms_place(const struct elfsyms *dest, struct symbol *sym);

/* Add what .symtab and .dynsym have. */
void elfsyms_load(const struct elfsyms *dest, const struct elffile *file);

/* Add "name@plt" for each entry of the procedure linkage tables. */
void plt_load(const struct elfsyms *dest, const struct elffile *file);

#endif /* SOFTPMI_SYMBOLS_ELFSYMS_H */
