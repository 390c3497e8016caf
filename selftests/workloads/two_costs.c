// SPDX-License-Identifier: GPL-2.0-only
/*
 * Until it is killed, spends nearly all its time in in_spin() and takes nearly all
 * its page faults in in_fault().
 */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGES 16

SPIN_DEFINE(in_spin)

static __attribute__((__noinline__)) void in_fault(volatile char *pages,
						   size_t page)
{
	for (size_t i = 0; i < PAGES; i++)
		pages[i * page] = 1;
}

int main(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (pages != MAP_FAILED &&
	       !madvise(pages, PAGES * page, MADV_DONTNEED)) {
		in_fault(pages, page);
		in_spin(10);
	}
	err(1, "cannot map or drop pages");
}
