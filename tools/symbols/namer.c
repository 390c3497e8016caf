// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "symbols/buildid.h"
#include "symbols/demangle.h"
#include "symbols/kallsyms.h"
#include "symbols/namer.h"
#include "symbols/vdso.h"
#include "util/alloc.h"
#include "util/diag.h"

struct namer {
	const struct namer_opts *opts;
	const struct perfdata_env *env;
	const struct perfdata_trailer *trailer;
	struct utsname uts;
	struct hashmap stored; /* the trailer's FILE tables, by hash of path */
	struct strpool names;

	struct dso kernel; /* with its modules */
	char *anchor;
	u64 anchor_addr;
	const char *kernel_problem;

	struct namer_failures missing, changed;
};

static u64 namer_hash_path(const char *path)
{
	return hash_bytes(path, strlen(path));
}

struct namer *namer_new(const struct namer_opts *opts,
			const struct perfdata_env *env,
			const struct perfdata_trailer *trailer)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	namer->opts = opts;
	namer->env = env;
	namer->trailer = trailer;
	namer->kernel.kind = DSO_KERNEL;
	namer->kernel.path = DSO_KERNEL_PATH;
	uname(&namer->uts);
	for (size_t i = 0; i < trailer->nr_symtabs; i++) {
		const struct perfdata_symtab *stored = trailer->symtabs[i];

		if (stored->kind == PERFDATA_SYMTAB_FILE)
			hashmap_add(&namer->stored,
				    namer_hash_path(stored->path), stored);
	}
	return namer;
}

void namer_anchor_kernel(struct namer *namer, const char *name, u64 addr)
{
	free(namer->anchor);
	namer->anchor = xstrdup(name);
	namer->anchor_addr = addr;
}

static bool namer_describes(const void *item, const void *arg)
{
	const struct perfdata_symtab *stored = item;
	const struct dso *dso = arg;

	if (strcmp(stored->path, dso->path))
		return false;
	if (dso->kind == DSO_VDSO)
		return stored->ino == dso->id.narrow;
	if (dso->id.build_id.size)
		return buildid_equal(&stored->build_id, &dso->id.build_id);
	return stored->maj == dso->id.maj && stored->min == dso->id.min &&
	       stored->ino == dso->id.ino &&
	       stored->ino_generation == dso->id.ino_generation;
}

static void namer_add_stored(struct symtab *tab,
			     const struct perfdata_symtab *stored,
			     const char *module)
{
	for (size_t i = 0; i < stored->nr_symbols; i++) {
		const struct perfdata_symbol *sym = &stored->symbols[i];

		symtab_add(tab, &(struct symbol){ .start = sym->start,
						  .end = sym->start + sym->size,
						  .name = sym->name,
						  .module = module });
	}
}

static void namer_open_kernel(struct namer *namer, struct dso *kernel)
{
	for (size_t i = 0; i < namer->trailer->nr_symtabs; i++) {
		const struct perfdata_symtab *stored =
			namer->trailer->symtabs[i];
		bool core = !strcmp(stored->path, DSO_KERNEL_PATH);

		if (stored->kind != PERFDATA_SYMTAB_KERNEL)
			continue;
		if (core)
			kernel->stored = stored;
		namer_add_stored(&kernel->embedded, stored,
				 core ? NULL : stored->path);
	}
}

static void namer_open(struct namer *namer, struct dso *dso)
{
	dso->opened = true;
	if (dso->kind == DSO_KERNEL) {
		namer_open_kernel(namer, dso);
	} else {
		dso->stored = hashmap_match(&namer->stored,
					    namer_hash_path(dso->path),
					    namer_describes, dso);
		if (dso->stored)
			namer_add_stored(&dso->embedded, dso->stored, NULL);
	}
	symtab_sort(&dso->embedded);
}

bool namer_has_kernel(struct namer *namer)
{
	if (!namer->kernel.opened)
		namer_open(namer, &namer->kernel);
	return namer->kernel.stored || namer->opts->kallsyms;
}

/* The best that the recording knows; its size is 0 if that is nothing. */
static const struct perfdata_build_id *namer_build_id(const struct namer *namer,
						      const struct dso *dso)
{
	if (dso->id.build_id.size)
		return &dso->id.build_id;
	if (dso->stored)
		return &dso->stored->build_id;
	for (size_t i = 0; i < namer->env->nr_binaries; i++)
		if (!strcmp(namer->env->binaries[i].path, dso->path))
			return &namer->env->binaries[i].build_id;
	return &dso->id.build_id;
}

static bool namer_same_machine(const struct namer *namer)
{
	const struct perfdata_env *env = namer->env;

	return env->hostname && !strcmp(env->hostname, namer->uts.nodename) &&
	       env->os_release && !strcmp(env->os_release, namer->uts.release);
}

static bool namer_is_newer(const struct namer *namer,
			   const struct elffile *file)
{
	const struct timespec *written = &namer->opts->written;
	struct stat st;

	if (!written->tv_sec || fstat(file->fd, &st))
		return false;
	return st.st_mtim.tv_sec != written->tv_sec ?
		       st.st_mtim.tv_sec > written->tv_sec :
		       st.st_mtim.tv_nsec > written->tv_nsec;
}

/*
 * With no build id to go by, take the user's word for a sysroot. Otherwise it
 * takes the same inode, unchanged, on the same machine. A stored table without
 * segments means that the recorder already found the file changed.
 */
static struct elffile *namer_open_unidentified(const struct namer *namer,
					       const struct dso *dso)
{
	const char *sysroot = namer->opts->paths.sysroot;
	struct elffile *file;

	if (dso->kind == DSO_VDSO)
		return namer_same_machine(namer) ? vdso_open(dso->id.narrow) :
						   NULL;
	if (sysroot) {
		char *path = xasprintf("%s/%s", sysroot, dso->path);

		file = elffile_open(path);
		free(path);
		return file;
	}
	if ((dso->stored && !dso->stored->nr_segments) ||
	    (namer->env->hostname ? !namer_same_machine(namer) : !dso->id.ino))
		return NULL;
	file = elffile_open(dso->path);
	if (file && dso_matches(dso, file) && !namer_is_newer(namer, file))
		return file;
	elffile_close(file);
	return NULL;
}

static struct elffile *namer_open_binary(const struct namer *namer,
					 const struct dso *dso,
					 const struct perfdata_build_id *id)
{
	if (!id->size)
		return namer_open_unidentified(namer, dso);
	if (dso->kind == DSO_VDSO) {
		struct elffile *file = vdso_open(dso->id.narrow);

		if (file && buildid_equal(id, &file->build_id))
			return file;
		elffile_close(file);
	}
	return debugfile_find_binary(&namer->opts->paths, dso->path, id);
}

struct elffile *namer_open_code(struct namer *namer, struct dso *dso,
				struct namer_code *code)
{
	struct elffile *binary;

	*code = (struct namer_code){};
	if (dso->kind != DSO_FILE && dso->kind != DSO_VDSO)
		return NULL;
	if (!dso->opened)
		namer_open(namer, dso);
	binary = namer_open_binary(namer, dso, namer_build_id(namer, dso));
	if (binary) {
		code->segments = elffile_segments(binary, &code->nr_segments);
	} else if (dso->stored && dso->stored->nr_segments) {
		code->nr_segments = dso->stored->nr_segments;
		code->segments =
			xcalloc(code->nr_segments, sizeof(*code->segments));
		memcpy(code->segments, dso->stored->segments,
		       code->nr_segments * sizeof(*code->segments));
	}
	return binary;
}

bool namer_code_address(const struct namer_code *code, u64 offset, u64 *vaddr)
{
	for (size_t i = 0; i < code->nr_segments; i++) {
		const struct perfdata_segment *segment = &code->segments[i];

		if (offset - segment->offset < segment->size) {
			*vaddr = offset - segment->offset + segment->vaddr;
			return true;
		}
	}
	return false;
}

struct elffile *namer_open_debug(const struct namer *namer,
				 const struct dso *dso, const char *section)
{
	const struct perfdata_build_id *id = namer_build_id(namer, dso);

	return debugfile_find_section(&namer->opts->paths, dso->path, id,
				      namer_open_binary(namer, dso, id),
				      section);
}

void namer_failures_add(struct namer_failures *list, const char *path)
{
	if (list->nr < NAMER_MAX_LISTED)
		list->paths[list->nr] = path;
	list->nr++;
}

static void namer_note_failure(struct namer *namer, const struct dso *dso)
{
	struct elffile *other = elffile_open(dso->path);

	namer_failures_add(other ? &namer->changed : &namer->missing,
			   dso->path);
	elffile_close(other);
}

static void namer_search_binary(struct namer *namer, struct dso *dso)
{
	struct namer_code code;
	struct elffile *binary = namer_open_code(namer, dso, &code);
	struct elfsyms dest = { &dso->local, code.segments, code.nr_segments };

	if (code.nr_segments)
		debugfile_load(&namer->opts->paths, dso->path,
			       namer_build_id(namer, dso), binary, &dest);
	else if (dso->kind == DSO_FILE && !dso->maybe_jit)
		namer_note_failure(namer, dso);
	free(code.segments);
	elffile_close(binary);
}

/* How far the recorded kernel lay from where the list in @path has it. */
static u64 namer_kernel_shift(const struct namer *namer, const char *path)
{
	u64 addr = namer->anchor_addr ? kallsyms_address(path, namer->anchor) :
					0;

	return addr ? namer->anchor_addr - addr : 0;
}

static bool namer_kernel_is_running(const struct namer *namer,
				    const struct perfdata_build_id *id)
{
	struct perfdata_build_id running;

	if (id->size)
		return buildid_of_kernel(&running) &&
		       buildid_equal(id, &running);
	if (!namer->anchor_addr)
		return namer_same_machine(namer);
	return (!namer->env->hostname || namer_same_machine(namer)) &&
	       kallsyms_address(KALLSYMS_PATH, namer->anchor) ==
		       namer->anchor_addr;
}

static int namer_load_kallsyms(struct namer *namer, const char *path)
{
	return kallsyms_load(&namer->kernel.local, path,
			     namer_kernel_shift(namer, path));
}

/* perf keeps the list of each kernel that it records. */
static int namer_load_cached_kallsyms(struct namer *namer,
				      const struct perfdata_build_id *id)
{
	const char *home = getenv("HOME");
	char text[BUILDID_TEXT_SIZE], *path;
	int err;

	if (!home || !id->size)
		return -ENOENT;
	buildid_format(id, text);
	path = xasprintf("%s/.debug/" DSO_KERNEL_PATH "/%s/kallsyms", home,
			 text);
	err = namer_load_kallsyms(namer, path);
	free(path);
	return err;
}

static void namer_search_kernel(struct namer *namer, struct dso *kernel)
{
	const struct perfdata_build_id *id = namer_build_id(namer, kernel);

	if (namer->opts->kallsyms) {
		if (namer_load_kallsyms(namer, namer->opts->kallsyms))
			namer->kernel_problem =
				"the --kallsyms file gives no addresses";
	} else if (kernel->embedded.nr) {
		return;
	} else if (kernel->stored && !namer->anchor_addr) {
		namer->kernel_problem =
			"kernel.kptr_restrict hid them from the recorder";
	} else if (namer_kernel_is_running(namer, id)) {
		if (namer_load_kallsyms(namer, KALLSYMS_PATH))
			namer->kernel_problem = KALLSYMS_PATH
				" gives this user no addresses";
	} else if (namer_load_cached_kallsyms(namer, id)) {
		namer->kernel_problem = "another kernel was recorded";
	}
}

static struct symbol *namer_look_up(struct namer *namer, struct dso *dso,
				    u64 offset)
{
	struct symbol *sym;

	if (dso->kind == DSO_MEMORY)
		return NULL;
	if (!dso->opened)
		namer_open(namer, dso);
	sym = symtab_find(&dso->embedded, offset);
	if (sym)
		return sym;
	if (!dso->searched) {
		dso->searched = true;
		if (dso->kind == DSO_KERNEL)
			namer_search_kernel(namer, dso);
		else
			namer_search_binary(namer, dso);
		symtab_sort(&dso->local);
	}
	return symtab_find(&dso->local, offset);
}

const char *namer_intern(struct namer *namer, const char *name)
{
	char *plain = namer->opts->mangled ? NULL : demangle(name);

	name = strpool_intern(&namer->names, plain ?: name);
	free(plain);
	return name;
}

const struct symbol *namer_find(struct namer *namer, struct dso *dso,
				u64 offset)
{
	struct symbol *sym = namer_look_up(namer, dso, offset);

	if (sym && !sym->shown)
		sym->shown = namer_intern(namer, sym->name);
	return sym;
}

const struct symbol *namer_find_kernel(struct namer *namer, u64 addr)
{
	return namer_find(namer, &namer->kernel, addr);
}

void namer_failures_warn(const struct namer_failures *list, const char *what,
			 const char *why)
{
	for (size_t i = 0; i < list->nr && i < NAMER_MAX_LISTED; i++)
		diag_warn("no %s for %s: %s", what, list->paths[i], why);
	if (list->nr > NAMER_MAX_LISTED)
		diag_warn("the same goes for %zu more",
			  list->nr - NAMER_MAX_LISTED);
}

void namer_explain(const struct namer *namer)
{
	namer_failures_warn(
		&namer->changed, "symbols",
		"the file here is not known to be the build that ran");
	namer_failures_warn(&namer->missing, "symbols",
			    "no readable ELF file of that name is here");
	if (namer->changed.nr || namer->missing.nr)
		diag_hint(
			"give the recorded binaries with --sysroot or --debug-dir");
	if (namer->kernel_problem) {
		diag_warn("no kernel symbols: %s", namer->kernel_problem);
		diag_hint("copy the recorded machine's " KALLSYMS_PATH
			  " as root, and give it with --kallsyms");
	}
}

void namer_free(struct namer *namer)
{
	symtab_clear(&namer->kernel.embedded);
	symtab_clear(&namer->kernel.local);
	hashmap_clear(&namer->stored);
	strpool_clear(&namer->names);
	free(namer->anchor);
	free(namer);
}
