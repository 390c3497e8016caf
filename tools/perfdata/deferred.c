// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "perfdata/deferred.h"
#include "perfdata/format.h"
#include "util/alloc.h"

/* Past this, samples keep the kernel's part of their chains alone. */
#define DEFERRED_MAX_BYTES (16U << 20)

struct deferred_chain {
	size_t nr;
	u64 ips[];
};

static size_t deferred_size(size_t nr)
{
	return sizeof(struct deferred_chain) + nr * sizeof(u64);
}

void perfdata_deferred_hold(struct perfdata_deferred *deferred,
			    struct wire body)
{
	u64 cookie = wire_u64(&body), nr = wire_u64(&body);
	struct deferred_chain *chain;

	if (!nr || nr > wire_left(&body) / sizeof(u64) ||
	    deferred->bytes > DEFERRED_MAX_BYTES ||
	    hashmap_get(&deferred->chains, cookie))
		return;
	chain = xmalloc(deferred_size(nr));
	chain->nr = nr;
	for (size_t i = 0; i < nr; i++)
		chain->ips[i] = wire_u64(&body);
	hashmap_add(&deferred->chains, cookie, chain);
	deferred->bytes += deferred_size(nr);
}

void perfdata_deferred_drop(struct perfdata_deferred *deferred,
			    struct wire body)
{
	struct deferred_chain *chain =
		hashmap_remove(&deferred->chains, wire_u64(&body));

	if (chain)
		deferred->bytes -= deferred_size(chain->nr);
	free(chain);
}

void perfdata_deferred_join(struct perfdata_deferred *deferred,
			    struct perfdata_sample *sample)
{
	const struct deferred_chain *chain;
	size_t nr;

	if (sample->nr_callchain < 2 ||
	    sample->callchain[sample->nr_callchain - 2] !=
		    PERFDATA_CONTEXT_USER_DEFERRED)
		return;
	nr = sample->nr_callchain - 2;
	sample->nr_callchain = nr;
	chain = hashmap_get(&deferred->chains, sample->callchain[nr + 1]);
	if (!chain)
		return;
	deferred->joined = xgrow(deferred->joined, &deferred->cap_joined,
				 nr + 1 + chain->nr, sizeof(u64));
	memcpy(deferred->joined, sample->callchain, nr * sizeof(u64));
	deferred->joined[nr++] = PERF_CONTEXT_USER;
	memcpy(deferred->joined + nr, chain->ips, chain->nr * sizeof(u64));
	sample->callchain = deferred->joined;
	sample->nr_callchain = nr + chain->nr;
}

void perfdata_deferred_free(struct perfdata_deferred *deferred)
{
	hashmap_for_each(&deferred->chains, slot)
		free(hashmap_ptr(slot));
	hashmap_clear(&deferred->chains);
	free(deferred->joined);
}
