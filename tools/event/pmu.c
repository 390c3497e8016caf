// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "event/pmu.h"
#include "util/alloc.h"
#include "util/sysfile.h"

#define PMU_DEVICES "%s/bus/event_source/devices"

static const char *pmu_sysfs = "/sys";
static struct pmu *pmus;
static size_t nr_pmus;

void pmu_set_sysfs(const char *root)
{
	for (size_t i = 0; i < nr_pmus; i++) {
		free(pmus[i].name);
		free(pmus[i].dir);
		number_list_free(&pmus[i].cpus);
		sysfile_free_list(pmus[i].formats);
		sysfile_free_list(pmus[i].aliases);
	}
	free(pmus);
	pmus = NULL;
	nr_pmus = 0;
	pmu_sysfs = root;
}

const char *pmu_get_sysfs(void)
{
	return pmu_sysfs;
}

static bool pmu_read_cpus(const struct pmu *pmu, const char *file,
			  struct number_list *cpus)
{
	char text[4096];

	return !sysfile_read(text, sizeof(text), "%s/%s", pmu->dir, file) &&
	       !number_list_parse(cpus, text);
}

void pmu_read_owners(const struct pmu *pmu, struct number_list *cpus)
{
	pmu_read_cpus(pmu, "cpumask", cpus);
}

/* Files such as "energy-pkg.scale" describe an alias and are not one. */
static char **pmu_list_aliases(const struct pmu *pmu)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg",
						".snapshot" };
	char **names = sysfile_list("%s/events", pmu->dir), **kept = names;

	for (char **name = names; *name; name++) {
		const char *dot = strrchr(*name, '.');
		bool is_alias = true;

		for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
			if (!strcmp(dot, suffixes[i]))
				is_alias = false;
		if (is_alias)
			*kept++ = *name;
		else
			free(*name);
	}
	*kept = NULL;
	return names;
}

static bool pmu_load(struct pmu *pmu, const char *name)
{
	char *dir = xasprintf(PMU_DEVICES "/%s", pmu_sysfs, name);
	s64 type;

	if (sysfile_read_number(&type, "%s/type", dir)) {
		free(dir);
		return false;
	}
	*pmu = (struct pmu){ .name = xstrdup(name), .dir = dir, .type = type };
	pmu->core = pmu_read_cpus(pmu, "cpus", &pmu->cpus) ||
		    !strcmp(name, "cpu");
	pmu->shared = !pmu->core && pmu_read_cpus(pmu, "cpumask", &pmu->cpus);
	pmu->formats = sysfile_list("%s/format", dir);
	pmu->aliases = pmu_list_aliases(pmu);
	return true;
}

static void pmu_load_all(void)
{
	char **names = sysfile_list(PMU_DEVICES, pmu_sysfs);
	size_t nr = 0;

	while (names[nr])
		nr++;
	pmus = xcalloc(nr, sizeof(*pmus));
	for (size_t i = 0; i < nr; i++)
		nr_pmus += pmu_load(&pmus[nr_pmus], names[i]);
	sysfile_free_list(names);
}

const struct pmu *pmu_next(const struct pmu *prev)
{
	const struct pmu *next;

	if (!pmus)
		pmu_load_all();
	next = prev ? prev + 1 : pmus;
	return next < pmus + nr_pmus ? next : NULL;
}

const struct pmu *pmu_find(const char *name)
{
	pmu_for_each(pmu)
		if (!strcmp(pmu->name, name))
			return pmu;
	return NULL;
}

const struct pmu *pmu_find_type(u32 type)
{
	pmu_for_each(pmu)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

const struct pmu *pmu_find_core(int cpu)
{
	const struct pmu *found = NULL;
	unsigned int kinds = 0;

	pmu_for_each(pmu) {
		kinds += pmu->core;
		if (pmu->core && number_list_has(&pmu->cpus, cpu))
			found = pmu;
	}
	return kinds > 1 ? found : NULL;
}

/* @text is such as "config1:0-7,32". */
static int pmu_parse_format(const char *text, struct pmu_format *format)
{
	struct number_list bits = {};
	int err;

	if (strncmp(text, "config", strlen("config")))
		return -EINVAL;
	text += strlen("config");
	*format = (struct pmu_format){};
	if (*text >= '1' && *text <= '9')
		format->word = *text++ - '0';
	if (*text++ != ':')
		return -EINVAL;

	err = number_list_parse(&bits, text);
	if (err || !bits.nr || bits.values[bits.nr - 1] > 63)
		err = -EINVAL;
	for (size_t i = 0; !err && i < bits.nr; i++)
		format->mask |= 1ULL << bits.values[i];
	number_list_free(&bits);
	return err;
}

int pmu_read_format(const struct pmu *pmu, const char *name,
		    struct pmu_format *format)
{
	char text[256];

	for (char **known = pmu->formats; *known; known++) {
		if (strcmp(*known, name))
			continue;
		if (sysfile_read(text, sizeof(text), "%s/format/%s", pmu->dir,
				 name))
			return -EINVAL;
		return pmu_parse_format(text, format);
	}
	return -ENOENT;
}

const char *pmu_find_alias(const struct pmu *pmu, const char *name)
{
	for (char **known = pmu->aliases; *known; known++)
		if (!strcasecmp(*known, name))
			return *known;
	return NULL;
}

int pmu_read_alias(const struct pmu *pmu, const char *name,
		   struct pmu_alias *alias)
{
	char scale[128];

	sysfile_read(alias->unit, sizeof(alias->unit), "%s/events/%s.unit",
		     pmu->dir, name);
	sysfile_read(scale, sizeof(scale), "%s/events/%s.scale", pmu->dir,
		     name);
	alias->scale = scale[0] ? strtod(scale, NULL) : 1;
	return sysfile_read(alias->terms, sizeof(alias->terms), "%s/events/%s",
			    pmu->dir, name);
}
