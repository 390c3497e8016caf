/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The numbers of the perf.data format, and those of the kernel's ABI that
 * older system headers lack. For use inside this folder and by its tests.
 */
#ifndef SOFTPMI_PERFDATA_FORMAT_H
#define SOFTPMI_PERFDATA_FORMAT_H

#include <linux/perf_event.h>

#include "util/base.h"

/* "PERFILE2" when little-endian. */
#define PERFDATA_MAGIC 0x32454c4946524550ULL
/* Before Linux 3.4: these bytes, in either byte order. */
#define PERFDATA_OLD_MAGIC "PERFFILE"

#define PERFDATA_PIPE_HEADER_SIZE 16
#define PERFDATA_FEATURE_BITS 256

struct perfdata_extent {
	u64 offset, size;
};

struct perfdata_file_header {
	u64 magic;
	u64 size;
	u64 attr_size; /* of an attr and the extent of its ids */
	struct perfdata_extent attrs, data, event_types;
	u64 features[PERFDATA_FEATURE_BITS / 64];
};

/* Records that perf itself writes. */
enum {
	PERFDATA_USER_START = 64,
	PERFDATA_USER_ATTR = 64,
	PERFDATA_USER_EVENT_TYPE = 65,
	PERFDATA_USER_TRACING_DATA = 66,
	PERFDATA_USER_BUILD_ID = 67,
	PERFDATA_USER_ROUND = 68,
	PERFDATA_USER_AUXTRACE = 71,
	PERFDATA_USER_EVENT_UPDATE = 78,
	PERFDATA_USER_FEATURE = 80,
	PERFDATA_USER_COMPRESSED = 81,
	PERFDATA_USER_COMPRESSED2 = 83,
};

/* Kinds of PERFDATA_USER_EVENT_UPDATE. */
enum {
	PERFDATA_UPDATE_UNIT,
	PERFDATA_UPDATE_SCALE,
	PERFDATA_UPDATE_NAME,
};

enum {
	PERFDATA_FEATURE_TRACING_DATA = 1,
	PERFDATA_FEATURE_BUILD_ID = 2,
	PERFDATA_FEATURE_HOSTNAME = 3,
	PERFDATA_FEATURE_OSRELEASE = 4,
	PERFDATA_FEATURE_VERSION = 5,
	PERFDATA_FEATURE_ARCH = 6,
	PERFDATA_FEATURE_NRCPUS = 7,
	PERFDATA_FEATURE_CPUDESC = 8,
	PERFDATA_FEATURE_CMDLINE = 11,
	PERFDATA_FEATURE_EVENT_DESC = 12,
	PERFDATA_FEATURE_PMU_MAPPINGS = 16,
	PERFDATA_FEATURE_GROUP_DESC = 17,
	PERFDATA_FEATURE_CLOCKID = 23,
	PERFDATA_FEATURE_DIR_FORMAT = 24,
	PERFDATA_FEATURE_COMPRESSED = 27,
	PERFDATA_FEATURE_CLOCK_DATA = 29,
};

/* The most that one compressed record of ours expands to. */
#define PERFDATA_ZSTD_CHUNK (60U << 10)

#define PERFDATA_SAMPLE_AUX (1ULL << 20)
#define PERFDATA_SAMPLE_CGROUP (1ULL << 21)
#define PERFDATA_SAMPLE_DATA_PAGE_SIZE (1ULL << 22)
#define PERFDATA_SAMPLE_CODE_PAGE_SIZE (1ULL << 23)
#define PERFDATA_SAMPLE_WEIGHT_STRUCT (1ULL << 24)
#define PERFDATA_BRANCH_HW_INDEX (1ULL << 17)
#define PERFDATA_BRANCH_COUNTERS (1ULL << 19)
#define PERFDATA_FORMAT_LOST (1ULL << 4)
#define PERFDATA_MISC_MMAP_BUILD_ID (1U << 14)
#define PERFDATA_MISC_BUILD_ID_SIZE (1U << 15)
#define PERFDATA_CONTEXT_USER_DEFERRED ((u64)-640)

#define PERFDATA_KERNEL_CALLCHAIN_DEFERRED 22
/* The highest type of record that a kernel is known to write. */
#define PERFDATA_KERNEL_LAST 22

/* The fields of a sample_id, one word each. */
#define PERFDATA_SAMPLE_ID_FIELDS                              \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* How many of the one-word @fields a sample_type or read_format selects. */
static inline unsigned int perfdata_words(u64 selected, u64 fields)
{
	unsigned int nr = 0;

	for (selected &= fields; selected; selected &= selected - 1)
		nr++;
	return nr;
}

/* Words for each member of a group read. */
static inline unsigned int perfdata_member_words(u64 read_format)
{
	return 1 + perfdata_words(read_format,
				  PERF_FORMAT_ID | PERFDATA_FORMAT_LOST);
}

#endif /* SOFTPMI_PERFDATA_FORMAT_H */
