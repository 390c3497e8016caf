// SPDX-License-Identifier: GPL-2.0-only
/* Each sample goes to the task, the map and the span of its own moment. */
#include "kselftest_harness.h"

#include "unit/story.h"

FIXTURE(tasks)
{
	struct story story;
};

/* Process 10, "a", runs /bin/a. */
FIXTURE_SETUP(tasks)
{
	story_comm(&self->story, 10, "a", true);
	story_map(&self->story, 10, "/bin/a");
}

FIXTURE_TEARDOWN(tasks)
{
	story_free(&self->story);
}

TEST_F(tasks, a_child_has_its_parent_as_of_the_fork)
{
	struct story *story = &self->story;

	story_fork(story, 10, 11, 11, 0);
	story_comm(story, 10, "renamed", false);
	story_map(story, 10, "/lib/b");
	story_sample(story, 11, 0, 2);
	story_sample(story, 10, 0, 1);
	EXPECT_STREQ("a a0 2; renamed b0 1", story_rows(story));
}

TEST_F(tasks, a_thread_sees_later_maps)
{
	struct story *story = &self->story;

	story_fork(story, 10, 10, 11, 0);
	story_map(story, 10, "/lib/b");
	story_exit(story, 10, 10);
	story_tell(story, story_at(10, 11, 1, 5));
	EXPECT_STREQ("a b1 5", story_rows(story));
}

TEST_F(tasks, exec_at_the_same_addresses)
{
	struct story *story = &self->story;

	story_sample(story, 10, 1, 3);
	story_comm(story, 10, "b", true);
	story_sample(story, 10, 1, 2);
	story_map(story, 10, "/bin/b");
	story_sample(story, 10, 1, 1);
	EXPECT_STREQ("a a1 3; b [unknown] 2; b b1 1", story_rows(story));
}

TEST_F(tasks, an_invented_fork_keeps_the_maps)
{
	struct story *story = &self->story;

	story_comm(story, 20, "daemon", false);
	story_map(story, 20, "/bin/d");
	story_fork(story, 10, 20, 20, PERF_RECORD_MISC_FORK_EXEC);
	story_fork(story, 10, 21, 21, PERF_RECORD_MISC_FORK_EXEC);
	story_sample(story, 20, 0, 2);
	story_sample(story, 21, 0, 1);
	EXPECT_STREQ("daemon d0 2; a [unknown] 1", story_rows(story));
}

TEST_F(tasks, a_pid_used_twice)
{
	struct story *story = &self->story;

	story_fork(story, 10, 11, 11, 0);
	story_comm(story, 11, "first", true);
	story_map(story, 11, "/bin/b");
	story_exit(story, 11, 11);
	story_sample(story, 11, 0, 2);
	story_fork(story, 10, 11, 11, 0);
	/* Enough exits for the first holder of the pid to be forgotten. */
	for (u32 pid = 100; pid < 100 + 2 * TASKS_MAX_EXITED; pid++) {
		story_fork(story, 10, pid, pid, 0);
		story_exit(story, pid, pid);
	}
	story_sample(story, 11, 0, 1);
	EXPECT_STREQ("first b0 2; a a0 1", story_rows(story));
	EXPECT_EQ(TASKS_MAX_EXITED + 2,
		  story->replay->resolver.tasks.by_tid.nr);
}

TEST_F(tasks, libraries_take_turns_at_one_address)
{
	struct story *story = &self->story;

	story_map(story, 10, "/lib/x");
	story_sample(story, 10, 2, 4);
	story_map(story, 10, "/lib/y");
	story_sample(story, 10, 2, 2);
	story_map(story, 10, "/lib/x");
	story_sample(story, 10, 2, 1);
	EXPECT_STREQ("a x2 5; a y2 2", story_rows(story));
}

TEST_F(tasks, a_sample_written_before_its_map)
{
	struct story *story = &self->story;

	story->time = NSEC_PER_SEC;
	story_sample(story, 10, 0, 1);
	story->time = NSEC_PER_SEC / 2;
	story_map(story, 10, "/lib/b");
	EXPECT_STREQ("a b0 1", story_rows(story));
}

TEST_F(tasks, tasks_without_a_name)
{
	struct story *story = &self->story;

	story_sample(story, 0, 0, 3);
	story_sample(story, 77, 0, 2);
	story_tell(story, story_at(PERFDATA_NONE, PERFDATA_NONE, 0, 1));
	EXPECT_STREQ("swapper [unknown] 3; :77 [unknown] 2; :-1 [unknown] 1",
		     story_rows(story));
}

TEST_F(tasks, the_recorded_kernel_names_itself)
{
	struct perfdata_record sample = story_at(10, 10, 0, 2);
	struct story *story = &self->story;
	const struct profile_event *event;

	perfdata_symtab_add(perfdata_trailer_add(&story->trailer,
						 PERFDATA_SYMTAB_KERNEL,
						 DSO_KERNEL_PATH),
			    0xffffffff81000000, 16, 0, "theirs");
	perfdata_symtab_add(perfdata_trailer_add(&story->trailer,
						 PERFDATA_SYMTAB_KERNEL,
						 "[snd]"),
			    0xffffffffc0000000, 16, 0, "play");
	sample.misc = PERF_RECORD_MISC_KERNEL;
	sample.sample.ip = 0xffffffff81000008;
	story_tell(story, sample);
	sample.sample.ip = 0xffffffffc0000008;
	story_tell(story, sample);
	sample.sample.ip = 0xffffffff81100000;
	sample.sample.period = 1;
	story_tell(story, sample);
	ASSERT_STREQ("a theirs 2; a play 2; a [unknown] 1", story_rows(story));
	event = story->profile.events;
	EXPECT_STREQ("[kernel.kallsyms]", event->rows[0]->key.dso);
	EXPECT_STREQ("[snd]", event->rows[1]->key.dso);
}

TEST_F(tasks, spans_nest_and_have_a_scope)
{
	struct story *story = &self->story;

	story_fork(story, 10, 10, 11, 0);
	story_fork(story, 10, 12, 12, 0);
	story_sample(story, 10, 0, 1);
	story_mark(story, 10, 10, PERFDATA_MARK_END, "frame");
	story_mark(story, 10, 10, PERFDATA_MARK_BEGIN, "frame");
	story_mark(story, 10, 10, PERFDATA_MARK_BEGIN, "frame");
	story_mark(story, 10, 10, PERFDATA_MARK_END, "frame");
	story_mark(story, 10, 10, PERFDATA_MARK_END, "other");
	story_sample(story, 10, 1, 8);
	story_tell(story, story_at(10, 11, 2, 4));
	story_sample(story, 12, 3, 2);
	story_mark(story, 10, 10, PERFDATA_MARK_END, "frame");
	story_mark(story, 12, 12, PERFDATA_MARK_BEGIN, "frame");
	story_exit(story, 12, 12);
	story_sample(story, 10, 0, 1);

	story->opts.filter.span = "frame";
	EXPECT_STREQ("a a1 8", story_rows(story));
	story->opts.filter.scope = FILTER_PROCESS;
	EXPECT_STREQ("a a1 8; a a2 4", story_rows(story));
	story->opts.filter.scope = FILTER_ALL;
	EXPECT_STREQ("a a1 8; a a2 4; a a3 2", story_rows(story));
	EXPECT_EQ(0, filter_explain(&story->replay->filter));
	story->opts.filter.span = "absent";
	EXPECT_STREQ("", story_rows(story));
	EXPECT_EQ(-ENOENT, filter_explain(&story->replay->filter));
}

TEST_F(tasks, a_range_of_time_is_exact)
{
	static const char *const bad[] = {
		"",    "1",  "2,1",	      "a,b",	     "1,2,3",
		"-1,", "+,", "0.0000000001,", "18446744074,"
	};
	struct filter_opts *filter = &self->story.opts.filter;
	struct story *story = &self->story;

	story->time = 1700000000 * NSEC_PER_SEC + 1;
	for (int i = 0; i < 4; i++)
		story_sample(story, 10, i, 1);
	ASSERT_EQ(0, filter_parse_time(filter,
				       "1700000000.002000001,1700000000.004"));
	EXPECT_STREQ("a a1 1; a a2 1", story_rows(story));
	ASSERT_EQ(0, filter_parse_time(filter, ",+.001"));
	EXPECT_STREQ("a a0 1; a a1 1", story_rows(story));
	ASSERT_EQ(0, filter_parse_time(filter, "+0.003,"));
	EXPECT_STREQ("a a3 1", story_rows(story));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, filter_parse_time(filter, bad[i]))
		TH_LOG("'%s'", bad[i]);
	}
}

TEST_HARNESS_MAIN
