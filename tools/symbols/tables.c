// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/tables.h"
#include "util/tempfile.h"

static const char *const tables_sections[] = {
	".eh_frame",  ".eh_frame_hdr", ".debug_frame",
	".ARM.exidx", ".ARM.extab",
};

static void tables_copy(struct perfdata_symtab *stored,
			const struct elffile *file, u64 offset, u64 size)
{
	u8 bytes[PERFDATA_PIECE_MAX];

	while (size) {
		ssize_t len = pread(file->fd, bytes,
				    size < sizeof(bytes) ? size : sizeof(bytes),
				    offset);

		if (len <= 0)
			return;
		perfdata_symtab_add_piece(stored, offset, bytes, len);
		offset += len;
		size -= len;
	}
}

void tables_store(struct perfdata_symtab *stored, const struct elffile *file)
{
	GElf_Shdr parts[ARRAY_SIZE(tables_sections) + 4];
	const GElf_Ehdr *ehdr = &file->ehdr;
	size_t nr = 0;
	u64 total = 0;

	parts[nr++] = (GElf_Shdr){ .sh_size = sizeof(*ehdr) };
	parts[nr++] = (GElf_Shdr){
		.sh_offset = ehdr->e_phoff,
		.sh_size = (u64)ehdr->e_phnum * ehdr->e_phentsize,
	};
	parts[nr++] = (GElf_Shdr){
		.sh_offset = ehdr->e_shoff,
		.sh_size = (u64)ehdr->e_shnum * ehdr->e_shentsize,
	};
	/* Without sections, only the whole file shows where the tables end. */
	if (!ehdr->e_shnum ||
	    !elffile_section(file, ehdr->e_shstrndx, &parts[nr++]))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tables_sections); i++)
		nr += elffile_find_section(file, tables_sections[i],
					   &parts[nr]);
	for (size_t i = 0; i < nr; i++)
		if (__builtin_add_overflow(total, parts[i].sh_size, &total) ||
		    total > TABLES_MAX_SIZE)
			return;
	for (size_t i = 0; i < nr; i++)
		tables_copy(stored, file, parts[i].sh_offset, parts[i].sh_size);
}

struct elffile *tables_open(const struct perfdata_symtab *stored)
{
	int fd = stored->nr_pieces ? memfd_create("tables", MFD_CLOEXEC) : -1;

	for (size_t i = 0; fd >= 0 && i < stored->nr_pieces; i++) {
		const struct perfdata_piece *piece = &stored->pieces[i];

		if (tempfile_write(fd, piece->offset, piece->bytes,
				   piece->size)) {
			close(fd);
			return NULL;
		}
	}
	return elffile_adopt(fd);
}
