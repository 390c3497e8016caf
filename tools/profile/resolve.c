// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "profile/resolve.h"

const char *const location_unknown = "[unknown]";

static const char location_idle_name[] = "[idle]";
const struct location location_idle = {
	.dso = location_idle_name,
	.dso_name = location_idle_name,
	.symbol = location_idle_name,
};

void resolver_init(struct resolver *resolver, const struct namer_opts *opts,
		   const struct perfdata_reader *reader)
{
	resolver->namer = namer_new(opts, perfdata_reader_env(reader),
				    perfdata_reader_trailer(reader));
	resolver->jit = jit_new(perfdata_reader_events(reader),
				perfdata_reader_env(reader),
				perfdata_reader_trailer(reader),
				opts->paths.sysroot);
}

void resolver_note(struct resolver *resolver,
		   const struct perfdata_record *record)
{
	const char *anchor = tasks_kernel_anchor(record);

	if (anchor)
		namer_anchor_kernel(resolver->namer, anchor,
				    record->mmap.pgoff);
	resolver->epoch++;
	tasks_apply(&resolver->tasks, record);
	jit_note(resolver->jit, record);
}

static void location_set_dso(struct location *loc, const struct dso *dso)
{
	loc->dso = dso->path;
	loc->dso_name = dso->name;
}

static void resolver_locate_kernel(struct resolver *resolver, u64 addr,
				   bool want_symbol, struct location *loc)
{
	const struct map *map = tasks_find_kernel(&resolver->tasks, addr);
	struct dso_list *dsos = &resolver->tasks.dsos;
	const struct symbol *sym;

	if (map)
		location_set_dso(loc, map->dso);
	if (map && map->dso->kind == DSO_KSYMBOL) {
		loc->symbol = namer_intern(resolver->namer, map->dso->path);
		loc->offset = addr - map->start;
		return;
	}
	/*
	 * Search this machine only for a name that is wanted, and only if the
	 * kernel's map tells where KASLR put it.
	 */
	if ((!want_symbol || !resolver->tasks.kernel.dso) &&
	    !namer_has_kernel(resolver->namer))
		return;
	sym = namer_find_kernel(resolver->namer, addr);
	if (!sym)
		return;

	if (map && map->dso->kind == DSO_MODULE) {
		/* The list may be from a time when another module lay here. */
		if (!sym->module || strcmp(sym->module, map->dso->name))
			return;
	} else if (sym->module) {
		/* It was loaded after the recording began. */
		location_set_dso(loc,
				 dso_list_get(dsos, DSO_MODULE, sym->module));
	} else if (!map) {
		location_set_dso(loc, dso_list_get(dsos, DSO_KERNEL,
						   DSO_KERNEL_PATH));
	}
	loc->symbol = sym->shown;
	loc->offset = addr - sym->start;
}

static bool resolver_locate_jit(struct resolver *resolver, u32 pid, u64 addr,
				u64 time, struct location *loc)
{
	struct jit_symbol *sym = jit_find(resolver->jit, pid, addr, time);

	if (!sym)
		return false;
	if (!sym->shown) {
		sym->shown = namer_intern(resolver->namer, sym->name);
		sym->dso = dso_list_get(&resolver->tasks.dsos, DSO_MEMORY,
					sym->path);
	}
	location_set_dso(loc, sym->dso);
	loc->symbol = sym->shown;
	loc->offset = addr - sym->start;
	return true;
}

static void resolver_locate_user(struct resolver *resolver,
				 const struct task *task, u64 addr, u64 time,
				 bool want_symbol, struct location *loc)
{
	const struct map *map = maps_find(task->process->maps, addr);
	const struct symbol *sym;

	loc->fleeting = !map || map->dso->maybe_jit;
	if (loc->fleeting &&
	    resolver_locate_jit(resolver, task->process->pid, addr, time, loc))
		return;
	if (!map)
		return;
	location_set_dso(loc, map->dso);
	loc->file = map->dso;
	loc->file_offset = map_offset(map, addr);
	if (!want_symbol)
		return;
	sym = namer_find(resolver->namer, map->dso, loc->file_offset);
	if (sym) {
		loc->symbol = sym->shown;
		loc->offset = loc->file_offset - sym->start;
	}
}

void resolver_locate(struct resolver *resolver, const struct task *task,
		     u64 time, const struct frame *frame, bool want_symbol,
		     struct location *loc)
{
	*loc = (struct location){
		.dso = location_unknown,
		.dso_name = location_unknown,
		.symbol = location_unknown,
	};
	if (frame->cpumode == PERF_RECORD_MISC_KERNEL)
		resolver_locate_kernel(resolver, frame_site(frame), want_symbol,
				       loc);
	else if (frame->cpumode == PERF_RECORD_MISC_USER)
		resolver_locate_user(resolver, task, frame_site(frame), time,
				     want_symbol, loc);
	loc->offset += frame->returns;
}

void resolver_clear(struct resolver *resolver)
{
	jit_free(resolver->jit);
	namer_free(resolver->namer);
	tasks_clear(&resolver->tasks);
}
