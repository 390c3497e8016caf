// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "symbols/buildid.h"
#include "symbols/capture.h"
#include "symbols/debugfile.h"
#include "symbols/kallsyms.h"
#include "symbols/tables.h"
#include "symbols/vdso.h"
#include "util/alloc.h"

/* Beyond this, or a quarter of RLIMIT_NOFILE, files are opened at the end. */
#define CAPTURE_MAX_OPEN 4096

struct capture_dso {
	struct hashmap hits;
	int fd; /* or -1 */
	struct stat st; /* when @fd was opened */
	u64 wall_ns; /* of the first mapping */
};

/* A set of addresses is a sparse bitmap: 64 of them to a slot. */
static void capture_mark(struct hashmap *hits, u64 addr)
{
	struct hashmap_slot *slot = hashmap_find(hits, addr / 64, NULL, NULL);

	if (slot)
		slot->value |= 1ULL << addr % 64;
	else
		hashmap_add_number(hits, addr / 64, 1ULL << addr % 64);
}

static int capture_compare(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Empty the set into an ascending array. */
static u64 *capture_take(struct hashmap *hits, size_t *nr)
{
	size_t total = 0;
	u64 *addrs;

	hashmap_for_each(hits, slot)
		total += __builtin_popcountll(slot->value);
	addrs = xcalloc(total, sizeof(*addrs));
	*nr = 0;
	hashmap_for_each(hits, slot)
		for (u64 bits = slot->value; bits; bits &= bits - 1)
			addrs[(*nr)++] = slot->key * 64 + __builtin_ctzll(bits);
	hashmap_clear(hits);
	qsort(addrs, *nr, sizeof(*addrs), capture_compare);
	return addrs;
}

static struct capture_dso *capture_state(struct dso *dso)
{
	if (!dso->capture) {
		dso->capture = xcalloc(1, sizeof(*dso->capture));
		dso->capture->fd = -1;
	}
	return dso->capture;
}

void capture_hit(struct dso *dso, u64 offset)
{
	if (dso->kind == DSO_FILE || dso->kind == DSO_VDSO)
		capture_mark(&capture_state(dso)->hits, offset);
}

void capture_hit_kernel(struct capture *capture, u64 addr)
{
	capture_mark(&capture->kernel_hits, addr);
}

static u64 capture_ns(const struct timespec *ts)
{
	return ts->tv_sec * NSEC_PER_SEC + ts->tv_nsec;
}

/*
 * A file that is overwritten keeps its inode. A time in the future says nothing:
 * boards without a battery start in 1970.
 */
static bool capture_written_since(const struct stat *st, u64 wall_ns)
{
	u64 written = capture_ns(&st->st_mtim);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return wall_ns && written > wall_ns && written <= capture_ns(&now);
}

/* Hold @path open if it is @dso. Frees @path. */
static bool capture_try(struct dso *dso, char *path)
{
	struct capture_dso *state = dso->capture;
	struct elffile *file = elffile_open(path);

	free(path);
	if (file && dso_matches(dso, file) && !fstat(file->fd, &state->st) &&
	    (dso->id.build_id.size ||
	     !capture_written_since(&state->st, state->wall_ns)))
		state->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	elffile_close(file);
	return state->fd >= 0;
}

static bool capture_has_room(const struct capture *capture)
{
	struct rlimit limit;

	return capture->nr_open < CAPTURE_MAX_OPEN &&
	       !getrlimit(RLIMIT_NOFILE, &limit) &&
	       capture->nr_open < limit.rlim_cur / 4;
}

void capture_pin(struct capture *capture, struct dso *dso,
		 const struct perfdata_mmap *mmap, u64 wall_ns)
{
	struct capture_dso *state;

	if (dso->kind != DSO_FILE)
		return;
	state = capture_state(dso);
	if (!state->wall_ns)
		state->wall_ns = wall_ns;
	if (state->fd >= 0 || !capture_has_room(capture))
		return;

	/*
	 * The path as the task sees it; then the two ways to a deleted file, of
	 * which the first takes privilege; then ours, in case the task is gone.
	 */
	if (capture_try(dso,
			xasprintf("/proc/%u/root%s", mmap->pid, dso->path)) ||
	    capture_try(dso,
			xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
				  mmap->pid, mmap->start,
				  mmap->start + mmap->len)) ||
	    ((dso->id.build_id.size || dso->id.ino) &&
	     capture_try(dso, xasprintf("/proc/%u/exe", mmap->pid))) ||
	    capture_try(dso, xstrdup(dso->path)))
		capture->nr_open++;
}

/* The file of @dso, unless it was out of reach or has been overwritten. */
static struct elffile *capture_open(struct dso *dso)
{
	struct capture_dso *state = dso->capture;
	struct elffile *file;
	struct stat st;

	if (dso->kind == DSO_VDSO)
		return vdso_open(dso->id.narrow);
	if (state->fd < 0 && !capture_try(dso, xstrdup(dso->path)))
		return NULL;
	file = elffile_adopt(state->fd);
	state->fd = -1;
	if (file && dso_matches(dso, file) && !fstat(file->fd, &st) &&
	    (dso->id.build_id.size ||
	     (st.st_size == state->st.st_size &&
	      capture_ns(&st.st_mtim) == capture_ns(&state->st.st_mtim))))
		return file;
	elffile_close(file);
	return NULL;
}

/*
 * The size to store for each symbol: 0 if no address falls in it. An unsized one
 * is cut after its last address, as a restricted table may lack what ends it.
 */
static u64 *capture_sizes(const struct symtab *tab, const u64 *addrs, size_t nr)
{
	u64 *sizes = xcalloc(tab->nr, sizeof(*sizes));

	for (size_t i = 0; i < nr; i++) {
		const struct symbol *sym = symtab_find(tab, addrs[i]);

		if (sym)
			sizes[sym - tab->symbols] =
				(sym->unsized ? addrs[i] + 1 : sym->end) -
				sym->start;
	}
	return sizes;
}

static void capture_store_symbols(struct dso *dso, const struct elffile *file,
				  struct perfdata_symtab *stored)
{
	struct symtab tab = {};
	struct elfsyms dest = { .tab = &tab };
	struct perfdata_segment *segments;
	u64 *addrs, *sizes;
	size_t nr;

	segments = elffile_segments(file, &dest.nr_segments);
	dest.segments = segments;
	for (size_t i = 0; i < dest.nr_segments; i++)
		perfdata_symtab_add_segment(stored, segments[i].offset,
					    segments[i].vaddr,
					    segments[i].size);

	addrs = capture_take(&dso->capture->hits, &nr);
	symtab_restrict(&tab, addrs, nr);
	debugfile_load(&(struct debugfile_paths){}, dso->path, &file->build_id,
		       file, &dest);
	symtab_sort(&tab);
	sizes = capture_sizes(&tab, addrs, nr);
	for (size_t i = 0; i < tab.nr; i++)
		if (sizes[i])
			perfdata_symtab_add(stored, tab.symbols[i].start,
					    sizes[i], 0, tab.symbols[i].name);
	symtab_clear(&tab);
	free(sizes);
	free(addrs);
	free(segments);
}

/*
 * A binary that cannot be read still gets a table, with no segments. That tells
 * a reader not to trust whatever it finds under the path.
 */
static void capture_store_dso(const struct capture *capture, struct dso *dso,
			      struct perfdata_env *env,
			      struct perfdata_trailer *trailer)
{
	struct elffile *file = capture_open(dso);
	struct perfdata_symtab *stored;

	stored = perfdata_trailer_add(trailer, PERFDATA_SYMTAB_FILE, dso->path);
	stored->build_id = file ? file->build_id : dso->id.build_id;
	stored->maj = dso->id.maj;
	stored->min = dso->id.min;
	/* There is a vDSO for each word size, and it has no inode. */
	stored->ino = dso->kind == DSO_VDSO ? dso->id.narrow : dso->id.ino;
	stored->ino_generation = dso->id.ino_generation;
	if (stored->build_id.size)
		perfdata_env_add_binary(env, dso->path, &stored->build_id,
					PERF_RECORD_MISC_USER);
	if (file)
		capture_store_symbols(dso, file, stored);
	if (file && capture->tables)
		tables_store(stored, file);
	elffile_close(file);
}

static void capture_store_kernel(struct capture *capture,
				 struct perfdata_env *env,
				 struct perfdata_trailer *trailer)
{
	struct hashmap tables = {}; /* by the interned name of the module */
	struct perfdata_symtab *stored;
	struct symtab tab = {};
	u64 *addrs, *sizes;
	size_t nr;

	stored = perfdata_trailer_add(trailer, PERFDATA_SYMTAB_KERNEL,
				      DSO_KERNEL_PATH);
	hashmap_add(&tables, 0, stored);
	if (buildid_of_kernel(&stored->build_id))
		perfdata_env_add_binary(env, DSO_KERNEL_PATH, &stored->build_id,
					PERF_RECORD_MISC_KERNEL);

	addrs = capture_take(&capture->kernel_hits, &nr);
	symtab_restrict(&tab, addrs, nr);
	/* If this fails, the empty table makes the report say why. */
	kallsyms_load(&tab, KALLSYMS_PATH, 0);
	symtab_sort(&tab);
	sizes = capture_sizes(&tab, addrs, nr);
	for (size_t i = 0; i < tab.nr; i++) {
		const struct symbol *sym = &tab.symbols[i];

		if (!sizes[i])
			continue;
		stored = hashmap_get(&tables, (uintptr_t)sym->module);
		if (!stored) {
			stored = perfdata_trailer_add(
				trailer, PERFDATA_SYMTAB_KERNEL, sym->module);
			hashmap_add(&tables, (uintptr_t)sym->module, stored);
		}
		perfdata_symtab_add(stored, sym->start, sizes[i], 0, sym->name);
	}
	hashmap_clear(&tables);
	symtab_clear(&tab);
	free(sizes);
	free(addrs);
}

void capture_store(struct capture *capture, struct dso_list *dsos,
		   struct perfdata_env *env, struct perfdata_trailer *trailer)
{
	if (capture->kernel_hits.nr)
		capture_store_kernel(capture, env, trailer);
	for (size_t i = 0; i < dsos->nr; i++)
		if (dsos->dsos[i]->capture && dsos->dsos[i]->capture->hits.nr)
			capture_store_dso(capture, dsos->dsos[i], env, trailer);
}

void capture_clear(struct capture *capture, struct dso_list *dsos)
{
	for (size_t i = 0; i < dsos->nr; i++) {
		struct capture_dso *state = dsos->dsos[i]->capture;

		if (!state)
			continue;
		if (state->fd >= 0)
			close(state->fd);
		hashmap_clear(&state->hits);
		free(state);
		dsos->dsos[i]->capture = NULL;
	}
	hashmap_clear(&capture->kernel_hits);
	capture->nr_open = 0;
}
