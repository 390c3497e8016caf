// SPDX-License-Identifier: GPL-2.0-only
#include <link.h>
#include <sys/auxv.h>

#include "symbols/vdso.h"

struct elffile *vdso_open(bool narrow)
{
	const ElfW(Ehdr) *ehdr = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!ehdr || narrow != (sizeof(long) == 4))
		return NULL;
	/* The whole file is mapped, and its section headers come last. */
	return elffile_from_memory(ehdr,
				   ehdr->e_shoff + (size_t)ehdr->e_shnum *
							   ehdr->e_shentsize);
}
