/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine under test: its modules, its settings and its CPUs. */
#ifndef SELFTESTS_KMOD_BOARD_H
#define SELFTESTS_KMOD_BOARD_H

#include "util/base.h"

#define SOFTPMI_SYSFS "/sys/bus/event_source/devices/softpmi/"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

/*
 * Load both modules and pin the caller to CPU 0, or exit with a skip: a harness
 * whose cases all skip would pass.
 */
void board_require(void);

/* These return 0 or a negative errno. */
int board_load(const char *module);
int board_load_with(const char *module, const char *parameter);
int board_unload(const char *module);
int board_unload_soon(const char *module); /* closed events linger a little */
int board_write(const char *path, const char *text);
int board_write_number(const char *path, long long number);
int board_set_online(int cpu, bool online);

/* A file's text without its last newline, until the next call; "" if absent. */
const char *board_read(const char *path);

/* The rest end the case as failed if they cannot do their job. */
long long board_read_number(const char *path);
u64 board_stat(const char *name);
void board_pin(int cpu);

/* Become an ordinary user who has just this capability; -1 for none. */
void board_drop_root(int capability);

/* Wait for a child. True if it exited with status 0. */
bool board_reap(int pid);

__noreturn void board_fail(const char *what);

#endif /* SELFTESTS_KMOD_BOARD_H */
