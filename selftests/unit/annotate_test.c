// SPDX-License-Identifier: GPL-2.0-only
/* What annotate reads from an instruction, and where it puts a window's weight. */
#include <elf.h>
#include <math.h>

#include "kselftest_harness.h"

#include "annotate/evidence.h"
#include "annotate/spread.h"
#include "util/alloc.h"

#define MOST 6000
#define WINDOWS 4000
#define WEIGHT 1000

static const struct {
	u16 machine;
	const char *text;
	enum insn_kind kind;
	bool conditional, memory;
	u64 target;
} texts[] = {
	{ EM_AARCH64, "b.ne    7a0 <f(int, int)+0x10> // b.any", INSN_JUMP, 1,
	  0, 0x7a0 },
	{ EM_AARCH64, "tbz     w6, #31, 0xe58 <f+0x38>", INSN_JUMP, 1, 0,
	  0xe58 },
	{ EM_AARCH64, "br      x17", INSN_JUMP, 0, 0, 0 },
	{ EM_AARCH64, "bl      640 <puts@plt>", INSN_CALL, 0, 0, 0x640 },
	{ EM_AARCH64, "bic     x0, x1, x2", INSN_PLAIN, 0, 0, 0 },
	{ EM_AARCH64, "ldr     x0, [x1, #8]", INSN_PLAIN, 0, 1, 0 },
	{ EM_AARCH64, "ret", INSN_RETURN, 0, 0, 0 },
	{ EM_ARM, "bls.n   4f2 <f+0x6>", INSN_JUMP, 1, 0, 0x4f2 },
	{ EM_ARM, "blls    4f2 <f>", INSN_CALL, 1, 0, 0x4f2 },
	{ EM_ARM, "blx     r3", INSN_CALL, 0, 0, 0 },
	{ EM_ARM, "bxeq    lr", INSN_RETURN, 1, 0, 0 },
	{ EM_ARM, "popne   {r4, pc}", INSN_RETURN, 1, 1, 0 },
	{ EM_ARM, "tbb     [pc, r0]", INSN_JUMP, 0, 1, 0 },
	{ EM_ARM, "bics    r0, r1", INSN_PLAIN, 0, 0, 0 },
	{ EM_RISCV, "bne     a6,a2,9f4 <f+0x22>", INSN_JUMP, 1, 0, 0x9f4 },
	{ EM_RISCV, "jr      a5", INSN_JUMP, 0, 0, 0 },
	{ EM_RISCV, "jalr    a5", INSN_CALL, 0, 0, 0 },
	{ EM_RISCV, "c.j     0x10", INSN_JUMP, 0, 0, 0x10 },
	{ EM_RISCV, "bset    a0,a1,a2", INSN_PLAIN, 0, 0, 0 },
	{ EM_RISCV, "lbu     a4,1588(a4) # 3028 <near>", INSN_PLAIN, 0, 1, 0 },
	{ EM_X86_64, "jne     1140 <f+0x10>", INSN_JUMP, 1, 0, 0x1140 },
	{ EM_X86_64, "notrack jmp *%rax", INSN_JUMP, 0, 0, 0 },
	{ EM_X86_64, "call    *0x2f(%rip) # 3fd8 <f>", INSN_CALL, 0, 1, 0 },
	{ EM_X86_64, "repz    ret", INSN_RETURN, 0, 0, 0 },
	{ EM_X86_64, "lea     (%rax,%rax,4),%rdx", INSN_PLAIN, 0, 0, 0 },
	{ EM_X86_64, "add     rax,QWORD PTR [rdi]", INSN_PLAIN, 0, 1, 0 },
};

TEST(instructions_are_told_apart)
{
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct insn insn = { .text = (char *)texts[i].text };

		insn_classify(&insn, texts[i].machine);
		EXPECT_TRUE(insn.kind == texts[i].kind &&
			    insn.conditional == texts[i].conditional &&
			    insn.memory == texts[i].memory &&
			    insn.has_target == !!texts[i].target &&
			    insn.target == texts[i].target)
		TH_LOG("%s", texts[i].text);
	}
}

/* A function in which every instruction is a load, so that none is suspected first. */
struct machine {
	struct insn insns[MOST];
	double taken[MOST], misses[MOST];
	size_t nr, nr_windows;
	double ns, miss_ns; /* what an instruction takes, and a miss */
	double bursts; /* the chance that the sampler adds five events to a window */
	double late; /* the chance that a window is said to be twice as long */
	unsigned short seed[3];
	u32 pc;
	struct window windows[WINDOWS];
	struct window_pair pairs[WINDOWS];
	struct spread spread;
	u64 weight;
};

static struct machine *machine_new(size_t nr)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));

	machine->nr = nr;
	machine->nr_windows = WINDOWS;
	machine->ns = 1;
	machine->seed[1] = nr;
	for (size_t i = 0; i < nr; i++)
		machine->insns[i] = (struct insn){ i, 1, .memory = true };
	machine->insns[nr - 1].kind = INSN_RETURN;
	return machine;
}

static void machine_jump(struct machine *machine, u32 from, u32 to,
			 double taken)
{
	machine->insns[from] = (struct insn){ from,  1,	   INSN_JUMP, taken < 1,
					      false, true, to,	      NULL };
	machine->taken[from] = taken;
}

static struct machine *machine_new_loop(size_t length)
{
	struct machine *machine = machine_new(length + 1);

	machine_jump(machine, length - 1, 0, 0.99999);
	return machine;
}

/* Returns the events. An interrupt waits for the instruction that is under way. */
static u32 machine_run(struct machine *machine, double ns)
{
	u32 events = 0;

	while (ns > 0) {
		u32 pc = machine->pc;
		bool miss = erand48(machine->seed) < machine->misses[pc];

		events += miss;
		ns -= machine->ns + miss * machine->miss_ns;
		machine->pc = erand48(machine->seed) < machine->taken[pc] ?
				      machine->insns[pc].target :
				      (pc + 1) % machine->nr;
	}
	return events;
}

static void machine_profile(struct machine *machine, double window_ns)
{
	for (size_t i = 0; i < machine->nr_windows; i++) {
		struct window_pair *pair = &machine->pairs[i];
		struct window *window = &machine->windows[i];

		machine_run(machine, 300 * erand48(machine->seed));
		pair->opening = machine->pc;
		window->ns = window_ns * (0.75 + erand48(machine->seed) / 2);
		window->events = machine_run(machine, window->ns);
		window->events +=
			5 * (erand48(machine->seed) < machine->bursts);
		if (machine->late && erand48(machine->seed) < machine->late)
			window->ns *= 2;
		pair->closing = machine->pc;
		pair->windows = window;
		pair->nr = pair->ticks = 1;
		pair->samples = window->events > 0;
		pair->weight = WEIGHT * (u64)window->events;
		machine->weight += pair->weight;
	}
	machine->spread.chain = 1;
	spread_weights(&machine->spread, machine->insns, machine->nr,
		       machine->pairs, machine->nr_windows);
}

static double machine_share(const struct machine *machine, u32 first, u32 end)
{
	u64 weight = 0;

	while (first < end)
		weight += machine->spread.weights[first++];
	return (double)weight / machine->weight;
}

static u32 machine_hottest(const struct machine *machine)
{
	const u64 *weights = machine->spread.weights;
	u32 hottest = 0;

	for (u32 i = 0; i < machine->nr; i++)
		hottest = weights[i] > weights[hottest] ? i : hottest;
	return hottest;
}

static void machine_free(struct machine *machine)
{
	spread_clear(&machine->spread);
	free(machine);
}

/* The instruction at which a window closes has not run yet. */
TEST(a_window_covers_from_its_opening_up_to_its_close)
{
	struct machine *machine = machine_new(200);
	struct window window = { 4, 1 };
	const struct window_pair pairs[] = {
		{ 10, 14, .weight = 400, .windows = &window, .nr = 1 },
		{ WINDOW_OUTSIDE, 2, .weight = 60, .windows = &window,
		  .nr = 1 },
		{ 197, WINDOW_OUTSIDE, .weight = 90, .windows = &window,
		  .nr = 1 },
		{ WINDOW_NONE, 50, .weight = 7 },
	};

	machine->weight = 1;
	spread_weights(&machine->spread, machine->insns, machine->nr, pairs,
		       ARRAY_SIZE(pairs));
	EXPECT_EQ(400, machine_share(machine, 10, 14));
	EXPECT_LT(20, machine_share(machine, 13, 14));
	EXPECT_EQ(7, machine_share(machine, 50, 51));
	EXPECT_EQ(60, machine_share(machine, 0, 2));
	EXPECT_EQ(90, machine_share(machine, 197, 200));
	machine_free(machine);
}

TEST(a_guilty_load_is_found_anywhere_in_any_loop)
{
	static const u32 lengths[] = { 5, 16, 37, 150 },
			 windows[] = { 20, 600 };

	for (size_t i = 0; i < 3 * 2 * ARRAY_SIZE(lengths); i++) {
		u32 length = lengths[i / 6],
		    guilty = (length - 2) * (i % 3) / 2;
		struct machine *machine = machine_new_loop(length);

		machine->misses[guilty] = 1;
		machine_profile(machine, windows[i / 3 % 2]);
		EXPECT_LT(0.85, machine_share(machine, guilty, guilty + 1))
		TH_LOG("%u of %u, windows of %u ns", guilty, length,
		       windows[i / 3 % 2]);
		EXPECT_EQ(1, machine_share(machine, 0, machine->nr));
		machine_free(machine);
	}
}

/* On silicon, an instruction does not take a nanosecond, and a miss takes long. */
TEST(the_speed_of_the_core_does_not_move_the_blame)
{
	static const double speeds[][2] = {
		{ 0.3, 0 }, { 3, 0 }, { 1, 10 }, { 1, 100 }
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(speeds); i++) {
		struct machine *machine = machine_new_loop(24);

		machine->ns = speeds[i / 2][0];
		machine->miss_ns = speeds[i / 2][1];
		machine->misses[9] = 0.9;
		machine_profile(machine, i % 2 ? 300 : 30);
		EXPECT_LE(machine_hottest(machine) - 9, 1)
		TH_LOG("case %zu", i);
		machine_free(machine);
	}
}

/* Of two loads, the first has two thirds of the misses. */
static struct machine *machine_profile_two(double ns, bool measured,
					   double window_ns)
{
	struct machine *machine = machine_new_loop(24);

	machine->ns = ns;
	machine->spread.insn_ns = measured ? ns : 0;
	machine->misses[5] = 1;
	machine->misses[17] = 0.5;
	machine_profile(machine, window_ns);
	return machine;
}

/* At each speed the windows hold 50 or 300 instructions, and so as much chance. */
TEST(the_speed_of_the_core_does_not_change_the_shares)
{
	static const struct {
		double ns;
		bool measured;
	} cores[] = { { 0.3, true }, { 3, true },  { 10, true },
		      { 1, false },  { 3, false }, { 10, false } };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cores); i++) {
		struct machine *machine = machine_profile_two(
			cores[i / 2].ns, cores[i / 2].measured,
			(i % 2 ? 300 : 50) * cores[i / 2].ns);
		double first = machine_share(machine, 4, 7);
		double second = machine_share(machine, 16, 19);

		TH_LOG("case %zu: %.2f and %.2f", i, first, second);
		EXPECT_GT(0.1, fabs(first - 2.0 / 3));
		EXPECT_GT(0.1, fabs(second - 1.0 / 3));
		machine_free(machine);
	}
}

TEST(bursts_from_the_sampler_do_not_hide_it)
{
	struct machine *machine = machine_new_loop(29);

	machine->misses[13] = 1;
	machine->bursts = 0.5;
	machine_profile(machine, 1000);
	EXPECT_LT(0.6, machine_share(machine, 13, 14));
	machine_free(machine);
}

/* In a window of 20 the shares have a standard error of about 0.02. */
TEST(two_guilty_loads_get_their_shares_across_a_branch)
{
	struct machine *machine = machine_new_loop(40);

	machine_jump(machine, 9, 20, 0.5);
	machine_jump(machine, 19, 30, 1);
	machine->misses[14] = 1;
	machine->misses[34] = 0.25;
	machine_profile(machine, 20);
	EXPECT_GT(0.1, fabs(machine_share(machine, 13, 16) - 2.0 / 3));
	EXPECT_GT(0.1, fabs(machine_share(machine, 32, 37) - 1.0 / 3));
	EXPECT_GT(0.03, machine_share(machine, 20, 30));
	machine_free(machine);
}

/* Windows that end outside the loop are few, and one of them could sway the fit. */
TEST(a_window_with_a_wrong_length_is_not_believed)
{
	struct machine *machine = machine_new(11);

	machine_jump(machine, 7, 1, 0.99);
	machine_jump(machine, 9, 0, 0.99999);
	machine->misses[4] = 1;
	machine->late = 0.01;
	machine_profile(machine, 1000);
	EXPECT_LT(0.7, machine_share(machine, 4, 5));
	machine_free(machine);
}

/* A loop without misses takes turns with a loop of 16 whose load at @guilty misses. */
static struct machine *machine_new_two_loops(u32 guilty, double turns)
{
	struct machine *machine = machine_new(26);

	machine_jump(machine, 7, 0, 1 - 1 / turns);
	machine_jump(machine, 23, 8, 1 - 1 / turns);
	machine_jump(machine, 24, 0, 0.99999);
	machine->misses[guilty] = 1;
	return machine;
}

/* Such a window holds any number of events, as it left the first loop late or early. */
TEST(windows_that_span_two_loops_do_not_move_the_blame)
{
	for (u32 guilty = 9; guilty < 23; guilty++) {
		struct machine *machine = machine_new_two_loops(guilty, 1000);

		machine->seed[2] = guilty;
		machine_profile(machine, 1000);
		EXPECT_LT(0.85, machine_share(machine, guilty, guilty + 1))
		TH_LOG("instruction %u", guilty);
		machine_free(machine);
	}
}

/* Whether windows pass through both loops, or hardly ever leave one. */
TEST(a_loop_beside_it_does_not_take_a_loads_blame)
{
	static const double turns[] = { 60, 200, 5000 };

	for (u32 i = 0; i < 7 * ARRAY_SIZE(turns); i++) {
		u32 guilty = 9 + 2 * (i % 7);
		struct machine *machine =
			machine_new_two_loops(guilty, turns[i / 7]);

		machine->seed[2] = i;
		machine_profile(machine, 300);
		EXPECT_LT(0.85, machine_share(machine, guilty, guilty + 1))
		TH_LOG("instruction %u, %.0f turns", guilty, turns[i / 7]);
		machine_free(machine);
	}
}

/* Here a window's events vary by far more than one, so the load can seldom be found. */
TEST(no_more_is_said_to_be_traced_than_was)
{
	double traced = 0, right = 0;
	const u32 runs = 28;

	for (u32 i = 0; i < runs; i++) {
		u32 guilty = 9 + i % 14;
		struct machine *machine = machine_new_two_loops(guilty, 60);

		machine->seed[2] = i;
		machine_profile(machine, 1000);
		traced += machine->spread.traced / runs;
		right += machine_share(machine, guilty, guilty + 1) / runs;
		machine_free(machine);
	}
	TH_LOG("%.2f traced, %.2f right", traced, right);
	EXPECT_GT(right + 0.1, traced);
}

static void machine_find_flow(const struct machine *machine, struct flow *flow)
{
	flow_init(flow, machine->insns, machine->nr, machine->pairs,
		  machine->nr_windows, machine->ns);
}

/* Compilers put one arm of a branch after the loop, from where it jumps back. */
TEST(a_jump_back_into_a_loop_does_not_divide_it)
{
	static const double taken[] = { 0.02, 0.5 };

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
		struct machine *machine = machine_new(37);
		struct flow flow;

		machine_jump(machine, 10, 31, taken[i]);
		machine_jump(machine, 29, 0, 0.99999);
		machine_jump(machine, 30, 36, 1);
		machine_jump(machine, 34, 15, 1);
		machine->misses[14] = 1;
		machine_profile(machine, 1000);
		machine_find_flow(machine, &flow);
		EXPECT_EQ(0, flow.blocks[flow.block_of[14]].loop);
		EXPECT_EQ(0, flow.blocks[flow.block_of[15]].loop);
		flow_clear(&flow);
		machine_free(machine);
	}
}

/* One window in fifty holds a miss, and the others are evidence too. */
TEST(windows_of_rare_events_count_in_full)
{
	struct machine *machine = machine_new_loop(8);
	struct evidence evidence;
	struct flow flow;

	machine->misses[3] = 0.002;
	machine_profile(machine, 80);
	machine_find_flow(machine, &flow);
	ASSERT_EQ(0, flow.blocks[0].loop);
	evidence_init(&evidence, &flow, machine->pairs, WINDOWS, 1);
	EXPECT_LT(WINDOWS / 2, evidence.nr_telling);
	evidence_clear(&evidence);
	flow_clear(&flow);
	machine_free(machine);
}

TEST(windows_that_all_hold_the_same_blame_nothing)
{
	struct machine *machine = machine_new_loop(8);

	for (u32 i = 0; i < 256; i++) {
		machine->windows[i] = (struct window){ 500, 1 };
		machine->pairs[i] =
			(struct window_pair){ i % 8,
					      i / 8 % 8,
					      .weight = WEIGHT,
					      .samples = 1,
					      .ticks = 1,
					      .windows = &machine->windows[i],
					      .nr = 1 };
	}
	machine->spread.chain = 1;
	spread_weights(&machine->spread, machine->insns, machine->nr,
		       machine->pairs, 256);
	EXPECT_TRUE(machine->spread.traced < 0.15);
	EXPECT_EQ(256 * WEIGHT, machine->spread.windowed);
	machine_free(machine);
}

TEST(events_that_are_everywhere_blame_nothing)
{
	struct machine *machine = machine_new_loop(30);

	for (size_t i = 0; i < machine->nr; i++)
		machine->misses[i] = 0.05;
	machine_profile(machine, 20);
	EXPECT_GT(0.15, machine->spread.traced);
	machine_free(machine);
}

/* Each window is longer than a turn, so each is a sample. */
TEST(nothing_is_blamed_on_too_few_samples)
{
	for (int enough = 0; enough < 2; enough++) {
		struct machine *machine = machine_new_loop(8);

		machine->nr_windows = SPREAD_MIN_SAMPLES - 1 + enough;
		machine->misses[3] = 1;
		machine_profile(machine, 20);
		EXPECT_EQ(enough, machine->spread.traced > 0);
		EXPECT_EQ(enough, machine_share(machine, 3, 4) > 0.3);
		EXPECT_EQ(1, machine_share(machine, 0, machine->nr));
		machine_free(machine);
	}
}

TEST(no_weight_is_lost_in_a_function_of_too_many_blocks)
{
	struct machine *machine = machine_new(3 * (FLOW_MAX_BLOCKS + 200));

	for (u32 i = 2; i + 4 < machine->nr; i += 3)
		machine_jump(machine, i, i + 4, 0.3);
	for (u32 i = 0; i < machine->nr; i += 3)
		machine->misses[i] = 0.002;
	machine_profile(machine, 20);
	EXPECT_EQ(1, machine_share(machine, 0, machine->nr));
	machine_free(machine);
}

TEST_HARNESS_MAIN
