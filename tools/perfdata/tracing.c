// SPDX-License-Identifier: GPL-2.0-only
/* The layout is that of trace-cmd.dat(5), up to the saved command lines. */
#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "perfdata/tracing.h"
#include "util/alloc.h"
#include "util/diag.h"
#include "util/sysfile.h"

#define TRACING_MAGIC "\027\010\104tracing"
#define TRACING_VERSION "0.6"

static const char *tracing_events_dir(void)
{
	static const char *const dirs[] = {
		"/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"
	};

	return access(dirs[0], X_OK) ? dirs[1] : dirs[0];
}

/* Append the size and the contents of @dir/@name. */
static bool tracing_put_file(struct wire_buf *buf, const char *dir,
			     const char *name)
{
	char *path = xasprintf("%s/%s", dir, name), chunk[4096];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t start = buf->size;
	ssize_t len;
	u64 size;

	free(path);
	if (fd < 0)
		return false;
	wire_put_u64(buf, 0);
	while ((len = read(fd, chunk, sizeof(chunk))) > 0)
		wire_put(buf, chunk, len);
	close(fd);
	size = buf->size - start - sizeof(size);
	memcpy(buf->bytes + start, &size, sizeof(size));
	return !len;
}

static bool tracing_has_id(const char *dir, u64 id)
{
	s64 value;

	return !sysfile_read_number(&value, "%s/id", dir) && (u64)value == id;
}

/*
 * The folder @depth levels under @top that has @id. glob() would bring the whole
 * name service into a static binary.
 */
static char *tracing_search(const char *top, int depth, u64 id)
{
	char *found = NULL, **names;

	if (!depth)
		return tracing_has_id(top, id) ? xstrdup(top) : NULL;
	names = sysfile_list("%s", top);
	for (char **name = names; *name && !found; name++) {
		char *path = xasprintf("%s/%s", top, *name);

		found = tracing_search(path, depth - 1, id);
		free(path);
	}
	sysfile_free_list(names);
	return found;
}

/* The event's name is a short cut, but the user may have chosen another. */
static char *tracing_find(const struct perfdata_event *event)
{
	const char *name = event->name ?: "", *top = tracing_events_dir();
	char *system =
		xasprintf("%s/%.*s", top, (int)strcspn(name, ":/"), name);
	char *dir = tracing_search(system, 1, event->attr.config);

	free(system);
	return dir ?: tracing_search(top, 2, event->attr.config);
}

/* A subsystem may appear more than once, so each event gets its own entry. */
static bool tracing_put_event(struct wire_buf *buf,
			      const struct perfdata_event *event)
{
	char *dir = tracing_find(event);
	const char *system;
	bool ok;

	if (!dir)
		return false;
	system = dir + strlen(tracing_events_dir()) + 1;
	wire_put_string(buf, system, strcspn(system, "/"));
	wire_put_u32(buf, 1);
	ok = tracing_put_file(buf, dir, "format");
	free(dir);
	return ok;
}

static bool tracing_put_header(struct wire_buf *buf)
{
	static const char *const files[] = { "header_page", "header_event" };
	const u8 machine[] = { BYTE_ORDER == BIG_ENDIAN, sizeof(long) };

	wire_put(buf, TRACING_MAGIC, strlen(TRACING_MAGIC));
	wire_put(buf, TRACING_VERSION, sizeof(TRACING_VERSION));
	wire_put(buf, machine, sizeof(machine));
	wire_put_u32(buf, sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		wire_put(buf, files[i], strlen(files[i]) + 1);
		if (!tracing_put_file(buf, tracing_events_dir(), files[i]))
			return false;
	}
	wire_put_u32(buf, 0); /* ftrace's own formats */
	return true;
}

void perfdata_tracing_put(struct wire_buf *buf,
			  const struct perfdata_events *events)
{
	size_t start = buf->size;
	u32 nr = 0;
	bool ok;

	for (size_t i = 0; i < events->nr; i++)
		nr += events->event[i]->attr.type == PERF_TYPE_TRACEPOINT;
	if (!nr)
		return;
	ok = tracing_put_header(buf);
	wire_put_u32(buf, nr);
	for (size_t i = 0; ok && i < events->nr; i++)
		if (events->event[i]->attr.type == PERF_TYPE_TRACEPOINT)
			ok = tracing_put_event(buf, events->event[i]);
	wire_put_u32(buf, 0); /* kallsyms */
	wire_put_u32(buf, 0); /* printk formats */
	wire_put_u64(buf, 0); /* command lines */
	if (ok)
		return;
	buf->size = start;
	diag_warn(
		"cannot read the tracepoints' formats, so perf will not read this recording");
	diag_hint("mount tracefs on /sys/kernel/tracing and make it readable");
}

static void tracing_parse_format(struct perfdata_events *events,
				 const char *system, struct wire *wire)
{
	u64 size = wire_u64(wire), id;
	const char *text = wire_bytes(wire, size);
	char head[256] = {}, name[128];

	if (wire->bad)
		return;
	memcpy(head, text, size < sizeof(head) ? size : sizeof(head) - 1);
	if (sscanf(head, "name: %127s ID: %" SCNu64, name, &id) != 2)
		return;
	for (size_t i = 0; i < events->nr; i++) {
		struct perfdata_event *event = events->event[i];

		if (!event->name && event->attr.config == id &&
		    event->attr.type == PERF_TYPE_TRACEPOINT)
			event->name = xasprintf("%.128s:%s", system, name);
	}
}

static void tracing_parse_system(struct perfdata_events *events,
				 const char *system, struct wire *wire)
{
	for (u32 nr = wire_u32(wire); nr && !wire->bad; nr--)
		tracing_parse_format(events, system, wire);
}

void perfdata_tracing_parse(struct perfdata_events *events, struct wire *wire)
{
	wire_bytes(wire, strlen(TRACING_MAGIC));
	wire_string(wire);
	wire_bytes(wire, 2 + sizeof(u32));
	for (int i = 0; i < 2; i++) {
		wire_string(wire);
		wire_bytes(wire, wire_u64(wire));
	}
	tracing_parse_system(events, "ftrace", wire);
	for (u32 nr = wire_u32(wire); nr && !wire->bad; nr--)
		tracing_parse_system(events, wire_string(wire), wire);
}
