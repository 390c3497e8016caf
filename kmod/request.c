// SPDX-License-Identifier: GPL-2.0-only
/* From a new event to the source that it names, and whether its user may. */
#include <linux/capability.h>

#include "../uapi/softpmi.h"
#include "catalog.h"
#include "compat.h"
#include "pmu.h"
#include "request.h"

#define TERM_MASK(term) SOFTPMI_TERM_PREP(term, ~0ULL)

static void attr_add_excludes(struct perf_event_attr *to,
			      const struct perf_event_attr *from)
{
	to->exclude_user |= from->exclude_user;
	to->exclude_kernel |= from->exclude_kernel;
	to->exclude_hv |= from->exclude_hv;
	to->exclude_host |= from->exclude_host;
	to->exclude_guest |= from->exclude_guest;
}

/* Make the attr of a source, of just those parts of @from that say what to count. */
void softpmi_request_clean(struct perf_event_attr *to,
			   const struct perf_event_attr *from)
{
	memset(to, 0, sizeof(*to));
	to->size = sizeof(*to);
	to->type = from->type;
	to->pinned = 1;
	to->disabled = 1;
	compat_attr_copy_config(to, from);
	attr_add_excludes(to, from);
}

static int request_check_terms(const struct perf_event_attr *attr)
{
	u32 window_ns = SOFTPMI_TERM_GET(attr, window);

	if (attr->config2 &
	    ~(TERM_MASK(window) | TERM_MASK(nowindow) | TERM_MASK(nojitter)))
		return -EINVAL;

	if (window_ns > SOFTPMI_WINDOW_MAX_NS ||
	    (window_ns && SOFTPMI_TERM_GET(attr, nowindow)))
		return -EINVAL;

	if (SOFTPMI_TERM_GET(attr, source) &&
	    (SOFTPMI_TERM_GET(attr, source_type) ||
	     SOFTPMI_TERM_GET(attr, event)))
		return -EINVAL;

	return 0;
}

static bool request_is_supported(struct perf_event *event)
{
	if (has_branch_stack(event) || event->attr.precise_ip)
		return false;
	if (compat_event_has_sigtrap(event) &&
	    !IS_ENABLED(CONFIG_EVENT_TRACING))
		return false;
	return !SOFTPMI_TERM_GET(&event->attr, window) ||
	       compat_timers_are_precise();
}

/* An event that was taken over has no terms, and is its own source. */
static int request_name_source(struct softpmi_request *request,
			       struct perf_event_attr *attr)
{
	u32 id = SOFTPMI_TERM_GET(attr, source);
	int err;

	if (id) {
		err = softpmi_catalog_resolve(id, request);
		if (err)
			return err;

		/* The samples must leave out what the count does. */
		attr_add_excludes(attr, &request->attr);
	} else {
		struct perf_event_attr named = { .type = attr->type,
						 .config = attr->config };

		if (attr->type == softpmi_pmu.type)
			named.type = SOFTPMI_TERM_GET(attr, source_type);
		softpmi_request_clean(&request->attr, &named);
	}
	attr_add_excludes(&request->attr, attr);
	return 0;
}

/* Call in the task that opens @event. */
int softpmi_request_make(struct softpmi_request *request,
			 struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	int err;

	memset(request, 0, sizeof(*request));
	request->cpu = event->cpu;
	request->windowed = is_sampling_event(event) &&
			    !SOFTPMI_TERM_GET(attr, nowindow);
	request->own_cpu = event->hw.target || SOFTPMI_TERM_GET(attr, window);

	err = request_check_terms(attr) ?: request_name_source(request, attr);
	if (err)
		return err;

	/* A source counts a whole CPU, whoever else has it open already. */
	request->by_permit = !perfmon_capable();
	if (request->by_permit && !softpmi_catalog_permits(request))
		return -EACCES;

	/* On the core's path, raw data names the task outside its namespace. */
	if (request->by_permit && attr->sample_type & PERF_SAMPLE_RAW)
		return -EACCES;

	if (!request_is_supported(event) ||
	    !softpmi_pmu_can_be_source(request->attr.type))
		return -EOPNOTSUPP;
	return 0;
}

/* Whether the source that was found, which has @traits, is the one asked for. */
int softpmi_request_accept(const struct softpmi_request *request,
			   const struct softpmi_traits *traits)
{
	if (request->pmu[0] && strcmp(request->pmu, traits->pmu))
		return -ENOENT;
	if (request->own_cpu && traits->shared)
		return -EOPNOTSUPP;
	return 0;
}
