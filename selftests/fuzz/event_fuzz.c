// SPDX-License-Identifier: GPL-2.0-only
/* The event syntax, on a machine with invented PMUs and tracepoints. */
#include <stdlib.h>
#include <string.h>

#include "event/attr.h"
#include "event/parse.h"
#include "fuzz.h"
#include "unit/fake_sysfs.h"
#include "util/alloc.h"

static void check_spec(const struct spec *spec, size_t index)
{
	const struct attr_options options = {};
	struct perf_event_attr attr = attr_make_sampling(spec, &options);

	fuzz_assert(spec->name && *spec->name);
	fuzz_assert(spec->braces <= index + 1);
	fuzz_assert(attr.sample_period && attr.sample_period <= INT64_MAX);
	fuzz_assert(attr.sample_stack_user % 8 == 0);
	fuzz_assert(attr_make_module(spec, &attr, 0).type == FAKE_SOFTPMI);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static bool ready;
	char *text = xstrndup((const char *)data, size);
	struct spec_list list = {};
	struct problem problem = {};

	if (!ready) {
		fake_sysfs_create();
		fake_sysfs_load_module();
		atexit(fake_sysfs_remove);
		ready = true;
	}
	if (parse_events(&list, text, &problem))
		fuzz_assert(!list.nr && problem.cause[0]);
	else
		fuzz_assert(list.nr);
	for (size_t i = 0; i < list.nr; i++)
		check_spec(&list.specs[i], i);
	spec_list_free(&list);
	free(text);
	return 0;
}
