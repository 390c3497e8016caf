/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary's unwind tables, as a recording holds them: those pieces of the file,
 * with its headers. Put back in their places they make an ELF file with holes.
 */
#ifndef SOFTPMI_SYMBOLS_TABLES_H
#define SOFTPMI_SYMBOLS_TABLES_H

#include "symbols/elffile.h"

/* Stores nothing if they come to more than this. */
#define TABLES_MAX_SIZE (32U << 20)
/* libelf reads all of a file that is too large to map, holes included. */
#define TABLES_MAX_OFFSET (4ULL << 30)

void tables_store(struct perfdata_symtab *stored, const struct elffile *file);

/* NULL if @stored has none. */
struct elffile *tables_open(const struct perfdata_symtab *stored);

#endif /* SOFTPMI_SYMBOLS_TABLES_H */
