// SPDX-License-Identifier: GPL-2.0-only
/* Which changes between two recordings are marked, and how often by chance. */

#include "kselftest_harness.h"

#include "output/compare.h"
#include "unit/scratch.h"
#include "unit/story.h"

#define ROWS 40
#define TRIALS 200

FIXTURE(diff)
{
	struct story old, new;
	struct diff diff;
};

FIXTURE_SETUP(diff)
{
}

FIXTURE_TEARDOWN(diff)
{
	diff_clear(&self->diff);
	story_free(&self->old);
	story_free(&self->new);
}

static const struct profile *tell(struct story *story, const char *path,
				  const int samples[STORY_FUNCTIONS],
				  u64 weight)
{
	story_comm(story, 10, "a", true);
	story_map(story, 10, path);
	for (int i = 0; i < STORY_FUNCTIONS; i++)
		for (int left = samples[i]; left; left--)
			story_sample(story, 10, i, weight);
	return story_profile(story);
}

static const char *table(struct story *story, const struct diff *diff)
{
	struct out *out = story_listen();

	compare_print_table(out, diff, &(struct table_opts){});
	return story_text(story, out);
}

/* The others' shares rise when a0 gets faster, but their weights do not. */
TEST_F(diff, share_and_weight_are_judged_apart)
{
	struct out *out = story_listen();

	diff_build(&self->diff,
		   tell(&self->old, "/old/a", (int[]){ 1200, 600, 198, 2 }, 10),
		   tell(&self->new, "/new/a", (int[]){ 200, 590, 210, 0 }, 10));
	EXPECT_STREQ(
		"cycles: 2,000 samples before, 1,000 now\n"
		"Weight 20,000 before, 10,000 now: -50.0%\n"
		"* marks a change that exceeds sampling error\n\n"
		"    Old      New   Points    Weight   Command  Binary  Symbol\n"
		" 60.00%   20.00%   -40.00*   -83.3%*  a        a       a0\n"
		" 30.00%   59.00%   +29.00*    -1.7%   a        a       a1\n"
		"  9.90%   21.00%   +11.10*    +6.1%   a        a       a2\n"
		"  0.10%    0.00%    -0.10   -100.0%   a        a       a3\n",
		table(&self->new, &self->diff));
	compare_print_json(out, &self->diff);
	EXPECT_HAS(
		"\"a1\", \"samples\": 590, \"weight\": 5900, \"old_samples\": 600, \"old_weight\": 6000, \"share\": 0.59, \"old_share\": 0.3, \"share_differs\": true, \"weight_differs\": false}",
		story_text(&self->new, out));
}

TEST_F(diff, another_rate_is_no_change)
{
	diff_build(&self->diff,
		   tell(&self->old, "/a", (int[]){ 600, 400, 0, 0 }, 10),
		   tell(&self->new, "/a", (int[]){ 62, 38, 0, 0 }, 100));
	EXPECT_HAS(" 60.00%   62.00%    +2.00     +3.3%   a",
		   table(&self->new, &self->diff));
}

TEST_F(diff, a_new_function)
{
	diff_build(&self->diff,
		   tell(&self->old, "/a", (int[]){ 900, 0, 0, 0 }, 1),
		   tell(&self->new, "/a", (int[]){ 900, 100, 0, 0 }, 1));
	EXPECT_HAS(
		"  0.00%   10.00%   +10.00*      new*  a        a       a1\n",
		table(&self->new, &self->diff));
}

struct simulation {
	struct profile profile;
	struct profile_event event;
	struct profile_row rows[ROWS], *index[ROWS];
};

/* Low rows are hot. Weights differ tenfold; row 0's are times @factor. */
static const struct profile *simulate(struct simulation *sim, u64 *seed,
				      u64 factor)
{
	static struct perfdata_event event = { .name = "cycles", .scale = 1 };

	*sim = (struct simulation){
		.profile = { .events = &sim->event, .nr_events = 1 },
		.event = { .event = &event,
			   .rows = sim->index,
			   .nr_rows = ROWS },
	};
	for (int i = 0; i < ROWS; i++) {
		sim->rows[i].key.pid = i;
		sim->index[i] = &sim->rows[i];
	}
	for (int i = 0; i < 2000; i++) {
		u64 below = 1 + scratch_random(seed) % ROWS;
		u64 row = scratch_random(seed) % below;
		u64 weight =
			(1 + scratch_random(seed) % 10) * (row ? 1 : factor);

		tally_add(&sim->rows[row].tally, weight, 0);
		tally_add(&sim->event.tally, weight, 0);
	}
	return &sim->profile;
}

/* The trials that mark any row's share or weight, or else row 0's weight. */
static int count_marked(u64 factor)
{
	static struct simulation old, new;
	u64 seed = 1;
	int marked = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		const struct profile *before = simulate(&old, &seed, 1);
		struct diff diff = {};
		bool any = false;

		diff_build(&diff, before, simulate(&new, &seed, factor));
		for (size_t i = 0; i < ROWS; i++) {
			const struct diff_row *row = diff_row(diff.events, i);

			if (factor == 1)
				any |= row->share_differs ||
				       row->weight_differs;
			else if (!row->new.key.pid)
				any = row->weight_differs;
		}
		marked += any;
		diff_clear(&diff);
	}
	return marked;
}

TEST(chance_seldom_marks_a_row)
{
	int marked = count_marked(1);

	TH_LOG("%d of %d", marked, TRIALS);
	EXPECT_LE(marked, TRIALS / 20);
}

TEST(a_doubled_row_is_marked)
{
	int marked = count_marked(2);

	TH_LOG("%d of %d", marked, TRIALS);
	EXPECT_GE(marked, TRIALS * 95 / 100);
}

TEST_HARNESS_MAIN
