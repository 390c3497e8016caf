#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# "softpmi record" on a PMU of which only some events interrupt and filter.
# vm: --icount

. "$(dirname "$0")/../lib/ktap.sh"
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../lib/recording.sh"

ktap_setup() {
	module_load softpmi oracle_pmu
}

test_each_event_takes_its_own_route() {
	# The third is quiet until the work starts, and the first is no witness for it.
	record -e oracle_partial/fixed_cycle/,oracle_partial/mode_cycle/,oracle_partial/event=4/ \
		"$WORKLOADS/raise" 1 20000000 50
	assert_grep 'fixed_cycle/: module route, because .*interrupt never comes' err
	assert_grep 'mode_cycle/: pmi route' err
	assert_grep 'event=4/: pmi route' err
	# The loop that calls it takes under a hundredth of the time.
	assert_share_near 100 1 50 oracle_partial/event=4/ in_raise
	assert_adds_up 99 100 oracle_partial/event=4/
}

test_filter_that_is_ignored_is_noticed() {
	name=oracle_partial/fixed_cycle/
	record --route group -e "${name}u,$name" "$WORKLOADS/call_tree" 0.05 4
	event_lines "${name}u" >user
	assert_grep '"count": null' user
	assert_no_grep kernel.kallsyms user
	# It counts in the kernel, so much of it has to be left out.
	assert_range 0 75 "$(percent "$(event "${name}u" weight)" "$(event "$name" weight)")" \
		'the share of user space'
}

ktap_main "$@"
