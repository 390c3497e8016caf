// SPDX-License-Identifier: GPL-2.0-only
/* Shares stay right while the part of the time that an event has a counter changes. */
#include <math.h>

#include "kselftest_harness.h"

#include "profile/frames.h"
#include "profile/scaling.h"
#include "unit/program.h"

#define STRETCH_MS 100
#define STRETCHES 50
#define WEIGHT 1000

static struct perfdata_event *start(struct story *story, u64 fields, u32 flags)
{
	struct perfdata_event *event =
		story_event(story, "cycles", PERFDATA_ROUTE_PMI,
			    PERFDATA_EVENT_FOLLOWS_TIME | flags);

	event->attr.sample_type |= fields;
	story_comm(story, 10, "a", true);
	story_map(story, 10, "/bin/a");
	return event;
}

/* What one CPU runs in a stretch, and for how long it has a counter. */
struct load {
	int function;
	u64 weight; /* in a millisecond */
	u64 running_ms;
};

static void stretch(struct story *story, const struct load *loads, u32 nr)
{
	struct perfdata_event_info *info = &story->events.event[0]->info;
	const u64 from = story->time;
	bool waited = false;

	for (u32 cpu = 0; cpu < nr; cpu++) {
		struct perfdata_record sample = story_at(
			10, 10, loads[cpu].function, loads[cpu].weight);

		sample.cpu = cpu;
		for (u64 ms = 0; ms < loads[cpu].running_ms; ms++)
			story_tell(story, sample);
		info->enabled_ns += STRETCH_MS * NSEC_PER_MSEC;
		info->running_ns += loads[cpu].running_ms * NSEC_PER_MSEC;
		info->total += loads[cpu].running_ms * loads[cpu].weight;
		waited |= loads[cpu].running_ms < STRETCH_MS;
	}
	for (u32 cpu = 0; waited && cpu < nr; cpu++)
		story_tell(story, (struct perfdata_record){
					  .type = PERFDATA_RECORD_TURNS,
					  .time = story->time,
					  .turns = { from, story->time,
						     STRETCH_MS * NSEC_PER_MSEC,
						     loads[cpu].running_ms *
							     NSEC_PER_MSEC,
						     cpu } });
}

static void phase(struct story *story, const struct load *loads, u32 nr)
{
	for (int i = 0; i < STRETCHES; i++)
		stretch(story, loads, nr);
}

static struct share share_of(struct story *story, int function)
{
	const struct profile_event *event = story_profile(story)->events;

	return profile_share(event, &program_row(event, function)->tally);
}

/* One factor for all would give a1 a third of the weight, and not two thirds. */
TEST(a_phase_beside_another_profiler_keeps_its_weight)
{
	for (int fitted = 0; fitted < 2; fitted++) {
		struct story story = {};
		const struct perfdata_event_info *info;

		start(&story, 0, fitted ? PERFDATA_EVENT_ESTIMATED : 0);
		phase(&story, &(struct load){ 0, WEIGHT, 100 }, 1);
		phase(&story, &(struct load){ 1, 4 * WEIGHT, 25 }, 1);
		phase(&story, &(struct load){ 0, WEIGHT, 100 }, 1);
		EXPECT_STREQ("a a1 20000000; a a0 10000000",
			     story_rows(&story));
		info = &story.profile.events->event->info;
		EXPECT_EQ(30000000, perfdata_info_scale_up(info, info->total));
		EXPECT_EQ(0, story.profile.events->resolution.astray);
		story_free(&story);
	}
}

static const struct load uneven[] = { { 0, 2 * WEIGHT, 100 },
				      { 1, WEIGHT, 25 } };

TEST(each_cpu_has_its_own_factor)
{
	struct story story = {};

	start(&story, PERF_SAMPLE_CPU, 0);
	phase(&story, uneven, 2);
	EXPECT_STREQ("a a0 10000000; a a1 5000000", story_rows(&story));
	story_free(&story);
}

TEST(the_range_covers_cpus_that_samples_do_not_tell)
{
	struct story story = {};
	struct share share;

	start(&story, 0, 0);
	phase(&story, uneven, 2);
	share = share_of(&story, 1);
	EXPECT_TRUE(share.low < 1.0 / 3 && share.high > 1.0 / 3);
	story_free(&story);
}

TEST(cpus_that_differ_by_chance_widen_no_range)
{
	struct story story = {};

	start(&story, 0, 0);
	phase(&story, (struct load[]){ { 0, WEIGHT, 60 }, { 1, WEIGHT, 40 } },
	      2);
	phase(&story, (struct load[]){ { 0, WEIGHT, 40 }, { 1, WEIGHT, 60 } },
	      2);
	EXPECT_EQ(0, story_profile(&story)->events->resolution.astray);
	story_free(&story);
}

TEST(the_range_covers_a_phase_without_a_counter)
{
	struct story story = {};
	struct share share;

	start(&story, 0, 0);
	phase(&story, &(struct load){ 0, WEIGHT, 100 }, 1);
	stretch(&story, &(struct load){ 1, WEIGHT, 100 }, 1);
	phase(&story, &(struct load){ 1, WEIGHT, 0 }, 1);
	share = share_of(&story, 1);
	EXPECT_TRUE(share.high > 51.0 / 101);
	share = share_of(&story, 0);
	EXPECT_TRUE(share.low < 50.0 / 101);
	EXPECT_EQ(101 * STRETCH_MS * WEIGHT,
		  story.profile.events->tally.weight);
	story_free(&story);
}

/* The last 0.1 ms had no counter, or had one throughout and so has no record. */
TEST(a_tasks_tail_is_not_scaled_by_the_last_moment)
{
	const u64 ms = NSEC_PER_MSEC;
	struct perfdata_turns turns[] = {
		{ 0, 300 * ms, 300 * ms, 100 * ms, 0 },
		{ 300 * ms, 301 * ms, ms / 10, 0, 0 },
	};

	for (size_t nr = 1; nr <= ARRAY_SIZE(turns); nr++) {
		const struct perfdata_event event = {
			.info = { .enabled_ns = 300 * ms,
				  .running_ns = 100 * ms },
			.turns = turns,
			.nr_turns = nr,
		};
		struct perfdata_record sample = {
			.time = 301 * ms,
			.sample.ip = FRAME_UNSAMPLED,
		};
		struct scaling scaling;

		scaling_init(&scaling, &event);
		EXPECT_EQ(300, lround(100 * scaling_factor(&scaling, &sample)));
		/* A task that ends much later had a counter. */
		sample.time = 400 * ms;
		EXPECT_EQ(100, lround(100 * scaling_factor(&scaling, &sample)));
		scaling_clear(&scaling);
	}
}

TEST_HARNESS_MAIN
