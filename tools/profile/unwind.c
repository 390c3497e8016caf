// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "profile/unwind.h"
#include "symbols/cfi.h"
#include "util/alloc.h"
#include "util/diag.h"
#include "util/optional.h"

/* A few chains end early in any recording, as when a task starts or ends. */
#define UNWIND_WARN_SHARE 0.02

/* The chains that ended for one reason, in all and by binary. */
struct unwind_losses {
	u64 nr;
	struct hashmap by_dso;
};

struct unwinder {
	struct resolver *resolver;
	const struct perfdata_env *env;
	struct cfi *cfi; /* NULL without libdw */

	struct perfdata_record record;
	u64 *chain;
	size_t nr, cap;

	u64 samples, foreign, overrun, broken;
	u64 stack_size;
	struct unwind_losses no_file, no_entry;
};

struct unwinder *unwinder_new(struct resolver *resolver,
			      const struct perfdata_env *env)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->resolver = resolver;
	unwinder->env = env;
	unwinder->cfi = cfi_new(resolver->namer);
	return unwinder;
}

static void unwind_append(struct unwinder *unwinder, u64 entry)
{
	unwinder->chain = xgrow(unwinder->chain, &unwinder->cap,
				unwinder->nr + 1, sizeof(entry));
	unwinder->chain[unwinder->nr++] = entry;
}

static void unwind_lose(struct unwind_losses *losses, const struct dso *dso)
{
	struct hashmap_slot *slot =
		hashmap_find(&losses->by_dso, (uintptr_t)dso, NULL, NULL);

	losses->nr++;
	if (slot)
		slot->value++;
	else
		hashmap_add_number(&losses->by_dso, (uintptr_t)dso, 1);
}

/* Linkers write no table for a PLT where it leaves the link register alone. */
static bool unwind_in_plt(struct unwinder *unwinder, struct dso *dso,
			  u64 offset)
{
	const struct symbol *sym =
		namer_find(unwinder->resolver->namer, dso, offset);
	const char *suffix = sym ? strrchr(sym->name, '@') : NULL;

	return suffix && !strcmp(suffix, "@plt");
}

static enum regs_step unwind_step(struct unwinder *unwinder, struct dso *dso,
				  u64 offset, const struct dso *callee,
				  struct regs *regs)
{
	const struct regs_arch *arch = regs->arch;
	enum regs_step step;
	u64 value;

	if (dso->maybe_jit || !regs_get(regs, arch->sp, &value))
		return regs_follow_fp(regs);
	/* The vDSO calls nothing outside it, so that was a signal handler. */
	if (arch->sigframe && dso->kind == DSO_VDSO && regs->returns &&
	    callee != dso)
		return regs_leave_signal(regs);
	if (arch->lr && !regs->returns && regs_get(regs, arch->lr, &value) &&
	    unwind_in_plt(unwinder, dso, offset)) {
		regs_return(regs, value);
		return REGS_STEPPED;
	}
	step = cfi_step(unwinder->cfi, dso, offset, regs);
	if (dso->kind == DSO_VDSO &&
	    (step == REGS_NO_FILE || step == REGS_NO_ENTRY))
		return regs_follow_fp(regs);
	return step;
}

/*
 * On Arm, glibc has no table for the function that starts a thread, nor a name
 * once it is stripped. Its other functions that call back do have tables.
 */
static bool unwind_starts_thread(struct unwinder *unwinder, struct dso *dso,
				 u64 offset, const struct dso *callee)
{
	const struct symbol *sym =
		namer_find(unwinder->resolver->namer, dso, offset);

	if (sym)
		return !strcmp(sym->name, "start_thread");
	return callee && callee != dso && !strcmp(dso->name, "libc.so.6");
}

/* A caller's frame lies above, but for a leaf's or a signal handler's caller. */
static bool unwind_advanced(const struct regs *before, const struct regs *after)
{
	u64 old, new;

	if (!before->returns || !after->returns ||
	    !regs_get(before, before->arch->sp, &old) ||
	    !regs_get(after, after->arch->sp, &new))
		return true;
	return new > old;
}

static const struct map *unwind_find_map(struct maps *maps,
					 const struct regs *regs, u64 *offset)
{
	u64 site = regs->value[regs->arch->pc] - regs->returns;
	const struct map *map = maps_find(maps, site);

	*offset = map ? map_offset(map, site) : 0;
	return map;
}

static void unwind_walk(struct unwinder *unwinder, struct maps *maps,
			struct regs *regs)
{
	enum regs_step step = REGS_STEPPED;
	const struct dso *callee = NULL;
	const struct map *map;
	u64 offset;

	map = unwind_find_map(maps, regs, &offset);
	for (int depth = 0; map && depth < UNWIND_MAX_FRAMES; depth++) {
		struct regs before = *regs;

		regs->overrun = false;
		step = unwind_step(unwinder, map->dso, offset, callee, regs);
		if (step != REGS_STEPPED || !regs->value[regs->arch->pc])
			break;
		callee = map->dso;
		map = unwind_find_map(maps, regs, &offset);
		if (!map || !unwind_advanced(&before, regs)) {
			step = REGS_BROKEN;
			break;
		}
		/* The frame after a context is taken for no return address. */
		if (!regs->returns)
			unwind_append(unwinder, PERF_CONTEXT_USER);
		unwind_append(unwinder, regs->value[regs->arch->pc]);
	}
	if (step == REGS_NO_ENTRY && regs->arch->machine == EM_ARM &&
	    unwind_starts_thread(unwinder, map->dso, offset, callee))
		return;
	if (step == REGS_NO_FILE)
		unwind_lose(&unwinder->no_file, map->dso);
	else if (step == REGS_NO_ENTRY)
		unwind_lose(&unwinder->no_entry, map->dso);
	else if (step == REGS_BROKEN && regs->overrun)
		unwinder->overrun++;
	else if (step == REGS_BROKEN)
		unwinder->broken++;
}

const struct perfdata_record *
unwinder_apply(struct unwinder *unwinder, const struct perfdata_record *record)
{
	const struct perfdata_sample *sample = &record->sample;
	struct task *task;
	struct regs regs;

	unwinder->samples++;
	unwinder->stack_size = sample->stack_size;
	if (!regs_load(&regs, unwinder->env->arch, record)) {
		unwinder->foreign++;
		return record;
	}
	unwinder->nr = 0;
	for (u32 i = 0; i < sample->nr_callchain &&
			sample->callchain[i] != (u64)PERF_CONTEXT_USER;
	     i++)
		unwind_append(unwinder, sample->callchain[i]);
	unwind_append(unwinder, PERF_CONTEXT_USER);
	unwind_append(unwinder, regs.value[regs.arch->pc]);
	task = tasks_get(&unwinder->resolver->tasks, record->pid, record->tid);
	if (unwinder->cfi)
		unwind_walk(unwinder, task->process->maps, &regs);

	unwinder->record = *record;
	unwinder->record.sample.callchain = unwinder->chain;
	unwinder->record.sample.nr_callchain = unwinder->nr;
	return &unwinder->record;
}

/* The percentage of all chains that @nr is, or 0 if it is too few to mention. */
static double unwind_percent(const struct unwinder *unwinder, u64 nr)
{
	double share = (double)nr / unwinder->samples;

	return share >= UNWIND_WARN_SHARE ? 100 * share : 0;
}

static bool unwind_warn(const struct unwinder *unwinder,
			const struct unwind_losses *losses, const char *why)
{
	const struct dso *worst = NULL;
	u64 most = 0;

	if (!unwind_percent(unwinder, losses->nr))
		return false;
	hashmap_for_each(&losses->by_dso, slot) {
		if (slot->value > most) {
			most = slot->value;
			worst = (const struct dso *)(uintptr_t)slot->key;
		}
	}
	diag_warn("%.0f%% of the call chains end early, most in %s: %s",
		  unwind_percent(unwinder, losses->nr),
		  worst ? worst->path : "", why);
	return true;
}

void unwinder_explain(const struct unwinder *unwinder)
{
	if (!unwinder->cfi) {
		diag_warn(
			"the call chains lack their user frames: " OPTIONAL_NO_LIBDW);
		diag_hint(OPTIONAL_GET_LIBDW);
		return;
	}
	if (unwinder->foreign) {
		diag_warn(
			"some stacks were not unwound: only those of x86-64, arm64, Arm and riscv64 programs can be");
		diag_hint("record with -g, which follows frame pointers");
	}
	if (unwind_warn(
		    unwinder, &unwinder->no_file,
		    "its unwind tables are neither in the recording nor here"))
		diag_hint("give the recorded binaries with --sysroot");
	if (unwind_warn(unwinder, &unwinder->no_entry,
			"that code has no unwind table"))
		diag_hint(
			"build it with -fasynchronous-unwind-tables or -g, or give its debug file with --sysroot or --debug-dir");
	if (unwind_percent(unwinder, unwinder->overrun)) {
		diag_warn(
			"%.0f%% of the call chains end early: the stack is deeper than the %u bytes that were copied",
			unwind_percent(unwinder, unwinder->overrun),
			(u32)unwinder->stack_size);
		diag_hint("record with --call-graph dwarf,BYTES, up to 65528");
	}
	if (unwind_percent(unwinder, unwinder->broken))
		diag_warn(
			"%.0f%% of the call chains end early: the unwind tables do not fit the stack",
			unwind_percent(unwinder, unwinder->broken));
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	cfi_free(unwinder->cfi);
	hashmap_clear(&unwinder->no_file.by_dso);
	hashmap_clear(&unwinder->no_entry.by_dso);
	free(unwinder->chain);
	free(unwinder);
}
