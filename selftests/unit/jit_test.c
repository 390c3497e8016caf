// SPDX-License-Identifier: GPL-2.0-only
/* Which function a JIT had at an address: by time, by process and by clock. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "jit/clock.h"
#include "jit/index.h"
#include "unit/scratch.h"
#include "unit/story.h"

#define MS NSEC_PER_MSEC

TEST(the_index_agrees_with_a_search)
{
	u64 seed = 1;

	for (int round = 0; round < 200; round++) {
		struct perfdata_trailer trailer = {};
		struct perfdata_symtab *table = perfdata_trailer_add(
			&trailer, PERFDATA_SYMTAB_JITDUMP, "");
		struct jit_index *index;

		for (int i = 0; i < round; i++) {
			u64 bits = scratch_random(&seed);

			perfdata_symtab_add(table, 1 + bits % 500,
					    (bits >> 16) % (i % 8 ? 10 : 300),
					    (bits >> 32) % 50, "");
		}
		index = jit_index_new(table, true);
		for (u64 addr = 0; addr < 820; addr++) {
			u64 time = scratch_random(&seed) % 52;
			long before = -1, after = -1;

			for (int i = 0; i < round; i++) {
				const struct perfdata_symbol *symbol =
					&table->symbols[i];

				if (addr - symbol->start >= symbol->size)
					continue;
				if (symbol->time <= time &&
				    (before < 0 ||
				     symbol->time >=
					     table->symbols[before].time))
					before = i;
				if (symbol->time > time &&
				    (after < 0 ||
				     symbol->time < table->symbols[after].time))
					after = i;
			}
			ASSERT_EQ(before,
				  jit_index_find(index, addr, time, false));
			ASSERT_EQ(before < 0 ? after : before,
				  jit_index_find(index, addr, time, true));
		}
		jit_index_free(index);
		perfdata_trailer_free(&trailer);
	}
}

FIXTURE(spaces)
{
	struct story story;
};

FIXTURE_SETUP(spaces)
{
	story_comm(&self->story, 10, "vm", true);
	story_map(&self->story, 10, "//anon");
}

FIXTURE_TEARDOWN(spaces)
{
	story_free(&self->story);
}

/* What was collected from the process that has @pid now. */
static struct perfdata_symtab *collected(struct story *story, u32 kind, u32 pid)
{
	struct perfdata_symtab *table =
		perfdata_trailer_add(&story->trailer, kind, "file");

	table->pid = pid;
	table->when = story->time;
	return table;
}

static void load(struct story *story, struct perfdata_symtab *table,
		 const char *name)
{
	perfdata_symtab_add(
		table, STORY_TEXT, STORY_FUNCTION,
		table->kind == PERFDATA_SYMTAB_JITDUMP ? story->time + 1 : 0,
		name);
}

TEST_F(spaces, a_child_has_the_code_as_of_the_fork)
{
	struct story *story = &self->story;
	struct perfdata_symtab *dump =
		collected(story, PERFDATA_SYMTAB_JITDUMP, 10);

	load(story, dump, "old");
	story_fork(story, 10, 11, 11, 0);
	load(story, dump, "new");
	story_sample(story, 10, 0, 2);
	story_sample(story, 11, 0, 1);
	EXPECT_STREQ("vm new 2; vm old 1", story_rows(story));
}

TEST_F(spaces, an_exec_or_a_new_process_starts_afresh)
{
	struct story *story = &self->story;

	load(story, collected(story, PERFDATA_SYMTAB_PERF_MAP, 10), "first");
	story_sample(story, 10, 0, 3);
	story_comm(story, 10, "vm", true);
	story_map(story, 10, "//anon");
	story_sample(story, 10, 0, 2);
	story_exit(story, 10, 10);
	story_comm(story, 9, "sh", true);
	story_fork(story, 9, 10, 10, 0);
	story_map(story, 10, "//anon");
	load(story, collected(story, PERFDATA_SYMTAB_PERF_MAP, 10), "third");
	story_sample(story, 10, 0, 1);
	EXPECT_STREQ("vm first 3; vm [unknown] 2; sh third 1",
		     story_rows(story));
}

/* Runtimes that keep code unwritable map it twice, from shared memory. */
TEST_F(spaces, code_in_shared_memory)
{
	struct story *story = &self->story;

	load(story, collected(story, PERFDATA_SYMTAB_PERF_MAP, 10), "jitted");
	story_map(story, 10, "/memfd:code (deleted)");
	story_sample(story, 10, 0, 2);
	story_map(story, 10, "/dev/shm/code (deleted)");
	story_sample(story, 10, 0, 1);
	EXPECT_STREQ("vm jitted 3", story_rows(story));
}

TEST_F(spaces, a_binary_mapped_over_old_code_names_itself)
{
	struct story *story = &self->story;

	load(story, collected(story, PERFDATA_SYMTAB_PERF_MAP, 10), "jitted");
	story_sample(story, 10, 0, 2);
	story_map(story, 10, "/lib/b");
	story_sample(story, 10, 0, 1);
	EXPECT_STREQ("vm jitted 2; vm b0 1", story_rows(story));
}

/*
 * A process has lived for a second, and mapped its dump 900 ms ago. Its samples
 * are on boottime, which is 50 ms ahead of monotonic.
 */
static const char *check(u64 header_time, u64 stamp)
{
	static const struct jit_clocks clocks = {
		.clocks = { { CLOCK_BOOTTIME, 5050 * MS },
			    { CLOCK_MONOTONIC, 5000 * MS },
			    { CLOCK_REALTIME, 900000 * MS } },
		.nr = 3,
		.max_age = 1000 * MS,
		.mapped = 4150 * MS,
	};
	const struct jit_dump_header header = { .time = header_time };
	struct perfdata_trailer trailer = {};
	struct perfdata_symtab *dump =
		perfdata_trailer_add(&trailer, PERFDATA_SYMTAB_JITDUMP, "");
	static char verdict[256];

	perfdata_symtab_add(dump, 1, 1, stamp, "f");
	jit_clock_check(dump, &header, &clocks);
	snprintf(verdict, sizeof(verdict), "%lld %s",
		 (long long)dump->shift / (long long)MS, dump->problem ?: "ms");
	perfdata_trailer_free(&trailer);
	return verdict;
}

TEST(the_clock_of_a_dump_is_worked_out)
{
	EXPECT_STREQ("0 ms", check(4150 * MS, 4500 * MS));
	EXPECT_STREQ("50 ms", check(4100 * MS, 4500 * MS));
	/* The runtime was held up between stamping the header and mapping the file. */
	EXPECT_STREQ("50 ms", check(4090 * MS, 4500 * MS));
	EXPECT_STREQ("0 ms", check(4120 * MS, 4500 * MS));
	/* The header is of no use, as V8's is. */
	EXPECT_STREQ("50 ms", check(123, 4500 * MS));
	EXPECT_STREQ("-894950 ms", check(0, 899500 * MS));
	EXPECT_HAS("-2500 its code is stamped with an unknown clock",
		   check(6650 * MS, 7000 * MS));
	EXPECT_NE(NULL, strstr(check(0, 7000 * MS), "with an unknown clock"));
	EXPECT_NE(NULL, strstr(check(0, 0), "with zero"));
}

/* Boottime is monotonic here, but its offset was measured 1 us wrong. */
TEST(an_error_in_an_offset_makes_no_other_clock)
{
	const struct jit_clocks clocks = {
		.clocks = { { CLOCK_MONOTONIC, 5000 * MS },
			    { CLOCK_BOOTTIME, 5000 * MS + 1000 } },
		.nr = 2,
		.max_age = 1000 * MS,
		.mapped = 4100 * MS,
	};
	const struct jit_dump_header header = { .time = 4100 * MS + 1000 };
	struct perfdata_trailer trailer = {};
	struct perfdata_symtab *dump =
		perfdata_trailer_add(&trailer, PERFDATA_SYMTAB_JITDUMP, "");

	perfdata_symtab_add(dump, 1, 1, 4500 * MS, "f");
	jit_clock_check(dump, &header, &clocks);
	EXPECT_EQ(0, dump->shift);
	EXPECT_EQ(NULL, dump->problem);
	perfdata_trailer_free(&trailer);
}

/* Once this is set, all clocks agree, and each reading takes a second. */
static time_t slow_seconds;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!slow_seconds)
		return syscall(SYS_clock_gettime, clock, now);
	*now = (struct timespec){ .tv_sec = slow_seconds++ };
	return 0;
}

TEST(a_slow_reader_gets_the_clocks_of_one_moment)
{
	struct jit_clocks clocks;

	slow_seconds = 1000;
	jit_clock_read_all(&clocks, CLOCK_MONOTONIC, 0);
	ASSERT_LT(2, clocks.nr);
	for (size_t i = 0; i < clocks.nr; i++)
		EXPECT_EQ(1000 * NSEC_PER_SEC, clocks.clocks[i].now);
}

TEST_HARNESS_MAIN
