// SPDX-License-Identifier: GPL-2.0-only
/* The input is a whole recording, read from a file or from a pipe. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int ends[2];

	if (size % 16 != 8) {
		fuzz_read_recording(fuzz_file(data, size), size & 16);
		return 0;
	}
	/* What does not fit in the pipe is cut off. */
	fuzz_assert(!pipe2(ends, O_NONBLOCK));
	fuzz_assert(write(ends[1], data, size) > 0);
	close(ends[1]);
	fuzz_read_recording(ends[0], false);
	close(ends[0]);
	return 0;
}
