// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: fake_samples PATH [KERNEL_TEXT] <OFFSETS >RECORDING
 *
 * Writes a perf.data stream with a sample at each hexadecimal offset in the
 * binary PATH, which need not be one that can run here. With KERNEL_TEXT, PATH
 * names the kernel's map, which starts at that address.
 */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#define RECORD_HEADER_ATTR 64
#define USER_TEXT 0x10000000
#define PID 42

static void put_record(uint32_t type, uint16_t misc, const void *body,
		       size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(body, size, 1, stdout);
}

int main(int argc, char **argv)
{
	const uint64_t header[] = { 0x32454c4946524550 /* PERFILE2 */, 16 };
	uint16_t mode = argc > 2 ? PERF_RECORD_MISC_KERNEL :
				   PERF_RECORD_MISC_USER;
	uint64_t kernel = argc > 2 ? strtoull(argv[2], NULL, 16) : 0;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	};
	struct {
		uint32_t pid, tid;
		uint64_t start, len, pgoff;
		char path[1024];
	} map = { PID, PID, kernel ?: USER_TEXT, 1 << 28, kernel, "" };
	struct {
		uint64_t ip;
		uint32_t pid, tid;
	} sample = { 0, PID, PID };
	char line[64];

	if (argc < 2)
		return 2;
	snprintf(map.path, sizeof(map.path), "%s", argv[1]);
	fwrite(header, sizeof(header), 1, stdout);
	put_record(RECORD_HEADER_ATTR, 0, &attr, sizeof(attr));
	put_record(PERF_RECORD_MMAP, mode, &map, sizeof(map));
	while (fgets(line, sizeof(line), stdin)) {
		sample.ip = map.start + strtoull(line, NULL, 16);
		put_record(PERF_RECORD_SAMPLE, mode, &sample, sizeof(sample));
	}
	return fflush(stdout) ? 1 : 0;
}
