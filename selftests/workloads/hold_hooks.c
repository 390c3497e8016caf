// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: hold_hooks
 *
 * Leaves a process behind that keeps perf's hooks in the scheduler and the fault
 * handler switched on.
 *
 * The kernel patches them in for the first event that needs them, and out after the
 * last. Where QEMU runs CPUs in parallel, one that is busy in such code can go on with
 * its old translation. With one of the scheduler's two hooks missing, the perf core
 * warns and then crashes, whatever the event.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.disabled = 1 };

	for (attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	     attr.config <= PERF_COUNT_SW_PAGE_FAULTS_MAJ; attr.config++) {
		if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
			err(1, "cannot open software event %llu", attr.config);
	}

	/* Their task ends here, but they hold the hooks for as long as they are open. */
	if (daemon(0, 0))
		err(1, "cannot go into the background");
	for (;;)
		pause();
}
