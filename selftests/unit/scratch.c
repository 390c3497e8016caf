// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <endian.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit/scratch.h"
#include "util/tempfile.h"

static int scratch_stderr;

int scratch_file(const void *bytes, size_t size)
{
	int fd = memfd_create("scratch", 0);

	if (fd < 0 || tempfile_write(fd, 0, bytes, size))
		abort();
	return fd;
}

int scratch_pipe(const void *bytes, size_t size)
{
	int ends[2];

	if (pipe(ends))
		abort();
	if (!fork()) {
		close(ends[0]);
		_exit(write(ends[1], bytes, size) < 0);
	}
	close(ends[1]);
	return ends[0];
}

struct wire_buf scratch_contents(int fd)
{
	struct wire_buf buf = {};

	wire_put(&buf, NULL, lseek(fd, 0, SEEK_END));
	if (tempfile_read(fd, 0, buf.bytes, buf.size))
		abort();
	return buf;
}

void scratch_put(struct wire_buf *buf, bool swap, u64 value, size_t size)
{
	bool big = (BYTE_ORDER == BIG_ENDIAN) != swap;

	for (size_t i = 0; i < size; i++) {
		u8 byte = value >> 8 * (big ? size - 1 - i : i);

		wire_put(buf, &byte, 1);
	}
}

void scratch_capture(void)
{
	int fd = scratch_file(NULL, 0);

	scratch_stderr = dup(STDERR_FILENO);
	dup2(fd, STDERR_FILENO);
	close(fd);
}

const char *scratch_messages(void)
{
	static char text[8192];
	ssize_t len = pread(STDERR_FILENO, text, sizeof(text) - 1, 0);

	dup2(scratch_stderr, STDERR_FILENO);
	close(scratch_stderr);
	assert(len >= 0);
	text[len] = '\0';
	return text;
}

size_t scratch_count_lines(const char *text)
{
	size_t nr = 0;

	for (; *text; text++)
		nr += *text == '\n';
	return nr;
}

/* SplitMix64. */
u64 scratch_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}
