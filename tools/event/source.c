// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "event/source.h"

static int source_fd = -1;

int source_open_device(void)
{
	if (source_fd < 0)
		source_fd = open(SOURCE_DEVICE, O_RDONLY | O_CLOEXEC);
	return source_fd < 0 ? -errno : 0;
}

static int source_call(unsigned long request, void *arg)
{
	int err = source_open_device();

	if (err)
		return err;
	return ioctl(source_fd, request, arg) ? -errno : 0;
}

static int source_call_desc(unsigned long request, struct source *source)
{
	source->desc.size = sizeof(source->desc);
	source->desc.attr = (uintptr_t)&source->attr;
	source->desc.attr_size = sizeof(source->words);
	return source_call(request, &source->desc);
}

static void source_copy_event(struct perf_event_attr *to,
			      const struct perf_event_attr *from)
{
	to->type = from->type;
	to->config = from->config;
	to->config1 = from->config1;
	to->config2 = from->config2;
#ifdef PERF_ATTR_SIZE_VER8
	to->config3 = from->config3;
#endif
	to->exclude_user |= from->exclude_user;
	to->exclude_kernel |= from->exclude_kernel;
	to->exclude_hv |= from->exclude_hv;
	to->exclude_host |= from->exclude_host;
	to->exclude_guest |= from->exclude_guest;
}

void source_init(struct source *source, const struct perf_event_attr *attr)
{
	memset(source, 0, sizeof(*source));
	source_copy_event(&source->attr, attr);
}

void source_apply(const struct source *source, struct perf_event_attr *event)
{
	source_copy_event(event, &source->attr);
}

int source_define(struct source *source)
{
	return source_call_desc(SOFTPMI_IOC_DEFINE, source);
}

int source_permit(u32 id, u32 permits)
{
	struct softpmi_source_permit arg = { .size = sizeof(arg),
					     .id = id,
					     .permits = permits };

	return source_call(SOFTPMI_IOC_PERMIT, &arg);
}

int source_remove(u32 id)
{
	struct softpmi_source_remove arg = { .size = sizeof(arg), .id = id };

	return source_call(SOFTPMI_IOC_REMOVE, &arg);
}

static bool source_query(struct source *source, u32 least)
{
	memset(source, 0, sizeof(*source));
	source->desc.id = least;
	return least && !source_call_desc(SOFTPMI_IOC_QUERY, source);
}

bool source_next(struct source *source)
{
	return source_query(source, source->desc.id + 1);
}

bool source_find_id(struct source *source, u32 id)
{
	return source_query(source, id) && source->desc.id == id;
}

bool source_same_counter(const struct source *a, const struct source *b)
{
	return a->attr.type == b->attr.type &&
	       a->attr.config == b->attr.config &&
	       a->attr.config1 == b->attr.config1 &&
	       a->attr.config2 == b->attr.config2 &&
	       a->words[SOURCE_CONFIG3_WORD] == b->words[SOURCE_CONFIG3_WORD];
}

/* Whether @source would leave out something that an event like @attr counts. */
static bool source_narrows(const struct source *source,
			   const struct perf_event_attr *attr)
{
	const struct perf_event_attr *own = &source->attr;

	return own->exclude_user > attr->exclude_user ||
	       own->exclude_kernel > attr->exclude_kernel ||
	       own->exclude_hv > attr->exclude_hv ||
	       own->exclude_host > attr->exclude_host ||
	       own->exclude_guest > attr->exclude_guest;
}

bool source_has_filters(const struct source *source)
{
	return source_narrows(source, &(struct perf_event_attr){});
}

void source_clear_filters(struct source *source)
{
	source->attr.exclude_user = 0;
	source->attr.exclude_kernel = 0;
	source->attr.exclude_hv = 0;
	source->attr.exclude_host = 0;
	source->attr.exclude_guest = 0;
}

bool source_is_needed(const struct perf_event_attr *attr)
{
	struct source source;

	source_init(&source, attr);
	return attr->config1 || attr->config2 ||
	       source.words[SOURCE_CONFIG3_WORD];
}

/* Someone else's temporary source may go at any time, so it comes last. */
static u32 source_find_usable(const struct source *wanted)
{
	u32 id = 0;

	source_for_each(source) {
		if (!source_same_counter(&source, wanted) ||
		    source_narrows(&source, &wanted->attr))
			continue;
		id = source.desc.id;
		if (!(source.desc.flags & SOFTPMI_SOURCE_TEMPORARY))
			break;
	}
	return id;
}

int source_obtain(const struct perf_event_attr *attr, u32 *id, bool *owned)
{
	struct source source;
	int err;

	source_init(&source, attr);
	source.desc.flags = SOFTPMI_SOURCE_TEMPORARY;
	/* Without the device, not even the counter's absence can be told. */
	if (source_open_device())
		return -ENXIO;
	err = source_define(&source);
	*owned = !err;
	*id = err ? source_find_usable(&source) : source.desc.id;
	if (*id)
		return 0;
	return err == -EPERM ? -EACCES : err;
}

u32 source_get_permit(const struct perf_event_attr *attr)
{
	if (attr->exclude_user)
		return attr->exclude_kernel ? 0 : SOFTPMI_PERMIT_KERNEL;
	return attr->exclude_kernel ? SOFTPMI_PERMIT_USER : SOFTPMI_PERMIT_BOTH;
}
