// SPDX-License-Identifier: GPL-2.0-only
#include <byteswap.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "symbols/buildid.h"

static u64 buildid_align(u64 offset, size_t align)
{
	return (offset + align - 1) & ~(u64)(align - 1);
}

bool buildid_from_notes(struct perfdata_build_id *id, const void *notes,
			size_t size, size_t align, bool swapped)
{
	const u8 *bytes = notes;
	Elf32_Nhdr note;

	for (u64 pos = 0; pos + sizeof(note) <= size;) {
		u64 name = pos + sizeof(note), desc;

		memcpy(&note, bytes + pos, sizeof(note));
		if (swapped) {
			note.n_namesz = bswap_32(note.n_namesz);
			note.n_descsz = bswap_32(note.n_descsz);
			note.n_type = bswap_32(note.n_type);
		}
		desc = buildid_align(name + note.n_namesz, align);
		if (desc + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, note.n_namesz)) {
			*id = (struct perfdata_build_id){};
			id->size = note.n_descsz < sizeof(id->data) ?
					   note.n_descsz :
					   sizeof(id->data);
			memcpy(id->data, bytes + desc, id->size);
			return true;
		}
		pos = buildid_align(desc + note.n_descsz, align);
	}
	return false;
}

bool buildid_of_kernel(struct perfdata_build_id *id)
{
	FILE *file = fopen("/sys/kernel/notes", "re");
	u8 notes[4096];
	size_t size;

	if (!file)
		return false;
	size = fread(notes, 1, sizeof(notes), file);
	fclose(file);
	return buildid_from_notes(id, notes, size, 4, false);
}

/* Before Linux 5.10, perf padded short ids with zeros and gave no length. */
bool buildid_equal(const struct perfdata_build_id *a,
		   const struct perfdata_build_id *b)
{
	if (!a->size || !b->size)
		return false;
	for (size_t i = 0; i < sizeof(a->data); i++)
		if ((i < a->size ? a->data[i] : 0) !=
		    (i < b->size ? b->data[i] : 0))
			return false;
	return true;
}

void buildid_format(const struct perfdata_build_id *id,
		    char text[BUILDID_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < id->size && i < sizeof(id->data); i++)
		text += sprintf(text, "%02x", id->data[i]);
}
