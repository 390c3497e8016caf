// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file is believed only if its build id is the one sought or, for a binary
 * without one, if its checksum is the one in .gnu_debuglink.
 */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/buildid.h"
#include "symbols/debugfile.h"

#define DEBUGFILE_SYSTEM_DIR "/usr/lib/debug"

struct debugfile_search {
	const struct debugfile_paths *paths;
	const char *path; /* of the binary, as recorded */
	const char *base; /* its last component */
	const struct perfdata_build_id *id;
	bool want_code; /* the binary itself; else a symbol table */
	const char *want_section; /* instead of either */
	bool have_binary; /* so whatever lies at @path has nothing to add */
	char *link;
	u32 crc;
	struct elffile *found;
};

static bool debugfile_fits(const struct debugfile_search *search,
			   const struct elffile *file)
{
	GElf_Shdr shdr;

	if (search->id->size ?
		    !buildid_equal(search->id, &file->build_id) :
		    !search->link || elffile_crc(file) != search->crc)
		return false;
	if (search->want_section)
		return elffile_find_section(file, search->want_section, &shdr);
	elffile_for_each_section(file, shdr) {
		if (!search->want_code && shdr.sh_type == SHT_SYMTAB)
			return true;
		if (search->want_code && shdr.sh_flags & SHF_EXECINSTR)
			return shdr.sh_type != SHT_NOBITS;
	}
	return search->want_code;
}

static __printf(2, 3) void debugfile_try(struct debugfile_search *search,
					 const char *fmt, ...)
{
	struct elffile *file;
	char path[PATH_MAX];
	va_list args;
	size_t len;

	if (search->found)
		return;
	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	file = len < sizeof(path) ? elffile_open(path) : NULL;
	if (file && debugfile_fits(search, file))
		search->found = file;
	else
		elffile_close(file);
}

/* The layouts of gdb, of perf's cache, and of debuginfod's client cache. */
static void debugfile_try_id(struct debugfile_search *search, const char *root,
			     const char *dir)
{
	static const char *const endings[] = { ".debug", "", "/debug", "/elf",
					       "/vdso" };
	char id[BUILDID_TEXT_SIZE];

	if (!search->id->size)
		return;
	buildid_format(search->id, id);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		debugfile_try(search, "%s%s/.build-id/%.2s/%s%s", root, dir, id,
			      id + 2, endings[i]);
	debugfile_try(search, "%s%s/%s/debuginfo", root, dir, id);
	debugfile_try(search, "%s%s/%s/executable", root, dir, id);
}

/* In a tree that mirrors the recorded machine's. */
static void debugfile_try_tree(struct debugfile_search *search,
			       const char *root, const char *dir)
{
	int len = search->base - search->path;
	const char *path = search->path;

	if (path[0] != '/')
		return;
	if (search->link) {
		debugfile_try(search, "%s%s%.*s%s", root, dir, len, path,
			      search->link);
		debugfile_try(search, "%s%s%.*s.debug/%s", root, dir, len, path,
			      search->link);
	}
	if (!search->id->size)
		return;
	if (*root || *dir || !search->have_binary)
		debugfile_try(search, "%s%s%s", root, dir, path);
	debugfile_try(search, "%s%s%s.debug", root, dir, path);
	debugfile_try(search, "%s%s%.*s.debug/%s", root, dir, len, path,
		      search->base);
}

/* In a directory that the user named, where files may also lie loose. */
static void debugfile_try_dir(struct debugfile_search *search, const char *dir)
{
	debugfile_try_id(search, dir, "");
	debugfile_try_tree(search, dir, "");
	if (search->link)
		debugfile_try(search, "%s/%s", dir, search->link);
	debugfile_try(search, "%s/%s", dir, search->base);
	debugfile_try(search, "%s/%s.debug", dir, search->base);
}

static struct elffile *debugfile_search(struct debugfile_search *search)
{
	const struct debugfile_paths *paths = search->paths;
	const char *home = getenv("HOME");

	search->base = basename(search->path);
	for (size_t i = 0; i < paths->nr_dirs; i++)
		debugfile_try_dir(search, paths->dirs[i]);
	if (paths->sysroot) {
		debugfile_try_id(search, paths->sysroot, DEBUGFILE_SYSTEM_DIR);
		debugfile_try_tree(search, paths->sysroot,
				   DEBUGFILE_SYSTEM_DIR);
		debugfile_try_dir(search, paths->sysroot);
	}
	debugfile_try_id(search, "", DEBUGFILE_SYSTEM_DIR);
	debugfile_try_tree(search, "", DEBUGFILE_SYSTEM_DIR);
	debugfile_try_tree(search, "", "");
	if (home)
		debugfile_try_id(search, home, "/.debug");
	return search->found;
}

struct elffile *debugfile_find_binary(const struct debugfile_paths *paths,
				      const char *path,
				      const struct perfdata_build_id *id)
{
	struct debugfile_search search = {
		.paths = paths,
		.path = path,
		.id = id,
		.want_code = true,
	};

	return debugfile_search(&search);
}

struct elffile *debugfile_find_section(const struct debugfile_paths *paths,
				       const char *path,
				       const struct perfdata_build_id *id,
				       struct elffile *binary,
				       const char *section)
{
	struct debugfile_search search = {
		.paths = paths,
		.path = path,
		.id = binary ? &binary->build_id : id,
		.want_section = section,
	};
	GElf_Shdr shdr;

	if (binary && elffile_find_section(binary, section, &shdr))
		return binary;
	if (binary)
		search.link = elffile_debuglink(binary, &search.crc);
	debugfile_search(&search);
	free(search.link);
	elffile_close(binary);
	return search.found;
}

void debugfile_load(const struct debugfile_paths *paths, const char *path,
		    const struct perfdata_build_id *id,
		    const struct elffile *binary, const struct elfsyms *dest)
{
	struct debugfile_search search = {
		.paths = paths,
		.path = path,
		.id = binary ? &binary->build_id : id,
		.have_binary = binary,
	};
	struct elffile *debug;

	if (binary) {
		elfsyms_load(dest, binary);
		plt_load(dest, binary);
		search.link = elffile_debuglink(binary, &search.crc);
	}
	debug = debugfile_search(&search);
	if (!debug && binary)
		debug = elffile_open_minidebug(binary);
	if (debug && !(binary && elffile_same(binary, debug)))
		elfsyms_load(dest, debug);
	elffile_close(debug);
	free(search.link);
}
