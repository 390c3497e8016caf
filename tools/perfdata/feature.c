// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "perfdata/attr.h"
#include "perfdata/feature.h"
#include "perfdata/format.h"
#include "perfdata/tracing.h"
#include "util/alloc.h"

#define FEATURE_CLOCK_DATA_VERSION 1
#define FEATURE_COMPRESSION_ZSTD 1
#define FEATURE_BUILD_ID_FIELD 24
/* Arguments and PMUs past this many are not kept. */
#define FEATURE_LIST_MAX 65536

static void feature_put_string(struct wire_buf *buf, const char *str)
{
	if (str)
		wire_put_perf_string(buf, str);
}

void perfdata_feature_put_build_ids(struct wire_buf *buf, u32 type,
				    const struct perfdata_env *env)
{
	for (size_t i = 0; i < env->nr_binaries; i++) {
		const struct perfdata_binary *binary = &env->binaries[i];
		u8 field[FEATURE_BUILD_ID_FIELD] = {};
		size_t start;

		if (!binary->build_id.size)
			continue;
		memcpy(field, binary->build_id.data, binary->build_id.size);
		field[PERFDATA_BUILD_ID_MAX] = binary->build_id.size;
		start = wire_begin_record(buf, type,
					  binary->cpumode |
						  PERFDATA_MISC_BUILD_ID_SIZE);
		wire_put_u32(buf, PERFDATA_NONE); /* the host, not a guest */
		wire_put(buf, field, sizeof(field));
		/* perf reads the padded path into PATH_MAX bytes. */
		wire_put_string(buf, binary->path, PATH_MAX - 8);
		wire_end_record(buf, start);
	}
}

static void feature_put_event_desc(struct wire_buf *buf,
				   const struct perfdata_events *events)
{
	u32 attr_size = perfdata_attr_size(events);

	wire_put_u32(buf, events->nr);
	wire_put_u32(buf, attr_size);
	for (size_t i = 0; i < events->nr; i++) {
		const struct perfdata_event *event = events->event[i];

		perfdata_attr_put(buf, attr_size, &event->attr);
		wire_put_u32(buf, event->nr_ids);
		wire_put_perf_string(buf, event->name ?: "");
		wire_put(buf, event->ids, event->nr_ids * sizeof(u64));
	}
}

static u32 feature_group_size(const struct perfdata_events *events, u32 leader)
{
	u32 end = leader + 1;

	while (end < events->nr && events->event[end]->leader == leader)
		end++;
	return end - leader;
}

static void feature_put_groups(struct wire_buf *buf,
			       const struct perfdata_events *events)
{
	u32 nr = 0;

	for (u32 i = 0; i < events->nr; i++)
		nr += feature_group_size(events, i) > 1;
	if (!nr)
		return;
	wire_put_u32(buf, nr);
	for (u32 i = 0; i < events->nr; i++) {
		u32 size = feature_group_size(events, i);

		if (size == 1)
			continue;
		wire_put_perf_string(buf, "{anon_group}");
		wire_put_u32(buf, i);
		wire_put_u32(buf, size);
	}
}

static void feature_put_cmdline(struct wire_buf *buf,
				const struct perfdata_env *env)
{
	if (!env->argc)
		return;
	wire_put_u32(buf, env->argc);
	for (size_t i = 0; i < env->argc; i++)
		wire_put_perf_string(buf, env->argv[i]);
}

static void feature_put_pmus(struct wire_buf *buf,
			     const struct perfdata_env *env)
{
	if (!env->nr_pmus)
		return;
	wire_put_u32(buf, env->nr_pmus);
	for (size_t i = 0; i < env->nr_pmus; i++) {
		wire_put_u32(buf, env->pmus[i].type);
		wire_put_perf_string(buf, env->pmus[i].name);
	}
}

static void
feature_put_compression(struct wire_buf *buf,
			const struct perfdata_feature_source *source)
{
	if (!source->zstd_level)
		return;
	wire_put_u32(buf, 0); /* version */
	wire_put_u32(buf, FEATURE_COMPRESSION_ZSTD);
	wire_put_u32(buf, source->zstd_level);
	wire_put_u32(buf, source->zstd_ratio);
	/* perf expands each compressed record into a buffer of this size. */
	wire_put_u32(buf, PERFDATA_RECORD_MAX);
}

static void feature_put_clock(struct wire_buf *buf,
			      const struct perfdata_clock *clock)
{
	if (!clock->valid)
		return;
	wire_put_u32(buf, FEATURE_CLOCK_DATA_VERSION);
	wire_put_u32(buf, clock->clockid);
	wire_put_u64(buf, clock->wall_ns);
	wire_put_u64(buf, clock->clock_ns);
}

bool perfdata_feature_put(struct wire_buf *buf, u32 feature,
			  const struct perfdata_feature_source *source)
{
	const struct perfdata_env *env = source->env;
	size_t start = buf->size;

	switch (feature) {
	case PERFDATA_FEATURE_TRACING_DATA:
		wire_put(buf, source->tracing.bytes, source->tracing.size);
		break;
	case PERFDATA_FEATURE_BUILD_ID:
		perfdata_feature_put_build_ids(buf, 0, env);
		break;
	case PERFDATA_FEATURE_HOSTNAME:
		/* Readers tell the layout of the feature bits by this one. */
		feature_put_string(buf, env->hostname ?: "");
		break;
	case PERFDATA_FEATURE_OSRELEASE:
		feature_put_string(buf, env->os_release);
		break;
	case PERFDATA_FEATURE_VERSION:
		feature_put_string(buf, env->version);
		break;
	case PERFDATA_FEATURE_ARCH:
		feature_put_string(buf, env->arch);
		break;
	case PERFDATA_FEATURE_NRCPUS:
		if (env->nr_cpus_available) {
			wire_put_u32(buf, env->nr_cpus_available);
			wire_put_u32(buf, env->nr_cpus_online);
		}
		break;
	case PERFDATA_FEATURE_CPUDESC:
		feature_put_string(buf, env->cpu_desc);
		break;
	case PERFDATA_FEATURE_CMDLINE:
		feature_put_cmdline(buf, env);
		break;
	case PERFDATA_FEATURE_EVENT_DESC:
		feature_put_event_desc(buf, source->events);
		break;
	case PERFDATA_FEATURE_PMU_MAPPINGS:
		feature_put_pmus(buf, env);
		break;
	case PERFDATA_FEATURE_GROUP_DESC:
		feature_put_groups(buf, source->events);
		break;
	case PERFDATA_FEATURE_CLOCKID:
		if (env->clock.valid)
			wire_put_u64(buf, env->clock.resolution_ns);
		break;
	case PERFDATA_FEATURE_COMPRESSED:
		feature_put_compression(buf, source);
		break;
	case PERFDATA_FEATURE_CLOCK_DATA:
		feature_put_clock(buf, &env->clock);
		break;
	}
	return buf->size > start;
}

void perfdata_feature_parse_build_id(struct perfdata_meta *meta, u16 misc,
				     struct wire *body)
{
	struct perfdata_build_id id = { .size = PERFDATA_BUILD_ID_MAX };
	const char *path;
	const u8 *field;

	wire_u32(body);
	field = wire_bytes(body, FEATURE_BUILD_ID_FIELD);
	path = wire_string(body);
	if (body->bad)
		return;
	if (misc & PERFDATA_MISC_BUILD_ID_SIZE &&
	    field[PERFDATA_BUILD_ID_MAX] < id.size)
		id.size = field[PERFDATA_BUILD_ID_MAX];
	memcpy(id.data, field, id.size);
	perfdata_env_add_binary(&meta->env, path, &id,
				misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

static void feature_parse_build_ids(struct perfdata_meta *meta,
				    struct wire *wire)
{
	while (wire_left(wire)) {
		const void *bytes;
		struct wire body;
		u16 misc, size;

		wire_u32(wire);
		misc = wire_u16(wire);
		size = wire_u16(wire) - sizeof(struct perf_event_header);
		bytes = wire_bytes(wire, size);
		if (wire->bad)
			return;
		body = wire_init(bytes, size, wire->swap);
		perfdata_feature_parse_build_id(meta, misc, &body);
		if (body.bad)
			wire_fail(wire);
	}
}

static void feature_parse_cmdline(struct perfdata_env *env, struct wire *wire)
{
	u32 nr = wire_u32(wire);
	size_t cap = 0;

	if (env->argv)
		return;
	while (nr-- && env->argc < FEATURE_LIST_MAX) {
		char *arg = wire_perf_string(wire);

		if (!arg)
			return;
		env->argv = xgrow(env->argv, &cap, env->argc + 1, sizeof(arg));
		env->argv[env->argc++] = arg;
	}
}

/* An entry names the event of its first id, or without ids, of its place. */
static void feature_parse_event_desc(struct perfdata_meta *meta,
				     struct wire *wire)
{
	u32 nr = wire_u32(wire), attr_size = wire_u32(wire);

	for (u32 i = 0; i < nr && !wire->bad; i++) {
		struct perfdata_event *event = NULL;
		u32 nr_ids;
		char *name;

		wire_bytes(wire, attr_size);
		nr_ids = wire_u32(wire);
		name = wire_perf_string(wire);
		if (nr_ids) {
			event = perfdata_events_find(&meta->events,
						     wire_u64(wire));
			wire_bytes(wire, (u64)(nr_ids - 1) * sizeof(u64));
		}
		if (!event && nr == meta->events.nr)
			event = meta->events.event[i];
		if (event && !wire->bad)
			perfdata_meta_set(meta, &event->name, name);
		else
			free(name);
	}
}

static void feature_parse_pmus(struct perfdata_env *env, struct wire *wire)
{
	u32 nr = env->nr_pmus ? 0 : wire_u32(wire);

	while (nr-- && env->nr_pmus < FEATURE_LIST_MAX) {
		u32 type = wire_u32(wire);
		char *name = wire_perf_string(wire);

		if (!name)
			return;
		perfdata_env_add_pmu(env, type, name);
		free(name);
	}
}

static void feature_parse_groups(struct perfdata_events *events,
				 struct wire *wire)
{
	u32 nr = wire_u32(wire), next = 0;

	while (nr-- && !wire->bad) {
		u32 leader, size;

		free(wire_perf_string(wire));
		leader = wire_u32(wire);
		size = wire_u32(wire);
		if (leader < next || (u64)leader + size > events->nr)
			return;
		for (next = leader; next < leader + size; next++)
			events->event[next]->leader = leader;
	}
}

static void feature_parse_clock(struct perfdata_clock *clock, struct wire *wire)
{
	if (wire_u32(wire) != FEATURE_CLOCK_DATA_VERSION)
		return;
	clock->clockid = wire_u32(wire);
	clock->wall_ns = wire_u64(wire);
	clock->clock_ns = wire_u64(wire);
	clock->valid = !wire->bad;
}

static char **feature_string_field(struct perfdata_env *env, u64 feature)
{
	switch (feature) {
	case PERFDATA_FEATURE_HOSTNAME:
		return &env->hostname;
	case PERFDATA_FEATURE_OSRELEASE:
		return &env->os_release;
	case PERFDATA_FEATURE_VERSION:
		return &env->version;
	case PERFDATA_FEATURE_ARCH:
		return &env->arch;
	case PERFDATA_FEATURE_CPUDESC:
		return &env->cpu_desc;
	default:
		return NULL;
	}
}

bool perfdata_feature_wanted(u64 feature)
{
	switch (feature) {
	case PERFDATA_FEATURE_TRACING_DATA ... PERFDATA_FEATURE_CPUDESC:
	case PERFDATA_FEATURE_CMDLINE:
	case PERFDATA_FEATURE_EVENT_DESC:
	case PERFDATA_FEATURE_PMU_MAPPINGS:
	case PERFDATA_FEATURE_GROUP_DESC:
	case PERFDATA_FEATURE_CLOCKID:
	case PERFDATA_FEATURE_DIR_FORMAT:
	case PERFDATA_FEATURE_CLOCK_DATA:
		return true;
	default:
		return false;
	}
}

void perfdata_feature_parse(struct perfdata_meta *meta, u64 feature,
			    struct wire *wire)
{
	struct perfdata_env *env = &meta->env;
	char **string = feature_string_field(env, feature);

	/* perf writes an empty section where it found nothing to say. */
	if (!wire_left(wire))
		return;
	if (string)
		perfdata_meta_set(meta, string, wire_perf_string(wire));

	switch (feature) {
	case PERFDATA_FEATURE_TRACING_DATA:
		perfdata_tracing_parse(&meta->events, wire);
		break;
	case PERFDATA_FEATURE_BUILD_ID:
		feature_parse_build_ids(meta, wire);
		break;
	case PERFDATA_FEATURE_NRCPUS:
		env->nr_cpus_available = wire_u32(wire);
		env->nr_cpus_online = wire_u32(wire);
		break;
	case PERFDATA_FEATURE_CMDLINE:
		feature_parse_cmdline(env, wire);
		break;
	case PERFDATA_FEATURE_EVENT_DESC:
		feature_parse_event_desc(meta, wire);
		break;
	case PERFDATA_FEATURE_PMU_MAPPINGS:
		feature_parse_pmus(env, wire);
		break;
	case PERFDATA_FEATURE_GROUP_DESC:
		feature_parse_groups(&meta->events, wire);
		break;
	case PERFDATA_FEATURE_CLOCKID:
		env->clock.resolution_ns = wire_u64(wire);
		break;
	case PERFDATA_FEATURE_DIR_FORMAT:
		meta->directory = true;
		break;
	case PERFDATA_FEATURE_CLOCK_DATA:
		feature_parse_clock(&env->clock, wire);
		break;
	}
}
