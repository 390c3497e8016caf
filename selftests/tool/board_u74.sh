#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Two programmable counters, and a driver that checks neither codes nor groups. Under
# QEMU, r102 and r202 take a counter and count nothing, and r3 is not mapped.
# vm: --icount
# boards: riscv64-u74

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../lib/recording.sh"

ktap_setup() {
	grep -q '^marchid.*0x8000000000000007$' /proc/cpuinfo || skip 'needs a SiFive U74'
	needs_counter cycles
	module_load softpmi
}

test_unmapped_event_is_refused() {
	for options in '-e r3' '-e cycles,r3' '-e r102,r202,r3' '-a -e r3' \
		'--route group -e cycles,r3' '--route module -e r3'; do
		# shellcheck disable=SC2086 # a list
		run 1 "$SOFTPMI" record $options touch ran
		assert_grep 'error: r3: no counter can take this event' err
	done
	if [ -e ran ] || [ -e perf.data ]; then
		fail "the recording was started"
	fi
}

test_busy_counters_are_not_taken_for_that() {
	mkfifo go
	"$SOFTPMI" record -B -o held.data -a --route group -e r102:D,r202:D,cycles:D \
		sh -c 'touch held; cat go' &
	await test -e held
	trap ': >go; wait' EXIT
	for name in r302 cycles; do
		run 1 "$SOFTPMI" record --route group -e "$name" touch ran
		assert_grep "error: $name: no free counter" err
	done
	[ ! -e ran ] || fail "the command ran"

	record --route group "$WORKLOADS/family" 30
	assert_grep 'cycle counter is busy, so sampling cpu-clock' err
	assert_equal_shares cpu-clock in_main in_thread in_child
}

test_counters_of_the_module_are_waited_for() {
	mkfifo go
	"$SOFTPMI" record -B -o held.data -a --route module -F 100 -e r102,r202,cycles \
		sh -c 'touch held; cat go' &
	await test -e held
	trap ': >go; wait' EXIT
	record --route group -e cycles "$WORKLOADS/family" 60
	assert_range 100 800 "$(event cycles samples)"
	run 1 "$SOFTPMI" record -e r3 true
	assert_grep 'error: r3: no counter can take this event' err
}

test_groups_take_turns() {
	record -B --route group -e r102,cycles,r202,dTLB-load-misses "$WORKLOADS/family" 60
	# Two groups share 180 ms in 45 turns. Tasks take turns too, so each is like a toss.
	assert_within 50 '5 * 50 / root(45)' 100 "$(running cycles)" 'the time of the first group'
	# All that time would give 720 samples, and starting the tasks up to 5% more. Each
	# turn may gain or lose one.
	assert_within "720 * $(running cycles) / 100" '0.05 * 720 + 5 * root(45) / 2' 720 \
		"$(event cycles samples)" 'its samples'
	assert_range 10 500 "$(event dTLB-load-misses samples)" 'those of the second'
}

test_event_that_never_has_a_turn_fails() {
	run 1 "$SOFTPMI" record -B --route group -e r102:D,r202:D,dTLB-load-misses \
		"$WORKLOADS/family" 30
	assert_grep 'error: dTLB-load-misses: no samples: it never got a counter' err
}

test_modes_share_the_cycle_counter() {
	record --route group -g -e cycles:u,cycles:k,cycles "$WORKLOADS/call_tree" 0.1 4
	assert_no_grep warning err
	assert_whole cycles
	user=$(event cycles:u weight) kernel=$(event cycles:k weight)
	assert_eq "$(event cycles weight)" $((user + kernel)) 'the two modes together'
	assert_range 20 80 "$(percent "$user" $((user + kernel)))" 'the share of user space'
	event_lines cycles:u >user
	assert_no_grep kernel.kallsyms user
}

ktap_main "$@"
